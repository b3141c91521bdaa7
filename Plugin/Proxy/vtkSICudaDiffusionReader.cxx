#include "vtkSICudaDiffusionReader.h"

#include <vtkCallbackCommand.h>
#include <vtkImageReader2.h>
#include <vtkObjectFactory.h>
#include <vtkPythonInterpreter.h>

#include <vtksys/SystemTools.hxx>

#include <dlfcn.h>
#include <utility>

vtkStandardNewMacro(vtkSICudaDiffusionReader);

namespace
{
// From lib/paraview-plugins/CudaDiffusion/CudaDiffusion.so.
std::string PythonFolder()
{
  Dl_info plugin{};
  dladdr(reinterpret_cast<void*>(&PythonFolder), &plugin);
  return vtksys::SystemTools::CollapseFullPath(
    "../../../python3", vtksys::SystemTools::GetRealPath(plugin.dli_fname));
}

bool PutPackageOnPath()
{
  const std::string folder = PythonFolder();
  if (!vtksys::SystemTools::FileIsDirectory(folder + "/site-packages/cudadiffusion"))
  {
    return false;
  }
  vtkPythonInterpreter::PrependPythonPath((folder + "/file-libraries").c_str());
  vtkPythonInterpreter::PrependPythonPath((folder + "/site-packages").c_str());
  return true;
}

bool HasPackage()
{
  static const bool found = PutPackageOnPath();
  return found;
}
}

//------------------------------------------------------------------------------
vtkObjectBase* vtkSICudaDiffusionReader::NewVTKObject(const char* className)
{
  if (HasPackage())
  {
    return this->Superclass::NewVTKObject(className);
  }
  auto* standIn = vtkImageReader2::New(); // whose CanReadFile() is always false
  standIn->AddObserver(vtkCommand::ErrorEvent, vtkNew<vtkCallbackCommand>());
  return standIn;
}

//------------------------------------------------------------------------------
bool vtkSICudaDiffusionReader::ReadXMLProperty(vtkPVXMLElement* element)
{
  return !HasPackage() || this->Superclass::ReadXMLProperty(element);
}

//------------------------------------------------------------------------------
void vtkSICudaDiffusionReader::UpdatePipelineInformation()
{
  if (!HasPackage() && !std::exchange(this->HasComplained, true))
  {
    vtkErrorMacro(<< "Cuda Image Reader needs " << PythonFolder()
                  << ". Load the plugin from where it was built or installed.");
  }
  this->Superclass::UpdatePipelineInformation();
}
