<?xml version="1.0" ?>
<!-- From Tools > Record Test, with single keystrokes taken out and checks put in. -->
<!DOCTYPE pqevents [
  <!ENTITY apply "pqClientMainWindow/propertiesDock/propertiesPanel/Accept">
  <!ENTITY panel "pqClientMainWindow/propertiesDock/propertiesPanel/scrollArea/qt_scrollarea_viewport/scrollAreaWidgetContents/PropertiesFrame/ProxyPanel">
]>
<pqevents>
  <pqevent object="pqClientMainWindow/menubar" command="activate" arguments="menuTools"/>
  <pqevent object="pqClientMainWindow/menubar/menuTools" command="activate" arguments="actionManage_Plugins"/>
  <pqevent object="pqClientMainWindow/PluginManagerDialog/splitter/localGroup/loadLocal" command="activate" arguments=""/>
  <pqevent object="pqClientMainWindow/PluginManagerDialog/pqFileDialog" command="filesSelected" arguments="$PARAVIEW_DATA_ROOT/moved/PLUGIN"/>
  <pqevent object="pqClientMainWindow/PluginManagerDialog/buttonBox/1QPushButton0" command="activate" arguments=""/>
  <pqevent object="pqClientMainWindow/MainControlsToolbar/actionOpenData" command="activate" arguments=""/>
  <pqevent object="pqClientMainWindow/FileOpenDialog" command="filesSelected" arguments="$PARAVIEW_DATA_ROOT/noisy.vti"/>
  <pqevent object="&apply;" command="activate" arguments=""/>
  <pqevent object="pqClientMainWindow/menubar" command="activate" arguments="menuFilters"/>
  <pqevent object="pqClientMainWindow/menubar/menuFilters/Smoothing" command="activate" arguments="CudaDenoise"/>
  <pqcheck object="&panel;/Strength/DoubleRangeWidget/Slider" property="visible" arguments="true"/>
  <pqevent object="&apply;" command="activate" arguments=""/>
  <pqevent object="&panel;/CompareWithInput/1QPushButton0" command="activate" arguments=""/>
  <pqevent object="&panel;/CompareWithInput/1QPushButton0" command="activate" arguments=""/>
  <pqcheck object="&apply;" property="enabled" arguments="false"/>
  <pqcheck object="&panel;/WideReport" property="visible" arguments="true"/>
  <pqevent object="pqClientMainWindow/menubar" command="activate" arguments="menuFilters"/>
  <pqevent object="pqClientMainWindow/menubar/menuFilters/Smoothing" command="activate" arguments="CudaDiffusion"/>
  <pqevent object="&panel;/Model/ComboBox" command="activated" arguments="Perona-Malik"/>
  <pqcheck object="&panel;/Contrast" property="visible" arguments="true"/>
  <pqcheck object="&panel;/EdgeFunction" property="visible" arguments="true"/>
  <pqcheck object="&panel;/Conductance" property="visible" arguments="false"/>
  <pqcheck object="&panel;/GaussianWidth" property="visible" arguments="false"/>
  <pqevent object="&apply;" command="activate" arguments=""/>
  <pqevent object="&panel;/Model/ComboBox" command="activated" arguments="ITK Gradient"/>
  <pqcheck object="&panel;/Conductance" property="visible" arguments="true"/>
  <pqcheck object="&panel;/Contrast" property="visible" arguments="false"/>
  <pqcheck object="&panel;/GaussianWidth" property="visible" arguments="false"/>
  <pqcheck object="&panel;/ShareEdges" property="visible" arguments="true"/>
  <pqevent object="&panel;/Model/ComboBox" command="activated" arguments="Coherence Enhancing"/>
  <pqcheck object="&panel;/Lambda" property="visible" arguments="true"/>
  <pqcheck object="&panel;/HeldArray" property="visible" arguments="true"/>
  <pqcheck object="&panel;/SourceArray" property="visible" arguments="true"/>
  <pqcheck object="&panel;/Alpha" property="visible" arguments="false"/>
  <pqcheck object="&panel;/ShareEdges" property="visible" arguments="false"/>
  <pqcheck object="&panel;/Threshold" property="visible" arguments="false"/>
  <pqevent object="&panel;/Model/ComboBox" command="activated" arguments="VTK Threshold"/>
  <pqcheck object="&panel;/Neighbors" property="visible" arguments="true"/>
  <pqcheck object="&panel;/TimeStep" property="visible" arguments="false"/>
  <pqcheck object="&panel;/Lambda" property="visible" arguments="false"/>
  <pqevent object="&panel;/Model/ComboBox" command="activated" arguments="Linear"/>
  <pqcheck object="&panel;/EdgeFunction" property="visible" arguments="false"/>
  <pqcheck object="&panel;/GaussianWidth" property="visible" arguments="true"/>
  <pqcheck object="&panel;/FaceValues" property="visible" arguments="false"/>
  <pqevent object="&panel;/BoundaryY/ComboBox" command="activated" arguments="Value"/>
  <pqcheck object="&panel;/FaceValues" property="visible" arguments="true"/>
  <pqevent object="&panel;/BoundaryY/ComboBox" command="activated" arguments="Insulated"/>
  <pqevent object="&panel;/GaussianWidth/DoubleRangeWidget/Slider" command="set_int" arguments="10"/>
  <pqcheck object="&panel;/GaussianWidth/DoubleRangeWidget" property="value" arguments="5"/>
  <pqcheck object="&panel;/TimeStep" property="enabled" arguments="false"/>
  <pqevent object="&panel;/GaussianWidth/DoubleRangeWidget/Slider" command="set_int" arguments="0"/>
  <pqcheck object="&panel;/TimeStep" property="enabled" arguments="true"/>
  <pqevent object="&panel;/Iterations/IntRangeWidget/LineEdit" command="set_string" arguments="25"/>
  <pqevent object="&panel;/Diffusivity/DoubleRangeWidget/DoubleLineEdit" command="set_string" arguments="1.5"/>
  <pqevent object="&panel;/TimeStep/DoubleRangeWidget/DoubleLineEdit" command="set_string" arguments="0.3"/>
  <pqevent object="&panel;/BlockSize/LineEdit0" command="set_string" arguments="128"/>
  <pqevent object="&apply;" command="activate" arguments=""/>
  <pqcheck object="&apply;" property="enabled" arguments="false"/>
  <pqevent object="pqClientMainWindow/propertiesDock/propertiesPanel/Help" command="activate" arguments=""/>
  <pqcheck object="pqClientMainWindow/pqHelpWindow/1QTextBrowser0" property="documentTitle" arguments="Cuda Diffusion"/>
  <pqevent object="pqClientMainWindow/menubar" command="activate" arguments="menuFilters"/>
  <pqevent object="pqClientMainWindow/menubar/menuFilters/Transport" command="activate" arguments="CudaTransient"/>
  <pqcheck object="&panel;/Materials" property="visible" arguments="false"/>
  <pqcheck object="&panel;/SurfaceValue" property="visible" arguments="false"/>
  <pqcheck object="&panel;/ReactionValue" property="visible" arguments="false"/>
  <pqevent object="&panel;/BoundaryY/ComboBox" command="activated" arguments="By Face"/>
  <pqcheck object="&panel;/FaceYLow" property="visible" arguments="true"/>
  <pqcheck object="&panel;/FaceXLow" property="visible" arguments="false"/>
  <pqcheck object="&panel;/FaceCoefficients" property="visible" arguments="false"/>
  <pqevent object="&panel;/FaceYHigh/ComboBox" command="activated" arguments="Convection"/>
  <pqcheck object="&panel;/FaceCoefficients" property="visible" arguments="true"/>
  <pqevent object="&panel;/SurfaceCoefficient/DoubleLineEdit0" command="set_string" arguments="0.5"/>
  <pqcheck object="&panel;/SurfaceValue" property="visible" arguments="true"/>
  <pqevent object="&panel;/MaterialArray/ComboBox" command="activated" arguments="u"/>
  <pqcheck object="&panel;/Materials" property="visible" arguments="true"/>
  <pqevent object="&panel;/MaterialArray/ComboBox" command="activated" arguments="None"/>
  <pqcheck object="&panel;/Materials" property="visible" arguments="false"/>
</pqevents>
