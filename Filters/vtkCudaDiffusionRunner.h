// One update of a filter, and what is kept from one to the next.
#ifndef vtkCudaDiffusionRunner_h
#define vtkCudaDiffusionRunner_h

#include "vtkCudaDiffusionBlock.h"

#include <memory>
#include <string>

class vtkImageCudaAlgorithm;
class vtkMultiProcessController;

namespace vtkCudaDiffusion
{
struct Outcome
{
  cdiff_status Status = CDIFF_OK;
  std::string Text; // the report, or the cause of the failure
  std::string Warning;
};

class Runner
{
public:
  explicit Runner(vtkImageCudaAlgorithm* filter);

  // Collective if there is a controller. All ranks get the same status.
  Outcome Run(vtkDataObject* input, vtkDataObject* output, vtkMultiProcessController* controller);

  // The VTK type of the result for an input array.
  int ResultType(int inputType, int components) const;

  // Tells the pipeline the times of the frames, if the filter is animated.
  void AnnounceFrames(vtkInformation* inInfo, vtkInformation* outInfo);

  // Call this from the filter's Modified().
  void NoteModified();

private:
  struct Request;

  cdiff_status FillSettings(cdiff_settings& settings) const;
  void FillChoices(cdiff_collection& collection) const;
  void Prepare(Request& request, vtkDataObject* input, vtkDataObject* output);
  Outcome Deliver(const Request& request, const cdiff_report& report, vtkDataObject* output) const;
  void KeepFrame(const Request& request, const cdiff_report& report, vtkDataObject* output);
  uint64_t VersionOf(const Block& block);

  vtkImageCudaAlgorithm* Filter;
  std::unique_ptr<cdiff_context, decltype(&cdiff_destroy)> Context;

  cdiff_animation Animation{};
  vtkSmartPointer<vtkDataObject> KeptFrame; // the output from which a later frame may start
  size_t SettingsHash = 0;
  std::vector<uint64_t> Fingerprint; // of the last image that ran by itself
  uint64_t Version = 0;
};
}

#endif
