#include "vtkCudaDiffusionRunner.h"

#include "vtkCudaDiffusionArrayNames.h"
#include "vtkCudaDiffusionCommunicator.h"
#include "vtkCudaDiffusionProgress.h"
#include "vtkCudaDiffusionSettingVisitor.h"
#include "vtkImageCudaAlgorithm.h"

#include <vtkDemandDrivenPipeline.h>
#include <vtkDoubleArray.h>
#include <vtkFieldData.h>
#include <vtkImageData.h>
#include <vtkNew.h>
#include <vtkStringArray.h>
#include <vtkTypeInt64Array.h>

#include <array>
#include <deque>

namespace vtkCudaDiffusion
{
namespace
{
using Filter = vtkImageCudaAlgorithm;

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

bool OnAnyRank(const cdiff_team& comm, bool holds)
{
  double greatest = holds;
  if (comm.ranks > 1)
  {
    comm.reduce(comm.user, &greatest, 1, CDIFF_MAX);
  }
  return greatest != 0;
}
}

// This rank's side of the call.
struct Runner::Request
{
  cdiff_settings Settings;
  std::deque<Block> Blocks; // which point into themselves, and so must not move
  std::vector<cdiff_block> ForCore;
  std::array<char, 1024> Refusal{};
  cdiff_collection Collection{};

  // The core tells every rank.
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
}

//------------------------------------------------------------------------------
cdiff_status Runner::FillSettings(cdiff_settings& settings) const
{
  cdiff_default_settings(&settings, sizeof settings);
  cdiff_status first = CDIFF_OK;
  const auto set = [&](const char* name, const double* values, int count)
  { first = first ? first : cdiff_set(this->Context.get(), &settings, name, values, count); };
  this->Filter->VisitSettings(SettingVisitor(set));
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
// The input stays on the GPU while the user tunes the settings. A call that changed none of them is
// the user's own, as after a write into an array.
void Runner::NoteModified()
{
  size_t hash = 0;
  const auto mix = [&](const char*, const double* values, int count)
  {
    hash = hash * 31 +
      std::hash<std::string_view>{}(
        { reinterpret_cast<const char*>(values), count * sizeof(double) });
  };
  this->Filter->VisitSettings(SettingVisitor(mix));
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
  if (!this->Filter->IsAnimated())
  {
    this->Frames = {};
    return;
  }
  cdiff_settings settings;
  cdiff_collection choices{};
  this->FillSettings(settings);
  this->FillChoices(choices);
  this->Frames.Announce(settings, choices, inInfo, outInfo);
}

//------------------------------------------------------------------------------
// It fails by a refusal in the request.
void Runner::Prepare(Request& request, vtkDataObject* input, vtkDataObject* output)
try
{
  cdiff_collection& collection = request.Collection;
  collection.struct_size = sizeof collection;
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
    auto* pipeline = vtkDemandDrivenPipeline::SafeDownCast(this->Filter->GetExecutive());
    input = this->Frames.Aim(request.Settings, collection, input,
      this->Filter->GetOutputInformation(0), pipeline->GetPipelineMTime());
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
  if (OnAnyRank(comm, !this->Context))
  {
    return { CDIFF_OUT_OF_MEMORY,
      "The host had no memory left when the filter was made. Make it again.", {} };
  }
  Request request;
  this->Prepare(request, input, output);
  Progress progress(this->Filter, request.Settings);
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
    this->Frames.Keep(request.Settings, report, output);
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
