#include "vtkImageCudaSteadyState.h"

#include "vtkCudaDiffusionSettingVisitor.h"

#include <cuda_diffusion.h>

#include <vtkObjectFactory.h>

vtkStandardNewMacro(vtkImageCudaSteadyState);

//------------------------------------------------------------------------------
void vtkImageCudaSteadyState::VisitSettings(const vtkCudaDiffusion::SettingVisitor& visit) const
{
  this->Superclass::VisitSettings(visit);
  visit("Filter", CDIFF_FILTER_STEADY_STATE);
  visit("Tolerance", this->Tolerance);
  visit("ComputeFlux", this->ComputeFlux);
}
