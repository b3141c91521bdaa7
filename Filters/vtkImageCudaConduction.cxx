#include "vtkImageCudaConduction.h"

#include "vtkCudaDiffusionSettingVisitor.h"

#include <cuda_diffusion.h>

//------------------------------------------------------------------------------
void vtkImageCudaConduction::VisitSettings(const vtkCudaDiffusion::SettingVisitor& visit) const
{
  static_assert(+VALUE == +CDIFF_VALUE);
  this->Superclass::VisitSettings(visit);
  visit("Diffusivity", this->Diffusivity);
  visit("BoundaryX", this->BoundaryX);
  visit("BoundaryY", this->BoundaryY);
  visit("BoundaryZ", this->BoundaryZ);
  visit("AxisWeights", this->AxisWeights);
  visit("FaceValues", this->FaceValues);
}
