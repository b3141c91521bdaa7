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

paraview_add_plugin(CudaDiffusion
  VERSION "${PROJECT_VERSION}"
  REQUIRED_ON_CLIENT
  REQUIRED_ON_SERVER
  MODULES CudaDiffusion::Filters CudaDiffusion::Proxy
  MODULE_FILES "${PROJECT_SOURCE_DIR}/Filters/vtk.module" "${CMAKE_CURRENT_SOURCE_DIR}/Proxy/vtk.module"
  SERVER_MANAGER_XML "${xml}"
  ${for_the_gui})

# ParaView has loaded all that the plugin links to, so it needs no search path of its own.
set_target_properties(CudaDiffusion PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
