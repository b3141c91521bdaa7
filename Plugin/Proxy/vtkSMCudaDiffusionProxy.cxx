#include <vtkPython.h> // which must come first

#include "vtkSMCudaDiffusionProxy.h"

#include <vtkObjectFactory.h>
#include <vtkPythonInterpreter.h>

#include <string>
#include <utility>

vtkStandardNewMacro(vtkSMCudaDiffusionProxy);

namespace
{
constexpr std::pair<const char*, const char*> ClientModules[] = {
#include "ClientModules.inc"
};

bool Import(const std::string& name, const char* source)
{
  const std::string package = "cudadiffusion_client";
  const std::string fullName = name == "__init__" ? package : package + "." + name;
  const std::string file = "Python/cudadiffusion/plugin/client/" + name + ".py"; // for tracebacks
  PyObject* code = Py_CompileString(source, file.c_str(), Py_file_input);
  PyObject* imported = code ? PyImport_ExecCodeModule(fullName.c_str(), code) : nullptr;
  Py_DecRef(code);
  Py_DecRef(imported);
  return imported != nullptr;
}

// paraview_add_plugin's PYTHON_MODULES would not do, since it takes only files below Plugin/.
void StartClient()
{
  vtkPythonInterpreter::Initialize();
  const vtkPythonScopeGilEnsurer lock;
  for (const auto& [name, source] : ClientModules)
  {
    if (!Import(name, source))
    {
      PyErr_Print();
      return;
    }
  }
}
}

//------------------------------------------------------------------------------
void vtkSMCudaDiffusionProxy::CreateVTKObjects()
{
  static bool isStarted = false;
  const bool isPrototype = this->GetLocation() == 0;
  if (!isPrototype && !std::exchange(isStarted, true))
  {
    StartClient();
  }
  this->Superclass::CreateVTKObjects();
}
