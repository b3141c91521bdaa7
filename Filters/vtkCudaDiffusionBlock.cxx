#include "vtkCudaDiffusionBlock.h"

#include "vtkImageCudaDiffusion.h"

#include <vtkDataSetAttributes.h>
#include <vtkDemandDrivenPipeline.h>
#include <vtkImageData.h>
#include <vtkInformation.h>
#include <vtkInformationInformationVectorKey.h>
#include <vtkInformationVector.h>
#include <vtkMatrix3x3.h>
#include <vtkNew.h>
#include <vtkUnsignedCharArray.h>

#include <algorithm>
#include <cmath>

namespace vtkCudaDiffusion
{
//------------------------------------------------------------------------------
Block::Block(vtkImageCudaDiffusion* filter, const Leaf& leaf, FoundArray scalars,
  const cdiff_settings& settings, cdiff_context* context)
  : Input(leaf.Input)
  , Output(leaf.Output)
  , Where(leaf.Where)
  , Scalars(scalars)
{
  vtkImageData* input = leaf.Input;
  vtkDataSetAttributes* arrays = input->GetAttributes(scalars.Association);
  const vtkIdType samples = input->GetNumberOfElements(scalars.Association);
  vtkDataArray* values = RequireNumbers(scalars.Array, samples);
  const auto companion = [&](int index, const char* label)
  {
    vtkInformation* choice = filter->GetInputArrayInformation(index);
    return this->Show(FindCompanion(input, scalars.Association, choice, label));
  };
  const auto marker = [&](const char* name)
  {
    vtkDataArray* array = arrays->GetArray(name);
    const bool counts = array && array != values && array->GetNumberOfComponents() == 1;
    return this->Show(counts ? RequireNumbers(array, samples) : nullptr);
  };

  cdiff_image& image = this->Image;
  image.struct_size = sizeof image;
  image.components = values->GetNumberOfComponents();
  image.input = this->Show(values);
  image.mask = companion(vtkImageCudaDiffusion::MASK_ARRAY, "Mask Array");
  image.diffusivity = companion(vtkImageCudaDiffusion::DIFFUSIVITY_ARRAY, "Diffusivity Array");
  image.valid = marker("vtkValidPointMask");
  const cdiff_array ghosts = marker(vtkDataSetAttributes::GhostArrayName());
  image.flags = ghosts.type == CDIFF_UINT8 ? static_cast<const uint8_t*>(ghosts.data) : nullptr;
  image.hidden_flags = this->IsOnCells() ? uint8_t{ vtkDataSetAttributes::HIDDENCELL }
                                         : uint8_t{ vtkDataSetAttributes::HIDDENPOINT };
  for (int axis = 0; axis < 3; axis++)
  {
    const int points = input->GetDimensions()[axis];
    image.size[axis] = this->IsOnCells() && points > 1 ? points - 1 : points;
    image.start[axis] = input->GetExtent()[2 * static_cast<size_t>(axis)];
    image.spacing[axis] = filter->GetUseImageSpacing() ? input->GetSpacing()[axis] : 1;
  }

  const char* name = filter->GetResultArrayName();
  const bool isNamed = name && *name;
  if (isNamed && arrays->HasArray(name) && arrays->GetAbstractArray(name) != values)
  {
    throw Refusal("The input already has an array named \"" + std::string(name) +
      "\". Choose another Result Array Name.");
  }
  const int type = ResultType(settings, values->GetDataType(), image.components);
  this->Result = NewResult(context, type, samples, image.components);
  this->Result->SetName(isNamed ? name : values->GetName());
  this->Result->CopyComponentNames(values);
  image.output = this->Result->GetVoidPointer(0);
  image.output_type = CoreType(type);
  this->Range.resize(2 * static_cast<size_t>(image.components));
  image.range = this->Range.data();
  this->Report.struct_size = sizeof this->Report;
}

//------------------------------------------------------------------------------
bool Block::IsOnCells() const
{
  return this->Scalars.Association == vtkDataObject::CELL;
}

//------------------------------------------------------------------------------
cdiff_array Block::Show(vtkDataArray* array)
{
  this->Sources.push_back(array);
  if (!array)
  {
    return {};
  }
  vtkDataArray* plain = this->Plain.emplace_back(AsPlainArray(array));
  return { plain->GetVoidPointer(0), CoreType(plain->GetDataType()) };
}

//------------------------------------------------------------------------------
cdiff_block Block::Describe()
{
  const auto ghostsOn = [this](int association) -> const uint8_t*
  {
    auto* flags = vtkUnsignedCharArray::SafeDownCast(
      this->Input->GetAttributes(association)->GetArray(vtkDataSetAttributes::GhostArrayName()));
    const bool fits =
      flags && flags->GetNumberOfValues() == this->Input->GetNumberOfElements(association);
    return fits ? flags->GetPointer(0) : nullptr;
  };
  cdiff_block block{};
  block.struct_size = sizeof block;
  block.image = &this->Image;
  block.on_cells = this->IsOnCells();
  this->Input->GetOrigin(block.origin);
  this->Input->GetSpacing(block.spacing);
  std::copy_n(this->Input->GetDirectionMatrix()->GetData(), 9, block.direction);
  block.point_ghosts = ghostsOn(vtkDataObject::POINT);
  block.cell_ghosts = ghostsOn(vtkDataObject::CELL);
  block.role = this->Where.Role;
  block.place = this->Where.Number;
  block.partition = this->Where.Partition;
  block.report = &this->Report;
  return block;
}

//------------------------------------------------------------------------------
std::vector<uint64_t> Block::Fingerprint(vtkAlgorithm* producer) const
{
  // ParaView puts a filter after each source that copies its output anew at every update.
  vtkDataObject* data =
    producer->IsA("vtkPVPostFilter") ? producer->GetInputDataObject(0, 0) : nullptr;
  producer = data ? producer->GetInputAlgorithm() : producer;
  data = vtkImageData::SafeDownCast(data) ? data : this->Input;
  // In-situ codes change values in place, and mark only the data set or its source as modified.
  auto* pipeline = vtkDemandDrivenPipeline::SafeDownCast(producer->GetExecutive());
  std::vector<uint64_t> print{ reinterpret_cast<uintptr_t>(data), data->GetMTime(),
    data->GetUpdateTime(), pipeline ? pipeline->GetPipelineMTime() : 0 };
  for (vtkDataArray* array : this->Sources)
  {
    print.push_back(reinterpret_cast<uintptr_t>(array));
    print.push_back(array ? array->GetMTime() : 0);
  }
  return print;
}

//------------------------------------------------------------------------------
// ParaView scans every new array for its range, which takes longer than diffusing it. The core saw
// the range as it wrote the result, and where VTK looks here first, the scan is spared.
void Block::AnnounceRange() const
{
  const auto isUnknown = [](double end) { return !std::isfinite(end); };
  if (std::any_of(this->Range.begin(), this->Range.end(), isUnknown) || this->Image.flags)
  {
    return;
  }
  for (auto* key : { vtkAbstractArray::PER_COMPONENT(), vtkAbstractArray::PER_FINITE_COMPONENT() })
  {
    vtkNew<vtkInformationVector> components;
    components->SetNumberOfInformationObjects(this->Image.components);
    for (int component = 0; component < this->Image.components; component++)
    {
      components->GetInformationObject(component)->Set(
        vtkDataArray::COMPONENT_RANGE(), &this->Range[2 * static_cast<size_t>(component)], 2);
    }
    this->Result->GetInformation()->Set(key, components);
  }
}

//------------------------------------------------------------------------------
void Block::Deliver() const
{
  vtkDataSetAttributes* before = this->Input->GetAttributes(this->Scalars.Association);
  vtkDataSetAttributes* after = this->Output->GetAttributes(this->Scalars.Association);
  // An array with a name replaces its namesake; one without is known by its role alone.
  const int index = this->Result->GetName() ? after->AddArray(this->Result) : -1;
  for (int role = 0; role < vtkDataSetAttributes::NUM_ATTRIBUTES; role++)
  {
    if (before->GetAbstractAttribute(role) == this->Scalars.Array)
    {
      index < 0 ? after->SetAttribute(this->Result, role) : after->SetActiveAttribute(index, role);
    }
  }
  this->AnnounceRange();
}
}
