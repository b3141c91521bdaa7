// This sets properties where ParaView has methods, such as SetScalarColoring(). A Python trace
// would record those ahead of the step that led to them.
#include "vtkSMCudaDiffusionClient.h"

#include <vtkCommand.h>
#include <vtkNew.h>
#include <vtkPVDataInformation.h>
#include <vtkPVDataRepresentation.h>
#include <vtkSMDomain.h>
#include <vtkSMPVRepresentationProxy.h>
#include <vtkSMProperty.h>
#include <vtkSMPropertyHelper.h>
#include <vtkSMProxy.h>
#include <vtkSMScalarBarWidgetRepresentationProxy.h>
#include <vtkSMTransferFunctionManager.h>
#include <vtkSMTransferFunctionProxy.h>

#include <set>

namespace vtkCudaDiffusion
{
namespace
{
std::string TextOf(vtkSMProxy* proxy, const char* property)
{
  const char* text =
    proxy->GetProperty(property) ? vtkSMPropertyHelper(proxy, property).GetAsString() : nullptr;
  return text ? text : "";
}

ArrayName ColorArrayOf(vtkSMProxy* representation)
{
  const vtkSMPropertyHelper choice(representation, "ColorArrayName");
  const char* name = choice.GetInputArrayNameToProcess();
  return { choice.GetInputArrayAssociation(), name ? name : "" };
}

// ParaView lists a consumer once for each of its properties, and may list one that is gone.
std::set<vtkSMProxy*> ConsumersOf(vtkSMProxy* proxy)
{
  std::set<vtkSMProxy*> consumers;
  for (unsigned i = 0; i < proxy->GetNumberOfConsumers(); i++)
  {
    consumers.insert(proxy->GetConsumerProxy(i));
  }
  consumers.erase(nullptr);
  return consumers;
}

bool ColorsDataOf(vtkSMProxy* filter, vtkSMProxy* representation)
{
  return representation->IsA("vtkSMPVRepresentationProxy") &&
    representation->GetProperty("ColorArrayName") &&
    vtkSMPropertyHelper(representation, "Input").GetAsProxy() == filter;
}

// The result does not exist yet. A concentration has a new map's range, of 0 to 1.
std::optional<Range> RangeOfResult(vtkSMProxy* filter)
{
  return filter->GetProperty("Axis") ? std::nullopt : ScalarsOf(filter).Values;
}

// A colour map that is new, or to be refitted, gets the range.
void ColorBy(vtkSMProxy* representation, const ArrayName& array, std::optional<Range> range,
  bool refits = false)
{
  const char* name = array.second.c_str();
  vtkSMPropertyHelper(representation, "ColorArrayName").SetInputArrayToProcess(array.first, name);
  vtkSMSessionProxyManager* session = representation->GetSessionProxyManager();
  vtkNew<vtkSMTransferFunctionManager> maps;
  for (const auto& [property, map] :
    { std::pair("LookupTable", maps->GetColorTransferFunction(name, session)),
      std::pair("ScalarOpacityFunction", maps->GetOpacityTransferFunction(name, session)) })
  {
    vtkSMPropertyHelper(representation, property, /*quiet=*/true).Set(map);
    if (range && (refits || vtkSMPropertyHelper(map, "ScalarRangeInitialized").GetAsInt() == 0))
    {
      vtkSMTransferFunctionProxy::RescaleTransferFunction(map, range->data());
    }
  }
  representation->UpdateVTKObjects();
}

void ReplaceLegend(vtkSMProxy* representation, vtkSMProxy* earlierMap, vtkPVArrayInformation* array)
{
  vtkNew<vtkSMTransferFunctionManager> maps;
  vtkSMProxy* newMap = vtkSMPropertyHelper(representation, "LookupTable").GetAsProxy();
  for (vtkSMProxy* view : ConsumersOf(representation))
  {
    if (view->IsA("vtkSMViewProxy") &&
      vtkSMTransferFunctionProxy::IsScalarBarVisible(earlierMap, view))
    {
      maps->HideScalarBarIfNotNeeded(earlierMap, view);
      vtkSMPVRepresentationProxy::SafeDownCast(representation)->SetScalarBarVisibility(view, true);
      vtkSMScalarBarWidgetRepresentationProxy::UpdateComponentTitle(
        maps->GetScalarBarRepresentation(newMap, view), array);
    }
  }
}

// It listens to a representation's domain before the GUI does.
struct MuteWhileEmpty : vtkCommand
{
  static MuteWhileEmpty* New() { return new MuteWhileEmpty; }

