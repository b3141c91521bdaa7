#include "vtkImageCudaDiffusion.h"

#include "vtkCudaDiffusionSettingVisitor.h"

#include <cuda_diffusion.h>

#include <vtkObjectFactory.h>

vtkStandardNewMacro(vtkImageCudaDiffusion);

//------------------------------------------------------------------------------
void vtkImageCudaDiffusion::VisitSettings(const vtkCudaDiffusion::SettingVisitor& visit) const
{
  static_assert(+VTK_THRESHOLD == +CDIFF_VTK_THRESHOLD && +HUBER == +CDIFF_HUBER &&
    +METHOD_STEPS == +CDIFF_METHOD_STEPS && +PAGEABLE == +CDIFF_PAGEABLE);
  this->Superclass::VisitSettings(visit);
  visit("Model", this->Model);
  visit("Iterations", this->Iterations);
  visit("TimeStep", this->TimeStep);
  visit("GaussianWidth", this->GaussianWidth);
  visit("EdgeFunction", this->EdgeFunction);
  visit("Contrast", this->Contrast);
  visit("Conductance", this->Conductance);
  visit("ShareEdges", this->ShareEdges);
  visit("Lambda", this->Lambda);
  visit("NoiseScale", this->NoiseScale);
  visit("FeatureScale", this->FeatureScale);
  visit("Conservative", this->Conservative);
  visit("Alpha", this->Alpha);
  visit("Exponent", this->Exponent);
  visit("AbsoluteLambda", this->AbsoluteLambda);
  visit("Threshold", this->Threshold);
  visit("Neighbors", this->Neighbors);
  visit("GradientThreshold", this->GradientThreshold);
  visit("Method", this->Method);
  visit("Transfer", this->Transfer);
  visit("BlockSize", this->BlockSize);
  visit("Streams", this->Streams);
}
