#include "vtkCudaDiffusionFailure.h"

#include "vtkCudaDiffusionHierarchy.h"

#include <vtkAlgorithm.h>
#include <vtkCallbackCommand.h>
#include <vtkDataSet.h>
#include <vtkFieldData.h>
#include <vtkFloatArray.h>
#include <vtkInformation.h>
#include <vtkInformationExecutivePortVectorKey.h>
#include <vtkNew.h>
#include <vtkStreamingDemandDrivenPipeline.h>

#include <cmath>
#include <string_view>

namespace vtkCudaDiffusion
{
namespace
{
using Pipeline = vtkStreamingDemandDrivenPipeline;

void ReleaseOutput(vtkExecutive* executive)
{
  if (vtkDataObject* output = vtkDataObject::GetData(executive->GetOutputInformation(0)))
  {
    output->ReleaseData();
  }
}

// VTK's own arrays, such as that of ghosts, stay.
void Blank(vtkFieldData* arrays)
{
  for (int i = 0; i < arrays->GetNumberOfArrays(); i++)
  {
    vtkDataArray* array = arrays->GetArray(i);
    if (array && array->GetName() && std::string_view(array->GetName()).substr(0, 3) != "vtk")
    {
      vtkNew<vtkFloatArray> blank;
      blank->SetName(array->GetName());
      blank->SetNumberOfComponents(array->GetNumberOfComponents());
      blank->SetNumberOfTuples(array->GetNumberOfTuples());
      blank->Fill(std::nan(""));
      arrays->AddArray(blank);
    }
  }
}

void SwallowNextError(vtkExecutive* executive)
{
  vtkNew<vtkCallbackCommand> swallow;
  swallow->SetClientData(swallow);
  swallow->SetCallback([](vtkObject* caller, unsigned long, void* self, void*)
    { caller->RemoveObserver(static_cast<vtkCommand*>(self)); });
  executive->AddObserver(vtkCommand::ErrorEvent, swallow);
}
}

//------------------------------------------------------------------------------
void Failure::Watch(vtkExecutive* executive)
{
  if (this->Watched)
  {
    this->Watched->RemoveObserver(this->Observer);
  }
  this->Executive = executive;
  this->Watched = executive ? executive->GetOutputInformation(0) : nullptr;
  if (this->Watched)
  {
    this->Observer =
      this->Watched->AddObserver(vtkCommand::ModifiedEvent, this, &Failure::NoteConsumer);
  }
}

//------------------------------------------------------------------------------
// VTK leaves deleted consumers on its list, so a pointer there is safe only when it has just been
// added.
void Failure::NoteConsumer(vtkObject*, unsigned long, void* key)
{
  vtkInformationExecutivePortVectorKey* consumers = vtkExecutive::CONSUMERS();
  if (key == consumers && consumers->Length(this->Watched) == 1)
  {
    this->FirstConsumer = consumers->GetExecutives(this->Watched)[0];
  }
}

//------------------------------------------------------------------------------
Failure::Request Failure::CurrentRequest() const
{
  const bool isTimed = this->Watched->Has(Pipeline::UPDATE_TIME_STEP());
  return { Pipeline::SafeDownCast(this->Executive)->GetPipelineMTime(),
    isTimed ? this->Watched->Get(Pipeline::UPDATE_TIME_STEP()) : 0 };
}

//------------------------------------------------------------------------------
void Failure::NoteOutcome(bool succeeded, bool isRefusal)
{
  this->Refused = isRefusal ? std::optional(this->CurrentRequest()) : std::nullopt;
  if (!succeeded)
  {
    return;
  }
  this->Succeeded = this->CurrentRequest();
  this->LastTimeStep = nullptr;
  if (this->Watched->Has(Pipeline::TIME_STEPS()))
  {
    vtkDataObject* output = vtkDataObject::GetData(this->Watched);
    this->LastTimeStep.TakeReference(output->NewInstance());
    CopyHierarchy(output, this->LastTimeStep);
  }
}

//------------------------------------------------------------------------------
// ParaView puts a filter after each source, and shows that one's output as the source's.
vtkExecutive* Failure::LastExecutive() const
{
  const bool isPostFilter =
    this->FirstConsumer && this->FirstConsumer->IsA("vtkPVPostFilterExecutive");
  return isPostFilter ? this->FirstConsumer.Get() : this->Executive;
}

//------------------------------------------------------------------------------
bool Failure::MayBeInTimeLoop() const
{
  const Request now = this->CurrentRequest();
  return this->LastTimeStep && this->Succeeded.first == now.first && this->Succeeded != now &&
    vtkExecutive::CONSUMERS()->Length(this->LastExecutive()->GetOutputInformation(0)) > 0;
}

//------------------------------------------------------------------------------
void Failure::BlankTimeStep() const
{
  vtkDataObject* output = vtkDataObject::GetData(this->Watched);
  for (const Leaf& leaf : CopyHierarchy(this->LastTimeStep, output).Leaves)
  {
    for (const int where : { vtkDataObject::POINT, vtkDataObject::CELL, vtkDataObject::FIELD })
    {
      Blank(leaf.Output->GetAttributesAsFieldData(where));
    }
  }
  Blank(output->GetFieldData());
  output->GetInformation()->Set(vtkDataObject::DATA_TIME_STEP(), this->CurrentRequest().second);
#if HAS_ABORT_OUTPUT
  this->Executive->GetAlgorithm()->SetAbortOutput(false); // or else nothing downstream would run
#endif
}

//------------------------------------------------------------------------------
int Failure::StopPipeline() const
{
  if (this->MayBeInTimeLoop())
  {
    this->BlankTimeStep();
    return 1;
  }
  ReleaseOutput(this->Executive);
  ReleaseOutput(this->LastExecutive());
  if (vtkObject::GetGlobalWarningDisplay())
  {
    SwallowNextError(this->Executive);
  }
  return 0;
}
}
