set(xml "${PROJECT_SOURCE_DIR}/XML/CudaDiffusion.xml")

if(PARAVIEW_USE_QT)
  if(NOT PARAVIEW_QT_MAJOR_VERSION) # 5.11 does not say
    set(PARAVIEW_QT_MAJOR_VERSION 5)
  endif()
  find_package(Qt${PARAVIEW_QT_MAJOR_VERSION} REQUIRED COMPONENTS Core)
  file(GLOB icons CONFIGURE_DEPENDS *.svg)
  list(TRANSFORM icons REPLACE "^.*/(.*)$" "<file alias='\\1'>\\0</file>")
  list(JOIN icons "" icons)
  file(CONFIGURE OUTPUT icon.qrc CONTENT "<RCC><qresource prefix='/CudaDiffusion'>${icons}</qresource></RCC>")
  qt_add_resources(icon "${CMAKE_CURRENT_BINARY_DIR}/icon.qrc" OPTIONS --no-compress)
  set_source_files_properties(${icon} PROPERTIES COMPILE_DEFINITIONS
    "qRegisterResourceData=RegisterWithQt;qUnregisterResourceData=UnregisterWithQt")

  # Newer ParaViews write help pages only for their own proxy classes, so this copy claims to be one.
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${xml}")
  file(READ "${xml}" text)
  string(REPLACE CudaDiffusionProxy SourceProxy text "${text}")
  # The arrays' defaults mean nothing to a reader.
  string(REGEX REPLACE "default_values=\"[0-9;]+None\"" "" text "${text}")
  file(CONFIGURE OUTPUT help.xml CONTENT "${text}" @ONLY)
  file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/help")
  paraview_client_documentation(TARGET help_page
    XMLS "${CMAKE_CURRENT_BINARY_DIR}/help.xml" OUTPUT_DIR "${CMAKE_CURRENT_BINARY_DIR}/help")

  set(for_the_gui SOURCES ${icon} OptionalQt.cxx
    DOCUMENTATION_DIR "${CMAKE_CURRENT_BINARY_DIR}/help" DOCUMENTATION_DEPENDENCIES help_page)
endif()

# The reader is the Python package's, and so is its XML, which lists the package's formats.
set(reader_xml "${CMAKE_CURRENT_BINARY_DIR}/CudaImageReader.xml")
set(package "${PROJECT_SOURCE_DIR}/Python/cudadiffusion")
add_custom_command(OUTPUT "${reader_xml}"
  COMMAND ${CMAKE_COMMAND} -E env "PYTHONPATH=${PROJECT_BINARY_DIR}/${python_folder}"
    PYTHONDONTWRITEBYTECODE=1 $<TARGET_FILE:ParaView::pvpython> --no-mpi --dr -c
    "from cudadiffusion.plugin import reader; open('CudaImageReader.xml', 'w').write(reader.XML)"
  DEPENDS python_package cuda_diffusion_python "${package}/plugin/reader.py"
    "${package}/command/formats/__init__.py"
  VERBATIM)
add_custom_target(reader_xml DEPENDS "${reader_xml}")

paraview_add_plugin(CudaDiffusion
  VERSION "${PROJECT_VERSION}"
  REQUIRED_ON_CLIENT
  REQUIRED_ON_SERVER
  MODULES CudaDiffusion::Filters CudaDiffusion::Proxy
  MODULE_FILES "${PROJECT_SOURCE_DIR}/Filters/vtk.module" "${CMAKE_CURRENT_SOURCE_DIR}/Proxy/vtk.module"
  SERVER_MANAGER_XML "${xml}" "${reader_xml}"
  ${for_the_gui})

# ParaView's rule for the help pages does not wait for XML that is generated.
if(TARGET CudaDiffusion_doc)
  add_dependencies(CudaDiffusion_doc reader_xml)
endif()

# ParaView has loaded all that the plugin links to, so it needs no search path of its own.
set_target_properties(CudaDiffusion PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
