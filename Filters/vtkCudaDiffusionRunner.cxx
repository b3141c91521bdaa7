#include "vtkCudaDiffusionRunner.h"

#include "vtkCudaDiffusionArrayNames.h"
#include "vtkCudaDiffusionCommunicator.h"
#include "vtkCudaDiffusionFailure.h"
#include "vtkImageCudaAlgorithm.h"

#include <vtkDataSet.h>
#include <vtkDoubleArray.h>
#include <vtkFieldData.h>
#include <vtkInformation.h>
#include <vtkNew.h>
#include <vtkStreamingDemandDrivenPipeline.h>
#include <vtkStringArray.h>
#include <vtkTypeInt64Array.h>

#include <array>
#include <deque>

namespace vtkCudaDiffusion
{
namespace
{
using Filter = vtkImageCudaAlgorithm;
using Pipeline = vtkStreamingDemandDrivenPipeline;

constexpr const char* OutOfMemory = "The host has no memory left. Free some.";

template <typename ArrayType, typename Value>
void AddValues(vtkDataObject* output, const char* name, const Value* values, int count = 1)
{
  vtkNew<ArrayType> array;
  array->SetName(name);
  for (int i = 0; i < count; i++)
  {
    array->InsertNextValue(values[i]);
  }
  output->GetFieldData()->AddArray(array);
}

void AddToFieldData(const cdiff_report& report, vtkDataObject* output)
{
  cdiff_field field;
  for (int i = 0; cdiff_report_field(&report, i, &field); i++)
  {
    field.count > 0 ? AddValues<vtkDoubleArray>(output, field.name, field.reals, field.count)
                    : AddValues<vtkTypeInt64Array>(output, field.name, &field.whole);
  }
  AddValues<vtkStringArray>(output, "DiffusionDevice", &report.device);
}

// Tells a filter's observers how far one run is, and how long it will still take.
struct Progress
{
  static int Report(void* user, double fraction) // returns whether to stop
  {
    auto* self = static_cast<Progress*>(user);
    self->Algorithm->SetProgressText(cdiff_time_left(&self->Timer, fraction));
    self->Algorithm->UpdateProgress(fraction);
#if HAS_ABORT_OUTPUT
    return self->Algorithm->CheckAbort();
#else
    return self->Algorithm->GetAbortExecute();
#endif
  }

  void Finish([[maybe_unused]] cdiff_status status) const
  {
    this->Algorithm->SetProgressText(nullptr);
#if HAS_ABORT_OUTPUT
    this->Algorithm->SetAbortOutput(status == CDIFF_CANCELLED);
#endif
  }

  vtkAlgorithm* Algorithm;
  cdiff_timer Timer{};
};
}

// This rank's side of the call.
struct Runner::Request
{
  cdiff_settings Settings;
  std::deque<Block> Blocks; // which point into themselves, and so must not move
  std::vector<cdiff_block> ForCore;
  std::array<char, 1024> Refusal{};
  cdiff_collection Collection{};

  // The core then fails with this cause on every rank.
  void Refuse(const char* cause)
  {
    snprintf(this->Refusal.data(), this->Refusal.size(), "%s", cause);
    this->Collection.refusal = this->Refusal.data();
  }

