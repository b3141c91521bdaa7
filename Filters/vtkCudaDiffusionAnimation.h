// An output that is a time series, with a frame for each iteration.
#ifndef vtkCudaDiffusionAnimation_h
#define vtkCudaDiffusionAnimation_h

#include <cuda_diffusion.h>

#include <vtkDataObject.h>
#include <vtkSmartPointer.h>

class vtkInformation;

namespace vtkCudaDiffusion
{
class Animation
{
public:
  // `collection` tells how the image is read.
  void Announce(const cdiff_settings& settings, const cdiff_collection& collection,
    vtkInformation* inInfo, vtkInformation* outInfo);

  // Narrows a run to the frame that `outInfo` asks for, and returns what it starts from: the input,
  // or an earlier frame. `version` changes with the pipeline.
  vtkDataObject* Aim(cdiff_settings& settings, cdiff_collection& collection, vtkDataObject* input,
    vtkInformation* outInfo, vtkMTimeType version);

  // After that run has succeeded.
  void Keep(const cdiff_settings& settings, const cdiff_report& report, vtkDataObject* output);

private:
  const char* Refusal = nullptr;
  double Interval = 1;

  vtkSmartPointer<vtkDataObject> Last;
  int64_t LastFrame = 0;
  double Contrast = 0; // that the first frame measured
  vtkMTimeType Version = 0;
};
}

#endif
