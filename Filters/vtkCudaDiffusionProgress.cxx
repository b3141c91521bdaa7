#include "vtkCudaDiffusionProgress.h"

#include <vtkAlgorithm.h>
#include <vtkVersionMacros.h>

#include <array>
#include <cmath>
#include <cstdio>

// ParaView 5.11's VTK has it, though VTK 9.2's releases do not.
#define HAS_ABORT_OUTPUT (VTK_VERSION_NUMBER >= VTK_VERSION_CHECK(9, 2, 20230111))

namespace vtkCudaDiffusion
{
//------------------------------------------------------------------------------
Progress::Progress(vtkAlgorithm* filter, cdiff_settings& settings)
  : Filter(filter)
{
  settings.progress_user = this;
  settings.progress = [](void* self, double fraction) -> int
  { return static_cast<Progress*>(self)->Report(fraction); };
}

//------------------------------------------------------------------------------
bool Progress::Report(double fraction)
{
  constexpr double secondsToJudgeBy = 0.5;
  if (!this->FirstTime)
  {
    this->FirstTime = Clock::now();
    this->FirstFraction = fraction;
  }
  const double seconds = std::chrono::duration<double>(Clock::now() - *this->FirstTime).count();
  if (seconds > secondsToJudgeBy && fraction > this->FirstFraction)
  {
    const double left = std::ceil(seconds * (1 - fraction) / (fraction - this->FirstFraction));
    std::array<char, 64> text{};
    snprintf(
      text.data(), text.size(), "%.0f min %.0f s left", std::floor(left / 60), std::fmod(left, 60));
    this->Filter->SetProgressText(text.data());
  }
  this->Filter->UpdateProgress(fraction);
#if HAS_ABORT_OUTPUT
  return this->Filter->CheckAbort();
#else
  return this->Filter->GetAbortExecute();
#endif
}

//------------------------------------------------------------------------------
void Progress::Finish([[maybe_unused]] cdiff_status status) const
{
  this->Filter->SetProgressText(nullptr);
#if HAS_ABORT_OUTPUT
  this->Filter->SetAbortOutput(status == CDIFF_CANCELLED);
#endif
}
}
