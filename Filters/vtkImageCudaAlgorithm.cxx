#include "vtkImageCudaAlgorithm.h"

#include "vtkCudaDiffusionFailure.h"
#include "vtkCudaDiffusionRunner.h"

#include <vtkCommand.h>
#include <vtkDataSet.h>
#include <vtkDataSetAttributes.h>
#include <vtkErrorCode.h>
#include <vtkExtentTranslator.h>
#include <vtkInformation.h>
#include <vtkInformationVector.h>
#include <vtkMultiProcessController.h>
#include <vtkNew.h>
#include <vtkStreamingDemandDrivenPipeline.h>

vtkCxxSetObjectMacro(vtkImageCudaAlgorithm, Controller, vtkMultiProcessController);

namespace
{
using Pipeline = vtkStreamingDemandDrivenPipeline;

// When one process has filtered the whole image, this crops it to the piece that was asked for.
void KeepRequestedPiece(vtkInformation* outInfo, vtkDataObject* output)
{
  const int pieces = Pipeline::GetUpdateNumberOfPieces(outInfo);
  const int piece = Pipeline::GetUpdatePiece(outInfo);
  const int ghostLevels = Pipeline::GetUpdateGhostLevel(outInfo);
  if (pieces <= 1)
  {
    return;
  }
  vtkDataSet* image = vtkCudaDiffusion::AsImage(output);
  vtkNew<vtkExtentTranslator> translator;
  const auto findExtent = [&](int levels, int* extent)
  {
    return translator->PieceToExtentThreadSafe(piece, pieces, levels,
      Pipeline::GetUpdateExtent(outInfo), extent, vtkExtentTranslator::BLOCK_MODE, 0);
  };
  int own[6];
  int withGhosts[6];
  if (image && findExtent(0, own) && findExtent(ghostLevels, withGhosts))
  {
    image->Crop(withGhosts);
    if (ghostLevels > 0)
    {
      image->GenerateGhostArray(own);
    }
  }
  else if (piece > 0)
  {
    output->Initialize();
  }
}
}

//------------------------------------------------------------------------------
vtkImageCudaAlgorithm::vtkImageCudaAlgorithm()
  : Runner(std::make_unique<vtkCudaDiffusion::Runner>(this))
  , Failure(std::make_unique<vtkCudaDiffusion::Failure>())
{
  this->SetInputArrayToProcess(SCALARS_ARRAY, 0, 0,
    vtkDataObject::FIELD_ASSOCIATION_POINTS_THEN_CELLS, vtkDataSetAttributes::SCALARS);
  this->AddObserver(vtkCommand::EndEvent, this, &vtkImageCudaAlgorithm::ForgetAbort);
}

//------------------------------------------------------------------------------
vtkImageCudaAlgorithm::~vtkImageCudaAlgorithm()
{
  if (this->Controller)
  {
    this->Controller->UnRegister(this);
  }
}

//------------------------------------------------------------------------------
void vtkImageCudaAlgorithm::Modified()
{
  this->Superclass::Modified();
  this->Runner->NoteModified();
}

//------------------------------------------------------------------------------
// An abort is for one update, but newer executives leave the flag set. It is cleared before an
// update, and again after the executive's last report of progress, which follows RequestData.
void vtkImageCudaAlgorithm::ForgetAbort()
{
  this->AbortExecute = 0; // the setter would call Modified()
}

//------------------------------------------------------------------------------
void vtkImageCudaAlgorithm::SetExecutive(vtkExecutive* executive)
{
  this->Superclass::SetExecutive(executive);
  this->Failure->Watch(executive);
}

//------------------------------------------------------------------------------
void vtkImageCudaAlgorithm::SetInputArrayToProcess(
  int idx, int port, int connection, int fieldAssociation, const char* name)
{
  // ParaView searches the input for any name that is stored here.
  if (name && *name && std::string(name) != "None")
  {
    this->Superclass::SetInputArrayToProcess(idx, port, connection, fieldAssociation, name);
  }
  else
  {
    this->SetInputArrayToProcess(
      idx, port, connection, fieldAssociation, vtkDataSetAttributes::SCALARS);
  }
}