  void Execute(vtkObject* domain, unsigned long, void*) override
  {
    vtkPVDataInformation* shown =
      InputOf(vtkSMDomain::SafeDownCast(domain)->GetProperty()->GetParent());
    this->SetAbortFlag(shown && shown->GetNumberOfPoints() == 0);
  }
};
}

//------------------------------------------------------------------------------
ArrayName ResultOf(vtkSMProxy* filter)
{
  const auto [association, scalars] = ScalarsOf(filter).Name;
  if (const std::string axis = TextOf(filter, "Axis"); !axis.empty())
  {
    return { association, axis == "All" ? "ConcentrationX" : "Concentration" };
  }
  const std::string name = TextOf(filter, "ResultArrayName");
  return { association, name.empty() ? scalars : name };
}

//------------------------------------------------------------------------------
// It goes by the input, since the first Apply may fail and leave no output.
void ShowResult(vtkSMProxy* filter, vtkSMProxy* representation)
{
  vtkPVDataInformation* input = InputOf(filter);
  if (!input || !ColorsDataOf(filter, representation))
  {
    return;
  }
  if (TextOf(representation, "Representation") == "Outline")
  {
    const bool slices = representation->GetProperty("Slice") && !input->IsCompositeDataSet();
    vtkSMPropertyHelper(representation, "Representation").Set(slices ? "Slice" : "Surface");
    if (slices)
    {
      const int* extent = input->GetExtent();
      vtkSMPropertyHelper(representation, "Slice").Set((extent[5] - extent[4]) / 2);
    }
  }
  ColorBy(representation, ResultOf(filter), std::nullopt);
}

//------------------------------------------------------------------------------
// A failure leaves no output, and so a range of one slice, to which the slider would move.
void KeepSlice(vtkSMProxy* filter, vtkSMProxy* representation)
{
  vtkSMProperty* slice = representation->GetProperty("Slice");
  vtkSMDomain* slices = slice ? slice->FindDomain("vtkSMDimensionsDomain") : nullptr;
  if (slices && ColorsDataOf(filter, representation))
  {
    slices->AddObserver(vtkCommand::DomainModifiedEvent, vtkNew<MuteWhileEmpty>(), /*priority=*/1);
  }
}

//------------------------------------------------------------------------------
void FollowResult(vtkSMProxy* filter, const ArrayName& earlier)
{
  for (vtkSMProxy* consumer : ConsumersOf(filter))
  {
    if (ColorsDataOf(filter, consumer) && ColorArrayOf(consumer) == earlier)
    {
      vtkSMProxy* earlierMap = vtkSMPropertyHelper(consumer, "LookupTable").GetAsProxy();
      ColorBy(consumer, ResultOf(filter), RangeOfResult(filter));
      ReplaceLegend(consumer, earlierMap, ScalarsOf(filter).Array);
    }
  }
}

//------------------------------------------------------------------------------
void RefitColors(vtkSMProxy* filter)
{
  const std::optional<Range> range = RangeOfResult(filter);
  for (vtkSMProxy* consumer : ConsumersOf(filter))
  {
    if (!range || !ColorsDataOf(filter, consumer) || ColorArrayOf(consumer) != ResultOf(filter))
    {
      continue;
    }
    vtkSMProxy* map = vtkSMPropertyHelper(consumer, "LookupTable").GetAsProxy();
    if (map &&
      vtkSMPropertyHelper(map, "AutomaticRescaleRangeMode").GetAsInt() !=
        vtkSMTransferFunctionManager::NEVER)
    {
      ColorBy(consumer, ResultOf(filter), range, /*refits=*/true);
    }
  }
}

//------------------------------------------------------------------------------
// A view takes the proxies above a representation for up to date only once that has run, which a
// failure prevents. Until then they pass no change on, so no later Apply would reach the view.
// NOLINTNEXTLINE(misc-no-recursion): as deep as the pipeline, which has no cycles
void ReleaseViews(vtkSMProxy* filter)
{
  for (vtkSMProxy* consumer : ConsumersOf(filter))
  {
    auto* shown = vtkPVDataRepresentation::SafeDownCast(consumer->GetClientSideObject());
    if (shown && shown->GetVisibility())
    {
      shown->InvokeEvent(vtkCommand::UpdateDataEvent);
    }
    else if (!shown && consumer->IsA("vtkSMSourceProxy"))
    {
      ReleaseViews(consumer);
    }
  }
}
}
