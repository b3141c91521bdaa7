if(PARAVIEW_USE_QT)
  if(NOT PARAVIEW_QT_MAJOR_VERSION) # 5.11 does not say
    set(PARAVIEW_QT_MAJOR_VERSION 5)
  endif()
  find_package(Qt${PARAVIEW_QT_MAJOR_VERSION} REQUIRED COMPONENTS Core)
  qt_add_resources(icon icon.qrc OPTIONS --no-compress)
  set_source_files_properties(${icon} PROPERTIES COMPILE_DEFINITIONS
    "qRegisterResourceData=RegisterWithQt;qUnregisterResourceData=UnregisterWithQt")
  list(APPEND icon OptionalQt.cxx)
endif()

paraview_add_plugin(CudaDiffusion
  VERSION "${PROJECT_VERSION}"
  REQUIRED_ON_CLIENT
  REQUIRED_ON_SERVER
  MODULES CudaDiffusion::Filters CudaDiffusion::Proxy
  MODULE_FILES "${PROJECT_SOURCE_DIR}/Filters/vtk.module" "${CMAKE_CURRENT_SOURCE_DIR}/Proxy/vtk.module"
  SERVER_MANAGER_XML "${PROJECT_SOURCE_DIR}/XML/CudaDiffusion.xml"
  SOURCES ${icon})

# ParaView has loaded all that the plugin links to, so it needs no search path of its own.
set_target_properties(CudaDiffusion PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
