#include "vtkImageCudaFillHoles.h"

#include "vtkCudaDiffusionSettingVisitor.h"

#include <cuda_diffusion.h>

#include <vtkObjectFactory.h>

vtkStandardNewMacro(vtkImageCudaFillHoles);

//------------------------------------------------------------------------------
void vtkImageCudaFillHoles::VisitSettings(const vtkCudaDiffusion::SettingVisitor& visit) const
{
  this->Superclass::VisitSettings(visit);
  visit("Filter", CDIFF_FILTER_FILL_HOLES);
}
