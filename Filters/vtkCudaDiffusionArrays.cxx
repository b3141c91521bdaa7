#include "vtkCudaDiffusionArrays.h"

#include <vtkAlgorithm.h>
#include <vtkDataSetAttributes.h>
#include <vtkImageData.h>
#include <vtkInformation.h>
#include <vtkMultiProcessController.h>
#include <vtkPointData.h>

#include <cstdlib>
#include <vector>

namespace vtkCudaDiffusion
{
namespace
{
std::string ChosenName(vtkInformation* choice)
{
  const char* name = choice->Get(vtkDataObject::FIELD_NAME());
  return name ? name : "";
}

bool ChoosesCells(vtkInformation* choice)
{
  return choice->Get(vtkDataObject::FIELD_ASSOCIATION()) == vtkDataObject::FIELD_ASSOCIATION_CELLS;
}

int Other(int association)
{
  return association == vtkDataObject::POINT ? vtkDataObject::CELL : vtkDataObject::POINT;
}

std::string Quoted(vtkAbstractArray* array)
{
  return array->GetName() ? '"' + std::string(array->GetName()) + '"' : "with no name";
}

// Apart from those that only say which samples count.
std::vector<FoundArray> NumericArrays(vtkImageData* image)
{
  std::vector<FoundArray> found;
  for (const int association : { vtkDataObject::POINT, vtkDataObject::CELL })
  {
    vtkDataSetAttributes* arrays = image->GetAttributes(association);
    for (int i = 0; i < arrays->GetNumberOfArrays(); i++)
    {
      vtkDataArray* array = arrays->GetArray(i);
      if (array && array->GetName() && array != arrays->GetArray("vtkValidPointMask") &&
        array != arrays->GetArray(vtkDataSetAttributes::GhostArrayName()))
      {
        found.push_back({ array, association });
      }
    }
  }
  return found;
}

// A bit array is read as bytes.
int PlainType(int vtkType)
{
  return vtkType == VTK_BIT ? VTK_UNSIGNED_CHAR : vtkType;
}
}

//------------------------------------------------------------------------------
FoundArray FindScalars(vtkImageData* image, vtkInformation* choice)
{
  const std::string name = ChosenName(choice);
  const int attribute = choice->Has(vtkDataObject::FIELD_ATTRIBUTE_TYPE())
    ? choice->Get(vtkDataObject::FIELD_ATTRIBUTE_TYPE())
    : vtkDataSetAttributes::SCALARS;
  const int first = ChoosesCells(choice) ? vtkDataObject::CELL : vtkDataObject::POINT;
  for (const int association : { first, Other(first) })
  {
    vtkDataSetAttributes* arrays = image->GetAttributes(association);
    if (vtkAbstractArray* array = name.empty() ? arrays->GetAbstractAttribute(attribute)
                                               : arrays->GetAbstractArray(name.c_str()))
    {
      return { array, association };
    }
  }
  const std::vector<FoundArray> candidates = NumericArrays(image);
  return name.empty() && candidates.size() == 1 ? candidates.front() : FoundArray();
}

//------------------------------------------------------------------------------
std::string DescribeMissingScalars(vtkInformation* choice)
{
  const std::string name = ChosenName(choice);
  return (name.empty() ? "The input has no active scalars."
                       : "The input has no point or cell array named \"" + name + "\".") +
    " Set Scalars to one of its arrays.";
}

//------------------------------------------------------------------------------
vtkDataArray* FindCompanion(
  vtkImageData* image, int association, vtkInformation* choice, const std::string& label)
{
  const std::string name = ChosenName(choice);
  if (name.empty())
  {
    return nullptr;
  }
  const std::string subject = "The " + label + " \"" + name + "\"";
  vtkAbstractArray* array = image->GetAttributes(association)->GetAbstractArray(name.c_str());
  if (!array && image->GetAttributes(Other(association))->HasArray(name.c_str()))
  {
    throw Refusal(subject +
      (association == vtkDataObject::POINT
          ? " is on the cells, and Scalars on the points. Convert it with Cell Data to Point Data."
          : " is on the points, and Scalars on the cells. Convert it with Point Data to Cell "
            "Data."));
  }
  if (!array)
  {
    throw Refusal(subject + " is not in the input. Choose another, or None.");
  }
  if (array->GetNumberOfComponents() != 1)
  {
    throw Refusal(subject + " has " + std::to_string(array->GetNumberOfComponents()) +
      " components, and must have one. Make one with Extract Component or Calculator.");
  }
  return RequireNumbers(array, image->GetNumberOfElements(association));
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
  auto* image = vtkImageData::SafeDownCast(filter->GetInputDataObject(0, 0));
  if (isPlain || !image)
  {
    return !ChoosesCells(choice);
  }
  // Among ranks, which piece to ask for is not known yet.
  vtkMultiProcessController* world = vtkMultiProcessController::GetGlobalController();
  if (!FindScalars(image, choice).Array && !(world && world->GetNumberOfProcesses() > 1))
  {
    filter->GetInputAlgorithm()->UpdateWholeExtent();
  }
  vtkAbstractArray* found = FindScalars(image, choice).Array;
  return found ? found == image->GetPointData()->GetScalars() : !ChoosesCells(choice);
}

//------------------------------------------------------------------------------
vtkDataArray* RequireNumbers(vtkAbstractArray* array, vtkIdType samples)
{
  vtkDataArray* numbers = vtkDataArray::SafeDownCast(array);
  if (!numbers)
  {
    throw Refusal("The array " + Quoted(array) + " holds " + array->GetDataTypeAsString() +
      " values. Choose a numeric array.");
  }
  if (numbers->GetNumberOfTuples() != samples)
  {
    throw Refusal("The array " + Quoted(array) + " has " +
      std::to_string(numbers->GetNumberOfTuples()) + " tuples, and the image has " +
      std::to_string(samples) + " samples. Check the source's extent.");
  }
  return numbers;
}

//------------------------------------------------------------------------------
vtkSmartPointer<vtkDataArray> AsPlainArray(vtkDataArray* array)
{
  // GetVoidPointer would convert such an array in place.
  if (!array || (array->HasStandardMemoryLayout() && array->GetDataType() != VTK_BIT))
  {
    return array;
  }
  auto copy = vtk::TakeSmartPointer(vtkDataArray::CreateDataArray(PlainType(array->GetDataType())));
  // Left to itself, DeepCopy would log an error and throw if memory is short.
  const size_t bytes = static_cast<size_t>(array->GetNumberOfValues()) * copy->GetDataTypeSize();
  void* memory = std::malloc(bytes);
  if (!memory)
  {
    throw Refusal("The host has no memory left for a plain copy of the array " + Quoted(array) +
      ", of " + std::to_string(bytes >> 20) + " MiB. Free some.");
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
int ResultType(const cdiff_settings& settings, int inputType, int components)
{
  const cdiff_type type = cdiff_result_type(&settings, CoreType(inputType), components);
  if (type == CoreType(inputType))
  {
    return PlainType(inputType);
  }
  return type == CDIFF_FLOAT32 ? VTK_FLOAT : VTK_DOUBLE;
}

//------------------------------------------------------------------------------
vtkSmartPointer<vtkDataArray> NewResult(
  cdiff_context* context, int type, vtkIdType tuples, int components)
{
  auto array = vtk::TakeSmartPointer(vtkDataArray::CreateDataArray(type));
  const size_t bytes = static_cast<size_t>(tuples) * components * array->GetDataTypeSize();
  void* memory = cdiff_take_result(context, bytes);
  if (!memory)
  {
    throw Refusal("The host has no memory left for a result of " + std::to_string(bytes >> 20) +
      " MiB. Free some, or choose a smaller Output Type.");
  }
  array->SetNumberOfComponents(components);
  array->SetVoidArray(
    memory, tuples * components, 0, vtkAbstractArray::VTK_DATA_ARRAY_USER_DEFINED);
  array->SetArrayFreeFunction(cdiff_give_back);
  return array;
}
}
