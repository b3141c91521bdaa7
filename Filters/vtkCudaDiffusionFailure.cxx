#include "vtkCudaDiffusionFailure.h"

#include <vtkAlgorithm.h>
#include <vtkCallbackCommand.h>
#include <vtkDataObject.h>
#include <vtkInformation.h>
#include <vtkInformationExecutivePortVectorKey.h>
#include <vtkNew.h>
#include <vtkStreamingDemandDrivenPipeline.h>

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
  this->Succeeded = succeeded ? std::optional(this->CurrentRequest()) : this->Succeeded;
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
  return this->Succeeded && this->Succeeded->first == now.first && this->Succeeded != now &&
    vtkExecutive::CONSUMERS()->Length(this->LastExecutive()->GetOutputInformation(0)) > 0;
}

//------------------------------------------------------------------------------
int Failure::StopPipeline() const
{
  ReleaseOutput(this->Executive);
  ReleaseOutput(this->LastExecutive());
  if (vtkObject::GetGlobalWarningDisplay())
  {
    SwallowNextError(this->Executive);
  }
  return 0;
}
}