//------------------------------------------------------------------------------
int vtkImageCudaAlgorithm::FillInputPortInformation(int, vtkInformation* info)
{
  // Left to the executive, composite data would come block by block, with seams between them.
  info->Set(vtkAlgorithm::INPUT_REQUIRED_DATA_TYPE(), "vtkImageData");
  info->Append(vtkAlgorithm::INPUT_REQUIRED_DATA_TYPE(), "vtkRectilinearGrid");
  info->Append(vtkAlgorithm::INPUT_REQUIRED_DATA_TYPE(), "vtkCompositeDataSet");
  return 1;
}

//------------------------------------------------------------------------------
int vtkImageCudaAlgorithm::FillOutputPortInformation(int, vtkInformation* info)
{
  info->Set(vtkDataObject::DATA_TYPE_NAME(), "vtkDataObject");
  return 1;
}

//------------------------------------------------------------------------------
vtkTypeBool vtkImageCudaAlgorithm::ProcessRequest(
  vtkInformation* request, vtkInformationVector** inputVector, vtkInformationVector* outputVector)
{
  if (!request->Has(Pipeline::REQUEST_DATA_OBJECT()))
  {
    return this->Superclass::ProcessRequest(request, inputVector, outputVector);
  }
  vtkDataObject* input = vtkDataObject::GetData(inputVector[0]);
  vtkDataObject* output = vtkDataObject::GetData(outputVector);
  if (input && (!output || output->GetDataObjectType() != input->GetDataObjectType()))
  {
    outputVector->GetInformationObject(0)->Set(
      vtkDataObject::DATA_OBJECT(), vtk::TakeSmartPointer(input->NewInstance()));
  }
  return input != nullptr;
}

//------------------------------------------------------------------------------
int vtkImageCudaAlgorithm::RequestInformation(
  vtkInformation*, vtkInformationVector** inputVector, vtkInformationVector* outputVector)
{
  vtkInformation* inInfo = inputVector[0]->GetInformationObject(0);
  vtkInformation* outInfo = outputVector->GetInformationObject(0);
  outInfo->CopyEntry(inInfo, vtkDataObject::DIRECTION());
  this->Runner->AnnounceFrames(inInfo, outInfo);

  // Imaging filters downstream allocate by the type that is announced here.
  vtkInformation* active = vtkDataObject::GetActiveFieldInformation(
    inInfo, vtkDataObject::FIELD_ASSOCIATION_POINTS, vtkDataSetAttributes::SCALARS);
  if (!active)
  {
    return 1;
  }
  const int components = active->Get(vtkDataObject::FIELD_NUMBER_OF_COMPONENTS());
  const int given = active->Get(vtkDataObject::FIELD_ARRAY_TYPE());
  const int result = this->Runner->ResultType(given, components);
  const bool changes = result != given &&
    vtkCudaDiffusion::ChoosesActiveScalars(
      this->GetInputArrayInformation(SCALARS_ARRAY), active, this);
  vtkDataObject::SetPointDataActiveScalarInfo(outInfo, changes ? result : given, components);
  return 1;
}

//------------------------------------------------------------------------------
vtkMultiProcessController* vtkImageCudaAlgorithm::GetSharingController(
  vtkInformation* outInfo) const
{
  vtkMultiProcessController* controller =
    this->Controller ? this->Controller : vtkMultiProcessController::GetGlobalController();
  const int ranks = controller ? controller->GetNumberOfProcesses() : 1;
  return ranks > 1 && ranks == Pipeline::GetUpdateNumberOfPieces(outInfo) ? controller : nullptr;
}