  // A callback of the collection, which is a method of one block. No exception can pass through the
  // core, which takes a missing array for a lack of memory and tells every rank.
  template <auto Method, typename Result, typename... Arguments>
  static Result Call(void* user, int block, Arguments... arguments)
  try
  {
    return (static_cast<Request*>(user)->Blocks[block].*Method)(arguments...);
  }
  catch (const std::bad_alloc&)
  {
    return Result();
  }
};

//------------------------------------------------------------------------------
Runner::Runner(vtkImageCudaAlgorithm* filter)
  : Filter(filter)
  , Context(cdiff_create(), cdiff_destroy)
{
  if (!this->Context)
  {
    throw std::bad_alloc(); // as the other allocations of a filter's constructor do
  }
}

//------------------------------------------------------------------------------
cdiff_status Runner::FillSettings(cdiff_settings& settings) const
{
  cdiff_default_settings(&settings, sizeof settings);
  cdiff_status first = CDIFF_OK;
  const auto set = [&](const char* name, const double* values, int count)
  { first = first ? first : cdiff_set(this->Context.get(), &settings, name, values, count); };
  this->Filter->VisitSettings(std::cref(set));
  return first;
}

//------------------------------------------------------------------------------
int Runner::ResultType(int inputType, int components) const
{
  cdiff_settings settings;
  this->FillSettings(settings);
  if (settings.filter == CDIFF_FILTER_TORTUOSITY) // which only adds arrays
  {
    return inputType;
  }
  return vtkCudaDiffusion::ResultType(
    cdiff_result_type(&settings, CoreType(inputType), components), inputType);
}

//------------------------------------------------------------------------------
// The input stays on the GPU while the user tunes the settings. If Modified() was called and no
// setting changed, the user may have written into an input array, so the input is uploaded again.
void Runner::NoteModified()
{
  size_t hash = 0;
  const auto mix = [&](const char*, const double* values, int count)
  {
    hash = hash * 31 +
      std::hash<std::string_view>{}(
        { reinterpret_cast<const char*>(values), count * sizeof(double) });
  };
  this->Filter->VisitSettings(std::cref(mix));
  if (hash == this->SettingsHash)
  {
    this->Fingerprint.clear();
  }
  this->SettingsHash = hash;
}

//------------------------------------------------------------------------------
uint64_t Runner::VersionOf(const Block& block)
{
  std::vector<uint64_t> fingerprint = block.Fingerprint(this->Filter->GetInputAlgorithm());
  this->Version += fingerprint != this->Fingerprint;
  this->Fingerprint = std::move(fingerprint);
  return this->Version;
}

//------------------------------------------------------------------------------
void Runner::FillChoices(cdiff_collection& collection) const
{
  const auto choiceOf = [this](int index) { return this->Filter->GetInputArrayInformation(index); };
  collection.struct_size = sizeof collection;
  collection.prefers_cells = ChoosesCells(choiceOf(Filter::SCALARS_ARRAY));
  collection.ignores_spacing = !this->Filter->GetUseImageSpacing();
  int index = 0;
  for (const auto name : ArrayNames)
  {
    collection.*name = ChosenName(choiceOf(index++));
  }
  collection.result = this->Filter->GetResultArrayName();
}

//------------------------------------------------------------------------------
void Runner::AnnounceFrames(vtkInformation* inInfo, vtkInformation* outInfo)
{
  this->KeptFrame = nullptr;
  if (!this->Filter->IsAnimated())
  {
    return;
  }
  cdiff_settings settings;
  cdiff_collection choices{};
  this->FillSettings(settings);
  this->FillChoices(choices);
  cdiff_plan_animation(&this->Animation, &settings, &choices, inInfo->Get(Pipeline::WHOLE_EXTENT()),
    inInfo->Get(vtkDataObject::SPACING()), inInfo->Length(Pipeline::TIME_STEPS()));
  if (this->Animation.refusal)
  {
    return;
  }
  std::vector<double> times(this->Animation.frames);
  for (size_t frame = 0; frame < times.size(); frame++)
  {
    times[frame] = static_cast<double>(frame) * this->Animation.interval;
  }
  const double range[2] = { 0, times.back() };
  outInfo->Set(Pipeline::TIME_STEPS(), times.data(), static_cast<int>(times.size()));
  outInfo->Set(Pipeline::TIME_RANGE(), range, 2);
}

//------------------------------------------------------------------------------
void Runner::KeepFrame(const Request& request, const cdiff_report& report, vtkDataObject* output)
{
  this->KeptFrame = report.can_continue ? vtk::TakeSmartPointer(output->NewInstance()) : nullptr;
  if (this->KeptFrame)
  {
    CopyHierarchy(output, this->KeptFrame);
  }
  output->GetInformation()->Set(vtkDataObject::DATA_TIME_STEP(),
    cdiff_keep_frame(&this->Animation, &request.Settings, &report));
}

//------------------------------------------------------------------------------
// A failure here becomes the collection's refusal, so that the other ranks learn of it.
void Runner::Prepare(Request& request, vtkDataObject* input, vtkDataObject* output)
try
{
  cdiff_collection& collection = request.Collection;
  collection.read = Request::Call<&Block::Read>;
  collection.create = Request::Call<&Block::Create>;
  collection.add = Request::Call<&Block::Add>;
  collection.user = &request;
  this->FillChoices(collection);
  collection.has_points = input->GetNumberOfElements(vtkDataObject::POINT) > 0;
  if (this->FillSettings(request.Settings) != CDIFF_OK)
  {
    request.Refuse(cdiff_message(this->Context.get()));
    return;
  }
  if (this->Filter->IsAnimated())
  {
    const double time = this->Filter->GetOutputInformation(0)->Get(Pipeline::UPDATE_TIME_STEP());
    if (cdiff_seek_frame(&this->Animation, time, &request.Settings, &collection))
    {
      input = this->KeptFrame;
    }
    else
    {
      this->KeptFrame = nullptr;
    }
  }
  vtkInformation* choice = this->Filter->GetInputArrayInformation(Filter::SCALARS_ARRAY);
  const Hierarchy hierarchy = CopyHierarchy(input, output);
  for (const Leaf& leaf : hierarchy.Leaves)
  {
    Block& block =
      request.Blocks.emplace_back(leaf, choice, collection.result, this->Context.get());
    request.ForCore.push_back(block.Describe());
  }
  if (request.Blocks.size() == 1)
  {
    request.ForCore.front().version = this->VersionOf(request.Blocks.front());
  }
  collection.blocks = request.ForCore.data();
  collection.count = static_cast<int>(request.ForCore.size());
  collection.places = hierarchy.Places;
}
catch (const std::bad_alloc&)
{
  request.Refuse(OutOfMemory);
}

//------------------------------------------------------------------------------
Outcome Runner::Deliver(
  const Request& request, const cdiff_report& report, vtkDataObject* output) const
{
  for (const Block& block : request.Blocks)
  {
    if (block.Deliver())
    {
      AddToFieldData(block.GetReport(), block.GetOutput());
    }
  }
  AddToFieldData(report, output);
  std::string text(cdiff_report_text(&report, nullptr, 0), ' ');
  cdiff_report_text(&report, text.data(), text.size() + 1);
  return { CDIFF_OK, text, report.warning };
}

//------------------------------------------------------------------------------
Outcome Runner::Run(
  vtkDataObject* input, vtkDataObject* output, vtkMultiProcessController* controller)
try
{
  const cdiff_team comm = MakeCommunicator(controller);
  Request request;
  this->Prepare(request, input, output);
  Progress progress{ this->Filter };
  request.Settings.progress = Progress::Report;
  request.Settings.progress_user = &progress;
  cdiff_report report;
  report.struct_size = sizeof report;
  const cdiff_status status =
    cdiff_run_blocks(this->Context.get(), &request.Settings, &request.Collection, &comm, &report);
  progress.Finish(status);
  if (status != CDIFF_OK)
  {
    return { status, cdiff_message(this->Context.get()), {} };
  }
  Outcome outcome = this->Deliver(request, report, output);
  if (this->Filter->IsAnimated())
  {
    this->KeepFrame(request, report, output);
  }
  return outcome;
}
catch (const std::bad_alloc&)
{
  // Outside the core's exchanges the other ranks cannot be told. Ending the job keeps them from
  // waiting for ever.
  if (controller)
  {
    throw;
  }
  return { CDIFF_OUT_OF_MEMORY, OutOfMemory, {} };
}
}
