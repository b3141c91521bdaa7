// The head of XML/CudaDiffusion.xml says what a SliderEnd means.
#include "vtkSMCudaDiffusionClient.h"

#include <vtkBoundingBox.h>
#include <vtkNew.h>
#include <vtkPVDataInformation.h>
#include <vtkPVXMLElement.h>
#include <vtkSMDoubleRangeDomain.h>
#include <vtkSMDoubleVectorProperty.h>
#include <vtkSMPropertyIterator.h>
#include <vtkSMProxy.h>
#include <vtkSMUncheckedPropertyHelper.h>

#include <algorithm>
#include <cmath>

namespace vtkCudaDiffusion
{
namespace
{
// The side of a cube that is as large as the mean cell, since composite data has no one spacing.
double SpacingOf(vtkPVDataInformation* image)
{
  const vtkBoundingBox box(image->GetBounds());
  double size = 1 / static_cast<double>(image->GetNumberOfCells());
  int axes = 0;
  for (int axis = 0; axis < 3; axis++)
  {
    if (box.GetLength(axis) > 0)
    {
      size *= box.GetLength(axis);
      axes++;
    }
  }
  return std::pow(size, 1.0 / std::max(axes, 1));
}

vtkPVXMLElement* FindSliderEnd(vtkSMProxy* filter, vtkSMProperty* property)
{
  vtkPVXMLElement* hints = property->GetHints();
  for (unsigned i = 0; hints && i < hints->GetNumberOfNestedElements(); i++)
  {
    vtkPVXMLElement* hint = hints->GetNestedElement(i);
    std::array<int, 8> models{};
    const auto end = models.begin() + hint->GetVectorAttribute("models", 8, models.data());
    if (hint->GetName() == std::string("SliderEnd") &&
      (end == models.begin() ||
        std::count(models.begin(), end, vtkSMUncheckedPropertyHelper(filter, "Model").GetAsInt())))
    {
      return hint;
    }
  }
  return nullptr;
}

double NumberOf(vtkPVXMLElement* hint, const char* attribute)
{
  double number = 0;
  hint->GetScalarAttribute(attribute, &number);
  return number;
}

// Rounds to one digit, so that the slider's hundred positions are round numbers.
double ToOneDigit(double number)
{
  const double unit = std::pow(10, std::floor(std::log10(number)));
  return std::floor(number / unit + 0.5) * unit;
}
}

//------------------------------------------------------------------------------
void FitSliders(vtkSMProxy* filter)
{
  const auto range = ScalarsOf(filter).Values;
  if (!range)
  {
    return;
  }
  const bool usesSpacing = vtkSMUncheckedPropertyHelper(filter, "UseImageSpacing").GetAsInt();
  const double spacing = usesSpacing ? SpacingOf(InputOf(filter)) : 1;
  const auto each = vtk::TakeSmartPointer(filter->NewPropertyIterator());
  for (each->Begin(); !each->IsAtEnd(); each->Next())
  {
    vtkPVXMLElement* hint = FindSliderEnd(filter, each->GetProperty());
    if (!hint)
    {
      continue;
    }
    const double end = NumberOf(hint, "factor") * std::pow(spacing, NumberOf(hint, "spacing")) *
      std::pow(range->back() - range->front(), NumberOf(hint, "range"));
    if (std::isfinite(end) && end > 0)
    {
      vtkNew<vtkSMDoubleVectorProperty> ends; // a domain takes its range only from a property
      ends->SetElements2(0, ToOneDigit(end));
      each->GetProperty()->FindDomain<vtkSMDoubleRangeDomain>()->Update(ends);
    }
  }
}
}
