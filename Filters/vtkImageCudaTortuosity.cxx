#include "vtkImageCudaTortuosity.h"

#include "vtkCudaDiffusionSettingVisitor.h"

#include <cuda_diffusion.h>

#include <vtkObjectFactory.h>

vtkStandardNewMacro(vtkImageCudaTortuosity);

//------------------------------------------------------------------------------
void vtkImageCudaTortuosity::SetPhases(const std::vector<double>& pairs)
{
  if (pairs != this->Phases)
  {
    this->Phases = pairs;
    this->Modified();
  }
}

//------------------------------------------------------------------------------
void vtkImageCudaTortuosity::AddPhase(double label, double diffusivity)
{
  this->Phases.insert(this->Phases.end(), { label, diffusivity });
  this->Modified();
}

//------------------------------------------------------------------------------
void vtkImageCudaTortuosity::VisitSettings(const vtkCudaDiffusion::SettingVisitor& visit) const
{
  static_assert(+ALL == +CDIFF_ALL_AXES);
  this->Superclass::VisitSettings(visit);
  visit("Filter", CDIFF_FILTER_TORTUOSITY);
  visit("Axis", this->Axis);
  visit("Phases", this->Phases);
}
