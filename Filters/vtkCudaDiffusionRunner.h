// One update of the filter, and what is kept from one to the next.
#ifndef vtkCudaDiffusionRunner_h
#define vtkCudaDiffusionRunner_h

#include "vtkCudaDiffusionBuffers.h"
#include "vtkCudaDiffusionGroups.h"

#include <cuda_diffusion.h>

#include <string>

class vtkImageCudaDiffusion;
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
  explicit Runner(vtkImageCudaDiffusion* filter);

  // Collective if there is a controller. All ranks get the same status.
  Outcome Run(vtkDataObject* input, vtkDataObject* output, vtkMultiProcessController* controller);

private:
  cdiff_settings MakeSettings();
  void CheckFilter() const;
  Outcome RunBlocks(vtkDataObject* input, vtkDataObject* output, const Team& team);
  Outcome RunGroups(const std::vector<Group>& groups, const Team& team, vtkDataObject* output);
  cdiff_status RunGroup(const Group& group, const Team& team, cdiff_report& report);
  uint64_t VersionOf(const Block& block, const cdiff_settings& settings);
  bool ReportProgress(double fraction) const;

  vtkImageCudaDiffusion* Filter;
  std::unique_ptr<cdiff_context, decltype(&cdiff_destroy)> Context;
  Buffers Results;
  double GroupsDone = 0;
  double GroupCount = 1;

  // Of the last image that ran by itself.
  std::vector<uint64_t> Fingerprint;
  std::vector<double> Parameters;
  uint64_t Version = 0;
};
}

#endif
