#include "vtkCudaDiffusionBlock.h"

#include <vtkAlgorithm.h>
#include <vtkDataSetAttributes.h>
#include <vtkDemandDrivenPipeline.h>
#include <vtkImageData.h>
#include <vtkInformation.h>
#include <vtkInformationInformationVectorKey.h>
#include <vtkInformationVector.h>
#include <vtkMatrix3x3.h>
#include <vtkNew.h>

#include <algorithm>
#include <cmath>

namespace vtkCudaDiffusion
{
//------------------------------------------------------------------------------
Block::Block(const Leaf& leaf, vtkInformation* choice)
  : Images(leaf)
  , Given(leaf.Input, choice)
{
  this->Report.struct_size = sizeof this->Report;
}

//------------------------------------------------------------------------------
cdiff_block Block::Describe()
{
  vtkImageData* input = this->Images.Input;
  cdiff_block block = this->Given.Describe();
  input->GetExtent(block.extent);
  input->GetOrigin(block.origin);
  input->GetSpacing(block.spacing);
  std::copy_n(input->GetDirectionMatrix()->GetData(), 9, block.direction);
  block.role = this->Images.Where.Role;
  block.place = this->Images.Where.Number;
  block.partition = this->Images.Where.Partition;
  block.report = &this->Report;
  return block;
}

//------------------------------------------------------------------------------
const void* Block::Read(int entry)
try
{
  vtkDataArray* plain =
    this->Plain.emplace_back(AsPlainArray(vtkDataArray::SafeDownCast(this->Given.Arrays[entry])));
  return plain ? plain->GetVoidPointer(0) : nullptr;
}
catch (const std::bad_alloc&)
{
  return nullptr;
}

//------------------------------------------------------------------------------
void Block::Create(
  int entry, size_t bytes, cdiff_image& image, const char* name, cdiff_context* context)
try
{
  vtkAbstractArray* scalars = this->Given.Arrays[entry];
  this->Scalars = entry;
  this->Range.resize(2 * static_cast<size_t>(image.components));
  this->Result = vtk::TakeSmartPointer(
    vtkDataArray::CreateDataArray(ResultType(image.output_type, scalars->GetDataType())));
  this->Result->SetNumberOfComponents(image.components);
  this->Result->SetName(name && *name ? name : scalars->GetName());
  this->Result->CopyComponentNames(scalars);
  image.range = this->Range.data();
  image.output = cdiff_take_result(context, bytes);
  if (image.output)
  {
    this->Result->SetVoidArray(
      image.output, scalars->GetNumberOfValues(), 0, vtkAbstractArray::VTK_DATA_ARRAY_USER_DEFINED);
    this->Result->SetArrayFreeFunction(cdiff_give_back);
  }
}
catch (const std::bad_alloc&)
{
  image.output = nullptr;
}

//------------------------------------------------------------------------------
std::vector<uint64_t> Block::Fingerprint(vtkAlgorithm* producer) const
{
  // ParaView puts a filter after each source that copies its output anew at every update.
  vtkDataObject* data =
    producer->IsA("vtkPVPostFilter") ? producer->GetInputDataObject(0, 0) : nullptr;
  producer = data ? producer->GetInputAlgorithm() : producer;
  data = vtkImageData::SafeDownCast(data) ? data : this->Images.Input;
  // In-situ codes change values in place, and mark only the data set or its source as modified.
  auto* pipeline = vtkDemandDrivenPipeline::SafeDownCast(producer->GetExecutive());
  std::vector<uint64_t> print{ reinterpret_cast<uintptr_t>(data), data->GetMTime(),
    data->GetUpdateTime(), pipeline ? pipeline->GetPipelineMTime() : 0 };
  for (vtkAbstractArray* array : this->Given.Arrays)
  {
    print.push_back(reinterpret_cast<uintptr_t>(array));
    print.push_back(array->GetMTime());
  }
  return print;
}

//------------------------------------------------------------------------------
// ParaView scans every new array for its range, which takes longer than diffusing it. The core saw
// the range as it wrote the result, and where VTK looks here first, the scan is spared.
void Block::AnnounceRange() const
{
  const auto isUnknown = [](double end) { return !std::isfinite(end); };
  if (std::any_of(this->Range.begin(), this->Range.end(), isUnknown))
  {
    return;
  }
  for (auto* key : { vtkAbstractArray::PER_COMPONENT(), vtkAbstractArray::PER_FINITE_COMPONENT() })
  {
    vtkNew<vtkInformationVector> components;
    components->SetNumberOfInformationObjects(this->Result->GetNumberOfComponents());
    for (int component = 0; component < this->Result->GetNumberOfComponents(); component++)
    {
      components->GetInformationObject(component)->Set(
        vtkDataArray::COMPONENT_RANGE(), &this->Range[2 * static_cast<size_t>(component)], 2);
    }
    this->Result->GetInformation()->Set(key, components);
  }
}

//------------------------------------------------------------------------------
bool Block::Deliver() const
{
  if (!this->Result)
  {
    return false;
  }
  const int association =
    this->Given.Entries[this->Scalars].on_cells ? vtkDataObject::CELL : vtkDataObject::POINT;
  vtkDataSetAttributes* before = this->Images.Input->GetAttributes(association);
  vtkDataSetAttributes* after = this->Images.Output->GetAttributes(association);
  // An array with a name replaces its namesake; one without is known by its role alone.
  const int index = this->Result->GetName() ? after->AddArray(this->Result) : -1;
  for (int role = 0; role < vtkDataSetAttributes::NUM_ATTRIBUTES; role++)
  {
    if (before->GetAbstractAttribute(role) == this->Given.Arrays[this->Scalars])
    {
      index < 0 ? after->SetAttribute(this->Result, role) : after->SetActiveAttribute(index, role);
    }
  }
  this->AnnounceRange();
  return true;
}
}