//------------------------------------------------------------------------------
int vtkImageCudaAlgorithm::RequestUpdateExtent(
  vtkInformation*, vtkInformationVector** inputVector, vtkInformationVector* outputVector)
{
  this->ForgetAbort();

  // Every sample may depend on every other, so any request needs the whole image: from this process
  // alone, or shared among the ranks.
  vtkInformation* inInfo = inputVector[0]->GetInformationObject(0);
  if (inInfo->Has(Pipeline::WHOLE_EXTENT()))
  {
    inInfo->Set(Pipeline::UPDATE_EXTENT(), inInfo->Get(Pipeline::WHOLE_EXTENT()), 6);
  }
  inInfo->Remove(Pipeline::EXACT_EXTENT());
  if (this->IsAnimated())
  {
    inInfo->Remove(Pipeline::UPDATE_TIME_STEP());
  }
  if (!this->GetSharingController(outputVector->GetInformationObject(0)))
  {
    inInfo->Set(Pipeline::UPDATE_PIECE_NUMBER(), 0);
    inInfo->Set(Pipeline::UPDATE_NUMBER_OF_PIECES(), 1);
    inInfo->Set(Pipeline::UPDATE_NUMBER_OF_GHOST_LEVELS(), 0);
  }
  return 1;
}

//------------------------------------------------------------------------------
int vtkImageCudaAlgorithm::RequestData(
  vtkInformation*, vtkInformationVector** inputVector, vtkInformationVector* outputVector)
{
  vtkInformation* outInfo = outputVector->GetInformationObject(0);
  vtkDataObject* output = vtkDataObject::GetData(outInfo);
  if (this->Failure->WasRefused())
  {
    return this->Failure->StopPipeline();
  }
  vtkMultiProcessController* controller = this->GetSharingController(outInfo);
  const vtkCudaDiffusion::Outcome outcome =
    this->Runner->Run(vtkDataObject::GetData(inputVector[0]), output, controller);
  const bool isRoot = !controller || controller->GetLocalProcessId() == 0;
  const bool isError = outcome.Status != CDIFF_OK && outcome.Status != CDIFF_CANCELLED;
  this->Report = outcome.Text;
  this->ErrorCode = isError ? vtkErrorCode::UserError : vtkErrorCode::NoError; // with no Modified()
  this->Failure->NoteOutcome(outcome.Status == CDIFF_OK, isError);
  if (isRoot && isError)
  {
    vtkErrorMacro(<< outcome.Text);
  }
  if (outcome.Status != CDIFF_OK)
  {
    return this->Failure->StopPipeline();
  }
  if (!controller)
  {
    KeepRequestedPiece(outInfo, output);
  }
  if (isRoot && !outcome.Warning.empty())
  {
    vtkWarningMacro(<< outcome.Warning);
  }
  return 1;
}

//------------------------------------------------------------------------------
double* vtkImageCudaAlgorithm::GetTypicalRange()
{
  using namespace vtkCudaDiffusion;
  vtkDataSet* image = AsImage(this->GetOutputDataObject(0));
  vtkAbstractArray* result = image && !this->GetSharingController(this->GetOutputInformation(0))
    ? FindScalars(image, this->GetInputArrayInformation(SCALARS_ARRAY), this->GetResultArrayName())
    : nullptr;
  this->TypicalRange = TypicalRangeOf(vtkDataArray::SafeDownCast(result));
  return this->TypicalRange.data();
}

//------------------------------------------------------------------------------
void vtkImageCudaAlgorithm::PrintSelf(ostream& os, vtkIndent indent)
{
  this->Superclass::PrintSelf(os, indent);
  const auto print = [&](const char* name, const double* values, int count)
  {
    os << indent << name << ":";
    for (int i = 0; i < count; i++)
    {
      os << " " << values[i];
    }
    os << "\n";
  };
  this->VisitSettings(print);
  os << indent << "UseImageSpacing: " << this->GetUseImageSpacing() << "\n";
  const char* resultName = this->GetResultArrayName();
  os << indent << "ResultArrayName: " << (resultName ? resultName : "") << "\n";
  os << indent << "Controller: " << this->Controller << "\n";
  os << indent << "Report: " << this->Report << "\n";
}
