#include "vtkCudaDiffusionAnimation.h"

#include "vtkCudaDiffusionHierarchy.h"

#include <vtkInformation.h>
#include <vtkStreamingDemandDrivenPipeline.h>

#include <algorithm>
#include <cmath>
#include <vector>

namespace vtkCudaDiffusion
{
using Pipeline = vtkStreamingDemandDrivenPipeline;

//------------------------------------------------------------------------------
void Animation::Announce(const cdiff_settings& settings, const cdiff_collection& collection,
  vtkInformation* inInfo, vtkInformation* outInfo)
{
  constexpr int64_t mostIterations = 100000;
  this->Refusal = inInfo->Length(Pipeline::TIME_STEPS()) > 1
    ? "The input has time steps of its own. Turn Animate off, or choose one with Force Time."
    : settings.iterations > mostIterations
    ? "Animate takes at most 100000 Iterations. Use fewer, of a longer Time Step."
    : nullptr;
  if (this->Refusal)
  {
    return;
  }
  const int* extent = inInfo->Get(Pipeline::WHOLE_EXTENT());
  const double* given = inInfo->Get(vtkDataObject::SPACING());
  int64_t size[3] = { 1, 1, 1 };
  double spacing[3] = { 1, 1, 1 };
  for (size_t axis = 0; extent && given && axis < 3; axis++)
  {
    size[axis] = std::max(extent[2 * axis + 1] - extent[2 * axis] + !collection.prefers_cells, 1);
    spacing[axis] = collection.ignores_spacing ? 1 : given[axis];
  }
  const double step = cdiff_time_step(&settings, size, spacing);
  this->Interval = step > 0 ? step : 1;
  std::vector<double> times(std::max<int64_t>(settings.iterations, 0) + 1);
  for (size_t frame = 0; frame < times.size(); frame++)
  {
    times[frame] = static_cast<double>(frame) * this->Interval;
  }
  const double range[2] = { 0, times.back() };
  outInfo->Set(Pipeline::TIME_STEPS(), times.data(), static_cast<int>(times.size()));
  outInfo->Set(Pipeline::TIME_RANGE(), range, 2);
}

//------------------------------------------------------------------------------
vtkDataObject* Animation::Aim(cdiff_settings& settings, cdiff_collection& collection,
  vtkDataObject* input, vtkInformation* outInfo, vtkMTimeType version)
{
  collection.refusal = this->Refusal;
  const double asked = outInfo->Get(Pipeline::UPDATE_TIME_STEP()) / this->Interval;
  settings.frames[1] =
    std::llround(std::fmax(0, std::fmin(asked, static_cast<double>(settings.iterations))));
  if (version != this->Version || settings.frames[1] <= this->LastFrame)
  {
    this->Last = nullptr;
  }
  this->Version = version;
  if (!this->Last)
  {
    return input;
  }
  settings.frames[0] = this->LastFrame;
  settings.contrast = this->Contrast > 0 ? this->Contrast : settings.contrast;
  collection.scalars =
    collection.result && *collection.result ? collection.result : collection.scalars;
  return this->Last;
}

//------------------------------------------------------------------------------
void Animation::Keep(
  const cdiff_settings& settings, const cdiff_report& report, vtkDataObject* output)
{
  this->LastFrame = settings.frames[1];
  this->Contrast = report.contrast[0];
  output->GetInformation()->Set(
    vtkDataObject::DATA_TIME_STEP(), static_cast<double>(this->LastFrame) * this->Interval);
  this->Last = nullptr;
  if (report.can_continue)
  {
    this->Last = vtk::TakeSmartPointer(output->NewInstance());
    CopyHierarchy(output, this->Last);
  }
}
}
