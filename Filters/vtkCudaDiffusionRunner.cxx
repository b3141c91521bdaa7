#include "vtkCudaDiffusionRunner.h"

#include "vtkCudaDiffusionBlock.h"
#include "vtkCudaDiffusionReport.h"
#include "vtkCudaDiffusionTeam.h"
#include "vtkImageCudaDiffusion.h"

#include <vtkImageData.h>
#include <vtkVersionMacros.h>

#include <algorithm>
#include <cstring>

// ParaView 5.11's VTK has it, though VTK 9.2's releases do not.
#define HAS_ABORT_OUTPUT (VTK_VERSION_NUMBER >= VTK_VERSION_CHECK(9, 2, 20230111))

namespace vtkCudaDiffusion
{
namespace
{
using Filter = vtkImageCudaDiffusion;

// The filter's enumerations are the core's, so that its header need not include the core's.
static_assert(+Filter::ITK_CURVATURE == +CDIFF_ITK_CURVATURE && +Filter::HUBER == +CDIFF_HUBER &&
  +Filter::PERIODIC == +CDIFF_PERIODIC && +Filter::BACKEND_CPU == +CDIFF_BACKEND_CPU &&
  +Filter::PAGEABLE == +CDIFF_PAGEABLE);

// The core checks the choice. A cast would be undefined for one that is out of range.
template <typename Enumeration>
void Choose(Enumeration& setting, int choice)
{
  static_assert(sizeof setting == sizeof choice);
  std::memcpy(&setting, &choice, sizeof choice);
}

Outcome OutOfMemory()
{
  return { CDIFF_OUT_OF_MEMORY, "The host has no memory left. Free some.", {} };
}

void RequireUpTo(const std::string& label, int value, int last)
{
  if (value < 0 || value > last)
  {
    throw Refusal(label + " is " + std::to_string(value) + "; it must be from 0 to " +
      std::to_string(last) + ".");
  }
}
}

//------------------------------------------------------------------------------
Runner::Runner(vtkImageCudaDiffusion* filter)
  : Filter(filter)
  , Context(cdiff_create(), cdiff_destroy)
{
}

//------------------------------------------------------------------------------
// What the core does not see as it was given.
void Runner::CheckFilter() const
{
  RequireUpTo(
    "Output Type", this->Filter->GetOutputType(), vtkImageCudaDiffusion::OUTPUT_SAME_AS_INPUT);
  RequireUpTo("Memory Limit", this->Filter->GetMemoryLimit(), VTK_INT_MAX);
  if (!this->Context)
  {
    throw Refusal("The host had no memory left when the filter was made. Make it again.");
  }
}

//------------------------------------------------------------------------------
cdiff_settings Runner::MakeSettings()
{
  vtkImageCudaDiffusion* filter = this->Filter;
  cdiff_settings settings;
  cdiff_default_settings(&settings, sizeof settings);
  Choose(settings.model, filter->GetModel());
  settings.iterations = filter->GetIterations();
  settings.diffusivity = filter->GetDiffusivity();
  settings.time_step = filter->GetTimeStep();
  settings.gaussian_width = filter->GetGaussianWidth();
  Choose(settings.edge_function, filter->GetEdgeFunction());
  settings.contrast = filter->GetContrast();
  settings.conductance = filter->GetConductance();
  Choose(settings.boundary[0], filter->GetBoundaryX());
  Choose(settings.boundary[1], filter->GetBoundaryY());
  Choose(settings.boundary[2], filter->GetBoundaryZ());
  filter->GetAxisWeights(settings.axis_weights);
  settings.precision = Precision(filter->GetOutputType());
  Choose(settings.backend, filter->GetBackend());
  settings.device = filter->GetDevice();
  Choose(settings.transfer, filter->GetTransfer());
  settings.block_size = filter->GetBlockSize();
  settings.streams = filter->GetStreams();
  settings.memory_limit = static_cast<uint64_t>(filter->GetMemoryLimit()) << 20;
  settings.progress_user = this;
  settings.progress = [](void* self, double fraction) -> int
  { return static_cast<Runner*>(self)->ReportProgress(fraction); };
  return settings;
}

//------------------------------------------------------------------------------
// Returns whether to stop.
bool Runner::ReportProgress(double fraction) const
{
  this->Filter->UpdateProgress((this->GroupsDone + fraction) / this->GroupCount);
#if HAS_ABORT_OUTPUT
  return this->Filter->CheckAbort();
#else
  return this->Filter->GetAbortExecute();
#endif
}

//------------------------------------------------------------------------------
// The input stays on the GPU while the user tunes the parameters. A run with the same parameters
// again was asked for by Modified(), which scripts call after they write into an array.
uint64_t Runner::VersionOf(const Block& block, const cdiff_settings& settings)
{
  std::vector<uint64_t> fingerprint = block.Fingerprint(this->Filter->GetInputAlgorithm());
  std::vector<double> parameters{ settings.diffusivity, settings.time_step, settings.gaussian_width,
    settings.contrast, settings.conductance, static_cast<double>(settings.iterations),
    static_cast<double>(this->Filter->GetModel()),
    static_cast<double>(this->Filter->GetEdgeFunction()) };
  if (fingerprint != this->Fingerprint || parameters == this->Parameters)
  {
    this->Version++;
  }
  this->Fingerprint = std::move(fingerprint);
  this->Parameters = std::move(parameters);
  return this->Version;
}

//------------------------------------------------------------------------------
cdiff_status Runner::RunGroup(const Group& group, const Team& team, cdiff_report& report)
{
  const cdiff_settings settings = this->MakeSettings();
  std::vector<cdiff_image> pieces;
  for (const Member& member : group.Members)
  {
    pieces.push_back(member.Piece->Describe(member.Shift));
  }
  if (pieces.size() == 1 && this->GroupCount == 1)
  {
    pieces.front().version = this->VersionOf(*group.Members.front().Piece, settings);
  }
  report.struct_size = sizeof report;
  return cdiff_run_pieces(this->Context.get(), &settings, pieces.data(),
    static_cast<int>(pieces.size()), group.IsShared ? team.ForCore() : nullptr, &report);
}

//------------------------------------------------------------------------------
Outcome Runner::RunGroups(const std::vector<Group>& groups, const Team& team, vtkDataObject* output)
{
  Outcome outcome;
  this->GroupsDone = 0;
  this->GroupCount = static_cast<double>(groups.size());
  for (const Group& group : groups)
  {
    cdiff_report report;
    const cdiff_status status = this->RunGroup(group, team, report);
    if (status != CDIFF_OK)
    {
      return { status, cdiff_message(this->Context.get()), {} };
    }
    for (const Member& member : group.Members)
    {
      member.Piece->Deliver();
      AddReportToFieldData(report, member.Piece->GetOutput());
    }
    if (outcome.Text.empty())
    {
      AddReportToFieldData(report, output);
      outcome.Text = DescribeRun(report);
    }
    outcome.Warning = *report.warning ? report.warning : outcome.Warning;
    this->GroupsDone++;
  }
  if (groups.size() > 1)
  {
    outcome.Text += "\nThis was the first of " + std::to_string(groups.size()) + " images.";
  }
  return outcome;
}

//------------------------------------------------------------------------------
Outcome Runner::RunBlocks(vtkDataObject* input, vtkDataObject* output, const Team& team)
{
  const Hierarchy hierarchy = CopyHierarchy(input, output);
  vtkInformation* choice =
    this->Filter->GetInputArrayInformation(vtkImageCudaDiffusion::SCALARS_ARRAY);
  Outcome outcome;
  std::vector<Block> blocks;
  std::vector<Place> places;
  const bool hasSamples = input->GetNumberOfElements(vtkDataObject::POINT) > 0;
  try
  {
    this->CheckFilter();
    for (const Leaf& leaf : hierarchy.Leaves)
    {
      const FoundArray scalars = FindScalars(leaf.Input, choice);
      if (scalars.Array && leaf.Input->GetNumberOfPoints() > 0) // other blocks pass through
      {
        blocks.emplace_back(this->Filter, leaf.Input, leaf.Output, scalars, this->Results);
        places.push_back(leaf.Where);
      }
    }
  }
  catch (const Refusal& refusal)
  {
    outcome = { CDIFF_INVALID, refusal.what(), {} };
  }
  catch (const std::bad_alloc&)
  {
    outcome = OutOfMemory();
  }
  team.Agree(outcome.Status, outcome.Text);
  if (outcome.Status != CDIFF_OK)
  {
    return outcome;
  }
  if (!team.Max(!blocks.empty()) && team.Max(hasSamples))
  {
    return { CDIFF_INVALID,
      team.Max(!hierarchy.Leaves.empty())
        ? DescribeMissingScalars(choice)
        : "The input holds no image data. Convert it with Resample To Image.",
      {} };
  }

  std::vector<Group> groups = FormGroups(blocks, places, hierarchy.Places, team);
  if (groups.empty())
  {
    groups.emplace_back(); // still checks the settings, and reports
  }
  outcome = this->RunGroups(groups, team, output);
  team.Agree(outcome.Status, outcome.Text);
#if HAS_ABORT_OUTPUT
  this->Filter->SetAbortOutput(outcome.Status == CDIFF_CANCELLED);
#endif
  return outcome;
}

//------------------------------------------------------------------------------
Outcome Runner::Run(
  vtkDataObject* input, vtkDataObject* output, vtkMultiProcessController* controller)
{
  try
  {
    return this->RunBlocks(input, output, Team(controller));
  }
  catch (const std::bad_alloc&)
  {
    // Between two exchanges, the other ranks cannot be told. Ending the job keeps them from
    // waiting for ever.
    if (controller)
    {
      throw;
    }
    return OutOfMemory();
  }
}
}
