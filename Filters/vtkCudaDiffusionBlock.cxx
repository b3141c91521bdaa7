#include "vtkCudaDiffusionBlock.h"

#include <vtkAlgorithm.h>
#include <vtkCompositeDataSet.h>
#include <vtkDataSetAttributes.h>
#include <vtkDemandDrivenPipeline.h>
#include <vtkImageData.h>
#include <vtkInformation.h>
#include <vtkInformationInformationVectorKey.h>
#include <vtkInformationVector.h>
#include <vtkMatrix3x3.h>
#include <vtkNew.h>
#include <vtkRectilinearGrid.h>

#include <algorithm>
#include <cmath>
#include <string_view>

namespace vtkCudaDiffusion
{
namespace
{
// An array with as many tuples as `beside`, in the context's pool. nullptr if memory is short.
vtkSmartPointer<vtkDataArray> MakeResult(vtkAbstractArray* beside, const char* name,
  cdiff_type type, int components, cdiff_context* context)
{
  auto result =
    vtk::TakeSmartPointer(vtkDataArray::CreateDataArray(ResultType(type, beside->GetDataType())));
  result->SetNumberOfComponents(components);
  result->SetName(name);
  const vtkIdType values = beside->GetNumberOfTuples() * components;
  void* memory = cdiff_take_result(context, values * result->GetDataTypeSize());
  if (!memory)
  {
    return nullptr;
  }
  result->SetVoidArray(memory, values, 0, vtkAbstractArray::VTK_DATA_ARRAY_USER_DEFINED);
  result->SetArrayFreeFunction(cdiff_give_back);
  return result;
}

// Those that the array lacks are NaN, which the core refuses.
std::vector<double> ReadCoordinates(vtkDataArray* array, int points)
{
  std::vector<double> coordinates(std::max(points, 0), NAN);
  for (int i = 0; array && i < points && i < array->GetNumberOfTuples(); i++)
  {
    coordinates[i] = array->GetComponent(i, 0);
  }
  return coordinates;
}
}

//------------------------------------------------------------------------------
Block::Block(
  const Leaf& leaf, vtkInformation* choice, const char* resultName, cdiff_context* context)
  : Images(leaf)
  , Given(leaf.Input, choice)
  , ResultName(resultName && *resultName ? resultName : nullptr)
  , Context(context)
{
  this->Report.struct_size = sizeof this->Report;
}

//------------------------------------------------------------------------------
cdiff_block Block::Describe()
{
  cdiff_block block = this->Given.Describe();
  if (auto* image = vtkImageData::SafeDownCast(this->Images.Input))
  {
    image->GetExtent(block.extent);
    image->GetOrigin(block.origin);
    image->GetSpacing(block.spacing);
    std::copy_n(image->GetDirectionMatrix()->GetData(), 9, block.direction);
  }
  else if (auto* grid = vtkRectilinearGrid::SafeDownCast(this->Images.Input))
  {
    grid->GetExtent(block.extent);
    vtkDataArray* arrays[] = { grid->GetXCoordinates(), grid->GetYCoordinates(),
      grid->GetZCoordinates() };
    for (size_t axis = 0; axis < 3; axis++)
    {
      this->Coordinates[axis] = ReadCoordinates(arrays[axis], grid->GetDimensions()[axis]);
      block.coordinates[axis] = this->Coordinates[axis].data();
      block.spacing[axis] = block.direction[4 * axis] = 1;
    }
  }
  block.role = this->Images.Role;
  block.place = this->Images.Place;
  block.partition = this->Images.Partition;
  block.report = &this->Report;
  return block;
}

//------------------------------------------------------------------------------
const void* Block::Read(int entry)
{
  vtkDataArray* plain =
    this->Plain.emplace_back(AsPlainArray(vtkDataArray::SafeDownCast(this->Given.Arrays[entry])));
  return plain ? plain->GetVoidPointer(0) : nullptr;
}

//------------------------------------------------------------------------------
void Block::Create(int entry, size_t, cdiff_image* image)
{
  vtkAbstractArray* scalars = this->Given.Arrays[entry];
  this->Scalars = entry;
  this->Range.resize(2 * static_cast<size_t>(image->components));
  this->Result = MakeResult(scalars, this->ResultName ? this->ResultName : scalars->GetName(),
    image->output_type, image->components, this->Context);
  if (this->Result)
  {
    this->Result->CopyComponentNames(scalars);
    image->range = this->Range.data();
    image->output = this->Result->GetVoidPointer(0);
  }
}

//------------------------------------------------------------------------------
void* Block::Add(int entry, const char* name, cdiff_type type, int components)
{
  vtkDataArray* added =
    this->Added
      .emplace_back(
        entry, MakeResult(this->Given.Arrays[entry], name, type, components, this->Context))
      .second;
  return added ? added->GetVoidPointer(0) : nullptr;
}

//------------------------------------------------------------------------------
std::vector<uint64_t> Block::Fingerprint(vtkAlgorithm* producer) const
{
  // ParaView puts a filter after each source that copies its output anew at every update.
  vtkDataObject* data =
    producer->IsA("vtkPVPostFilter") ? producer->GetInputDataObject(0, 0) : nullptr;
  producer = data ? producer->GetInputAlgorithm() : producer;
  data = data ? data : this->Images.Input;
  // In-situ codes change values in place, and mark only the data set or its source as modified.
  auto* pipeline = vtkDemandDrivenPipeline::SafeDownCast(producer->GetExecutive());
  std::vector<uint64_t> print{ reinterpret_cast<uintptr_t>(data), data->GetMTime(),
    data->GetUpdateTime(), pipeline ? pipeline->GetPipelineMTime() : 0 };
  for (vtkDataSet* leaf : vtkCompositeDataSet::GetDataSets(data))
  {
    print.push_back(leaf->GetMTime());
  }
  for (vtkAbstractArray* array : this->Given.Arrays)
  {
    print.push_back(reinterpret_cast<uintptr_t>(array));
    print.push_back(array->GetMTime());
  }
  for (const std::vector<double>& axis : this->Coordinates)
  {
    print.push_back(std::hash<std::string_view>{}(
      { reinterpret_cast<const char*>(axis.data()), axis.size() * sizeof(double) }));
  }
  return print;
}

//------------------------------------------------------------------------------
// ParaView scans every new array for its range, which takes longer than diffusing it. The core
// found the range as it wrote the result, and ParaView 5.11 skips the scan if it is stored here.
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
int Block::AssociationOf(int entry) const
{
  return this->Given.Entries[entry].on_cells ? vtkDataObject::CELL : vtkDataObject::POINT;
}

//------------------------------------------------------------------------------
void Block::ReplaceScalars() const
{
  const int association = this->AssociationOf(this->Scalars);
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
}

//------------------------------------------------------------------------------
bool Block::Deliver() const
{
  if (this->Result)
  {
    this->ReplaceScalars();
  }
  for (const auto& [entry, array] : this->Added)
  {
    vtkDataSetAttributes* group = this->Images.Output->GetAttributes(this->AssociationOf(entry));
    const int index = group->AddArray(array);
    if (array->GetNumberOfComponents() == 3 && !group->GetVectors())
    {
      group->SetActiveAttribute(index, vtkDataSetAttributes::VECTORS);
    }
  }
  return this->Result || !this->Added.empty();
}
}
