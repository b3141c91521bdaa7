#include "vtkSMCudaDiffusionClient.h"

#include <vtkDataObject.h>
#include <vtkDataSetAttributes.h>
#include <vtkPVArrayInformation.h>
#include <vtkPVDataInformation.h>
#include <vtkPVDataSetAttributesInformation.h>
#include <vtkSMSourceProxy.h>
#include <vtkSMUncheckedPropertyHelper.h>

namespace vtkCudaDiffusion
{
//------------------------------------------------------------------------------
vtkPVDataInformation* InputOf(vtkSMProxy* filter)
{
  if (!filter->GetProperty("Input"))
  {
    return vtkSMSourceProxy::SafeDownCast(filter)->GetDataInformation();
  }
  const vtkSMPropertyHelper input(filter, "Input");
  auto* source =
    vtkSMSourceProxy::SafeDownCast(input.GetNumberOfElements() ? input.GetAsProxy() : nullptr);
  return source ? source->GetDataInformation(input.GetOutputPort()) : nullptr;
}

//------------------------------------------------------------------------------
// A script need not name the array, or say where it lies.
Scalars ScalarsOf(vtkSMProxy* filter)
{
  ArrayName chosen;
  if (filter->GetProperty("Input"))
  {
    const vtkSMUncheckedPropertyHelper choice(filter, "Scalars");
    const char* text = choice.GetInputArrayNameToProcess();
    chosen = { choice.GetInputArrayAssociation(), text ? text : "" };
  }
  vtkPVDataInformation* input = InputOf(filter);
  for (const int association : { chosen.first, +vtkDataObject::POINT, +vtkDataObject::CELL })
  {
    auto* arrays = input ? input->GetAttributeInformation(association) : nullptr;
    if (!arrays)
    {
      continue;
    }
    vtkPVArrayInformation* array = chosen.second.empty() || chosen.second == "None"
      ? arrays->GetAttributeInformation(vtkDataSetAttributes::SCALARS)
      : arrays->GetArrayInformation(chosen.second.c_str());
    if (array)
    {
      Range values{};
      array->GetComponentFiniteRange(array->GetNumberOfComponents() == 1 ? 0 : -1, values.data());
      return { { association, array->GetName() }, values, array };
    }
  }
  return { chosen, std::nullopt };
}
}
