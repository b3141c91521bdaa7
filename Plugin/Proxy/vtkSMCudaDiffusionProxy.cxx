#include "vtkSMCudaDiffusionProxy.h"

#include <vtkObjectFactory.h>
#include <vtkSMDoubleVectorProperty.h>

#include <cmath>

vtkStandardNewMacro(vtkSMCudaDiffusionProxy);

//------------------------------------------------------------------------------
void vtkSMCudaDiffusionProxy::PostUpdateData(bool usingCache)
{
  this->UpdatePropertyInformation(this->GetProperty("Report"));
  this->Superclass::PostUpdateData(usingCache);
}

//------------------------------------------------------------------------------
void vtkSMCudaDiffusionProxy::UpdateVTKObjects()
{
  auto* faces = vtkSMDoubleVectorProperty::SafeDownCast(this->GetProperty("FaceValues"));
  for (unsigned i = 0; faces && i < faces->GetNumberOfElements(); i++)
  {
    if (!std::isfinite(faces->GetElement(i)))
    {
      faces->SetElement(i, 1e300);
    }
  }
  this->Superclass::UpdateVTKObjects();
}
