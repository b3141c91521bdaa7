#include "vtkImageCudaDenoise.h"

#include "vtkCudaDiffusionSettingVisitor.h"

#include <cuda_diffusion.h>

#include <vtkObjectFactory.h>

vtkStandardNewMacro(vtkImageCudaDenoise);

//------------------------------------------------------------------------------
void vtkImageCudaDenoise::VisitSettings(const vtkCudaDiffusion::SettingVisitor& visit) const
{
  static_assert(+PHOTON_COUNTS == +CDIFF_PHOTON_COUNTS);
  this->Superclass::VisitSettings(visit);
  visit("Filter", CDIFF_FILTER_DENOISE);
  visit("Strength", this->Strength);
  visit("NoiseLevel", this->NoiseLevel);
  visit("NoiseType", this->NoiseType);
}
