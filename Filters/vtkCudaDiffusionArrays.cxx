#include "vtkCudaDiffusionArrays.h"

#include "vtkCudaDiffusionHierarchy.h"

#include <vtkAlgorithm.h>
#include <vtkDataSet.h>
#include <vtkDataSetAttributes.h>
#include <vtkInformation.h>
#include <vtkMultiProcessController.h>
#include <vtkPointData.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <string>

namespace vtkCudaDiffusion
{
namespace
{
// A bit array is read as bytes.
int PlainType(int vtkType)
{
  return vtkType == VTK_BIT ? VTK_UNSIGNED_CHAR : vtkType;
}
}

//------------------------------------------------------------------------------
const char* ChosenName(vtkInformation* choice)
{
  const char* name = choice->Get(vtkDataObject::FIELD_NAME());
  return name ? name : "";
}

//------------------------------------------------------------------------------
bool ChoosesCells(vtkInformation* choice)
{
  return choice->Get(vtkDataObject::FIELD_ASSOCIATION()) == vtkDataObject::FIELD_ASSOCIATION_CELLS;
}

//------------------------------------------------------------------------------
Catalogue::Catalogue(vtkDataSet* image, vtkInformation* choice)
{
  const int attribute = choice->Has(vtkDataObject::FIELD_ATTRIBUTE_TYPE())
    ? choice->Get(vtkDataObject::FIELD_ATTRIBUTE_TYPE())
    : vtkDataSetAttributes::SCALARS;
  for (const int association : { vtkDataObject::POINT, vtkDataObject::CELL })
  {
    vtkDataSetAttributes* arrays = image->GetAttributes(association);
    for (int i = 0; i < arrays->GetNumberOfArrays(); i++)
    {
      vtkAbstractArray* array = this->Arrays.emplace_back(arrays->GetAbstractArray(i));
      const bool isNumeric = vtkDataArray::SafeDownCast(array);
      this->Entries.push_back(
        { array->GetName(), isNumeric ? nullptr : array->GetDataTypeAsString(),
          association == vtkDataObject::CELL, array == arrays->GetAbstractAttribute(attribute),
          isNumeric ? CoreType(array->GetDataType()) : cdiff_type{}, array->GetNumberOfComponents(),
          array->GetNumberOfTuples() });
    }
  }
}

//------------------------------------------------------------------------------
cdiff_block Catalogue::Describe() const
{
  cdiff_block block{};
  block.struct_size = sizeof block;
  block.entries = this->Entries.data();
  block.count = static_cast<int>(this->Entries.size());
  return block;
}

//------------------------------------------------------------------------------
vtkAbstractArray* FindScalars(vtkDataSet* image, vtkInformation* choice, const char* name)
{
  const Catalogue catalogue(image, choice);
  const cdiff_block block = catalogue.Describe();
  const int entry =
    cdiff_find_scalars(&block, name && *name ? name : ChosenName(choice), ChoosesCells(choice));
  return entry < 0 ? nullptr : catalogue.Arrays[entry];
}

//------------------------------------------------------------------------------
std::array<double, 2> TypicalRangeOf(vtkDataArray* array)
{
  if (!array || array->GetNumberOfComponents() > 1)
  {
    return {};
  }
  const vtkIdType count = array->GetNumberOfTuples();
  const vtkIdType prime = 1000003; // as a stride, it keeps in step with no row
  std::vector<double> picked;
  for (vtkIdType i = 0; i < std::min<vtkIdType>(count, 1 << 14); i++)
  {
    if (const double value = array->GetComponent(i * prime % count, 0); std::isfinite(value))
    {
      picked.push_back(value);
    }
  }
  std::sort(picked.begin(), picked.end());
  if (picked.empty())
  {
    return {};
  }
  const auto first = std::upper_bound(picked.begin(), picked.end(), picked.front());
  const auto last = std::lower_bound(first, picked.end(), picked.back());
  const auto tail = (last - first) / 500;
  return first == last ? std::array<double, 2>{} : std::array{ first[tail], last[-1 - tail] };
}

//------------------------------------------------------------------------------
bool ChoosesActiveScalars(vtkInformation* choice, vtkInformation* field, vtkAlgorithm* filter)
{
  const std::string chosen = ChosenName(choice);
  const std::string described = ChosenName(field);
  if (!chosen.empty() && !described.empty() && (chosen != described || !ChoosesCells(choice)))
  {
    return chosen == described;
  }
  const bool isPlain = chosen.empty() && !ChoosesCells(choice) &&
    choice->Get(vtkDataObject::FIELD_ATTRIBUTE_TYPE()) == vtkDataSetAttributes::SCALARS;
  vtkDataSet* image = AsImage(filter->GetInputDataObject(0, 0));
  if (isPlain || !image)
  {
    return !ChoosesCells(choice);
  }
  // With several ranks the input cannot be updated, since their pieces are not known yet.
  vtkMultiProcessController* world = vtkMultiProcessController::GetGlobalController();
  if (!FindScalars(image, choice) && !(world && world->GetNumberOfProcesses() > 1))
  {
    filter->GetInputAlgorithm()->UpdateWholeExtent();
  }
  vtkAbstractArray* found = FindScalars(image, choice);
  return found ? found == image->GetPointData()->GetScalars() : !ChoosesCells(choice);
}

//------------------------------------------------------------------------------
vtkSmartPointer<vtkDataArray> AsPlainArray(vtkDataArray* array)
{
  // GetVoidPointer would convert such an array in place.
  if (array->HasStandardMemoryLayout() && array->GetDataType() != VTK_BIT)
  {
    return array;
  }
  auto copy = vtk::TakeSmartPointer(vtkDataArray::CreateDataArray(PlainType(array->GetDataType())));
  // Left to itself, DeepCopy would log an error and throw if memory is short.
  const size_t bytes = static_cast<size_t>(array->GetNumberOfValues()) * copy->GetDataTypeSize();
  void* memory = std::malloc(bytes);
  if (!memory)
  {
    return nullptr;
  }
  copy->SetNumberOfComponents(array->GetNumberOfComponents());
  copy->SetVoidArray(memory, array->GetNumberOfValues(), 0);
  copy->DeepCopy(array);
  return copy;
}

//------------------------------------------------------------------------------
cdiff_type CoreType(int vtkType)
{
  const int type = PlainType(vtkType);
  if (type == VTK_FLOAT || type == VTK_DOUBLE)
  {
    return type == VTK_FLOAT ? CDIFF_FLOAT32 : CDIFF_FLOAT64;
  }
  const bool isSigned = vtkDataArray::GetDataTypeMin(type) < 0;
  switch (vtkDataArray::GetDataTypeSize(type))
  {
    case 1:
      return isSigned ? CDIFF_INT8 : CDIFF_UINT8;
    case 2:
      return isSigned ? CDIFF_INT16 : CDIFF_UINT16;
    case 4:
      return isSigned ? CDIFF_INT32 : CDIFF_UINT32;
    default:
      return isSigned ? CDIFF_INT64 : CDIFF_UINT64;
  }
}

//------------------------------------------------------------------------------
int ResultType(cdiff_type type, int inputType)
{
  if (type == CoreType(inputType))
  {
    return PlainType(inputType);
  }
  return type == CDIFF_UINT8 ? VTK_UNSIGNED_CHAR : type == CDIFF_FLOAT32 ? VTK_FLOAT : VTK_DOUBLE;
}
}
