// Tells a filter's observers how far one run is, and how long it will still take.
#ifndef vtkCudaDiffusionProgress_h
#define vtkCudaDiffusionProgress_h

#include <cuda_diffusion.h>

#include <chrono>
#include <optional>

class vtkAlgorithm;

namespace vtkCudaDiffusion
{
class Progress
{
public:
  Progress(vtkAlgorithm* filter, cdiff_settings& settings);

  void Finish(cdiff_status status) const;

private:
  using Clock = std::chrono::steady_clock;

  bool Report(double fraction); // returns whether to stop

  vtkAlgorithm* Filter;
  // Of the first report, so that starting the GPU does not count.
  std::optional<Clock::time_point> FirstTime;
  double FirstFraction = 0;
};
}

#endif
