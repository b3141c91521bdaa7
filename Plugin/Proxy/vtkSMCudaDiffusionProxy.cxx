#include "vtkSMCudaDiffusionProxy.h"

#include <vtkObjectFactory.h>

vtkStandardNewMacro(vtkSMCudaDiffusionProxy);

//------------------------------------------------------------------------------
void vtkSMCudaDiffusionProxy::PostUpdateData(bool usingCache)
{
  this->UpdatePropertyInformation(this->GetProperty("Report"));
  this->Superclass::PostUpdateData(usingCache);
}
