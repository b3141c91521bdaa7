// This sets properties where ParaView has methods, such as SetScalarColoring(). A Python trace
// would record those ahead of the step that led to them.
#include "vtkSMCudaDiffusionClient.h"

#include <vtkAlgorithm.h>
#include <vtkCommand.h>
#include <vtkImageData.h>
#include <vtkMatrix3x3.h>
#include <vtkNew.h>
#include <vtkPVArrayInformation.h>
#include <vtkPVDataInformation.h>
#include <vtkPVDataRepresentation.h>
#include <vtkPVXMLElement.h>
#include <vtkSMDomain.h>
#include <vtkSMPVRepresentationProxy.h>
#include <vtkSMParaViewPipelineControllerWithRendering.h>
#include <vtkSMProperty.h>
#include <vtkSMPropertyHelper.h>
#include <vtkSMProxy.h>
#include <vtkSMScalarBarWidgetRepresentationProxy.h>
#include <vtkSMSessionProxyManager.h>
#include <vtkSMSourceProxy.h>
#include <vtkSMTransferFunctionManager.h>
#include <vtkSMTransferFunctionProxy.h>
#include <vtkSMViewProxy.h>

#include <cmath>
#include <set>

namespace vtkCudaDiffusion
{
namespace
{
constexpr const char* Compared = "CudaDiffusion.Compared"; // on a result that is hidden for that

std::string TextOf(vtkSMProxy* proxy, const char* property)
{
  const char* text =
    proxy->GetProperty(property) ? vtkSMPropertyHelper(proxy, property).GetAsString() : nullptr;
  return text ? text : "";
}

// The head of XML/CudaDiffusion.xml describes this hint.
vtkPVXMLElement* ShownArrayOf(vtkSMProxy* filter)
{
  return filter->GetHints()->FindNestedElementByName("ShownArray");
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

std::vector<vtkSMViewProxy*> ViewsOf(vtkSMProxy* representation)
{
  std::vector<vtkSMViewProxy*> views;
  for (vtkSMProxy* consumer : ConsumersOf(representation))
  {
    if (auto* view = vtkSMViewProxy::SafeDownCast(consumer))
    {
      views.push_back(view);
    }
  }
  return views;
}

bool IsVisible(vtkSMProxy* representation)
{
  return representation && vtkSMPropertyHelper(representation, "Visibility").GetAsInt();
}

void SetVisible(vtkSMProxy* representation, bool isVisible)
{
  vtkSMPropertyHelper(representation, "Visibility").Set(isVisible);
  representation->UpdateVTKObjects();
}

void CopyLook(vtkSMProxy* from, vtkSMProxy* to)
{
  for (const char* name : { "Representation", "SliceMode", "Slice", "MapScalars", "ColorArrayName",
         "LookupTable", "ScalarOpacityFunction" })
  {
    if (from->GetProperty(name) && to->GetProperty(name))
    {
      to->GetProperty(name)->Copy(from->GetProperty(name));
    }
  }
}

// A transient often starts from one value, so its colours must widen from frame to frame.
void GrowWithTime(vtkSMProxy* filter, vtkSMProxy* representation)
{
  vtkSMProxy* map = vtkSMPropertyHelper(representation, "LookupTable").GetAsProxy();
  vtkSMPropertyHelper mode(map, "AutomaticRescaleRangeMode");
  if (filter->GetProperty("Frames") &&
    mode.GetAsInt() == vtkSMTransferFunctionManager::GROW_ON_APPLY)
  {
    mode.Set(vtkSMTransferFunctionManager::GROW_ON_APPLY_AND_TIMESTEP);
  }
}

void ReplaceLegend(vtkSMProxy* representation, vtkSMProxy* earlierMap, vtkPVArrayInformation* array)
{
  vtkNew<vtkSMTransferFunctionManager> maps;
  vtkSMProxy* newMap = vtkSMPropertyHelper(representation, "LookupTable").GetAsProxy();
  for (vtkSMProxy* view : ViewsOf(representation))
  {
    if (vtkSMTransferFunctionProxy::IsScalarBarVisible(earlierMap, view))
    {
      maps->HideScalarBarIfNotNeeded(earlierMap, view);
      vtkSMPVRepresentationProxy::SafeDownCast(representation)->SetScalarBarVisibility(view, true);
      vtkSMScalarBarWidgetRepresentationProxy::UpdateComponentTitle(
        maps->GetScalarBarRepresentation(newMap, view), array);
    }
  }
}

// The image's axis that is nearest to the world's z, along which a new view looks. The client knows
// the direction only of an image in its own process.
int AxisFacingTheCamera(vtkSMProxy* filter)
{
  auto* own = vtkAlgorithm::SafeDownCast(filter->GetClientSideObject());
  auto* image = vtkImageData::SafeDownCast(!own ? nullptr
      : own->GetNumberOfInputPorts() > 0        ? own->GetInputDataObject(0, 0)
                                                : own->GetOutputDataObject(0));
  int nearest = 2;
  for (int axis = 0; image && image->GetDataDimension() == 3 && axis < 2; axis++)
  {
    const double* alongZ = image->GetDirectionMatrix()->GetData() + 6;
    nearest = std::abs(alongZ[axis]) > std::abs(alongZ[nearest]) ? axis : nearest;
  }
  return nearest;
}

// A failure leaves no output, and so a range of one slice, to which the slider would move. This
// listens to that domain before the GUI does.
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
Result ResultOf(vtkSMProxy* filter)
{
  const Scalars scalars = ScalarsOf(filter);
  const auto& [association, given] = scalars.Name;
  std::string name = TextOf(filter, "ResultArrayName");
  if (vtkPVXMLElement* shown = ShownArrayOf(filter))
  {
    name = shown->GetAttributeOrEmpty(TextOf(filter, shown->GetAttribute("property")).c_str());
  }
  return { { association, name.empty() ? given : name }, scalars.Values ? given : "" };
}

//------------------------------------------------------------------------------
// The slice is chosen from the input, since the first Apply may fail and leave no output.
void ShowResult(vtkSMProxy* filter, vtkSMProxy* representation)
{
  if (!ColorsDataOf(filter, representation))
  {
    return;
  }
  vtkSMProperty* slice = representation->GetProperty("Slice");
  if (vtkSMDomain* planes = slice ? slice->FindDomain("vtkSMDimensionsDomain") : nullptr)
  {
    planes->AddObserver(vtkCommand::DomainModifiedEvent, vtkNew<MuteWhileEmpty>(), /*priority=*/1);
  }
  vtkPVDataInformation* input = InputOf(filter);
  if (!input || filter->GetSessionProxyManager()->GetInLoadXMLState())
  {
    return;
  }
  if (TextOf(representation, "Representation") == "Outline")
  {
    const bool slices =
      slice && !input->IsCompositeDataSet() && input->DataSetTypeIsA("vtkImageData");
    vtkSMPropertyHelper(representation, "Representation").Set(slices ? "Slice" : "Surface");
    if (slices)
    {
      const size_t axis = AxisFacingTheCamera(filter);
      const int* ends = input->GetExtent() + 2 * axis;
      vtkSMPropertyHelper(representation, "SliceMode")
        .Set(std::array{ "YZ Plane", "XZ Plane", "XY Plane" }[axis]);
      vtkSMPropertyHelper(slice).Set((ends[1] - ends[0]) / 2);
    }
  }
  vtkPVArrayInformation* scalars = ScalarsOf(filter).Array;
  if (filter->GetProperty("TypicalRange") && scalars &&
    scalars->GetDataType() == VTK_UNSIGNED_CHAR && scalars->GetNumberOfComponents() > 2 &&
    scalars->GetNumberOfComponents() < 5)
  {
    vtkSMPropertyHelper(representation, "MapScalars").Set(0); // a photograph
  }
  if (ColorBy(filter, representation, ResultOf(filter).Array, std::nullopt))
  {
    LeaveOutOutliers(filter, representation);
  }
  GrowWithTime(filter, representation);
}

//------------------------------------------------------------------------------
void FollowResult(vtkSMProxy* filter, const Result& earlier)
{
  const Result result = ResultOf(filter);
  const Scalars scalars = ScalarsOf(filter);
  // The result does not exist yet, so its range is taken to be that of Scalars, or else 0 to 1, as
  // a new colour map has it.
  const auto range = ShownArrayOf(filter) ? std::nullopt : scalars.Values;
  const bool hasNewRange = range && !earlier.Scalars.empty() && earlier.Scalars != result.Scalars;
  for (vtkSMProxy* consumer : ConsumersOf(filter))
  {
    if (!ColorsDataOf(filter, consumer))
    {
      continue;
    }
    const vtkSMPropertyHelper map(consumer, "LookupTable");
    if (earlier.Array != result.Array && ColorArrayOf(consumer) == earlier.Array)
    {
      vtkSMProxy* earlierMap = map.GetAsProxy();
      ColorBy(filter, consumer, result.Array, range);
      GrowWithTime(filter, consumer);
      ReplaceLegend(consumer, earlierMap, scalars.Array);
    }
    if (hasNewRange && ColorArrayOf(consumer) == result.Array && map.GetAsProxy() &&
      vtkSMPropertyHelper(map.GetAsProxy(), "AutomaticRescaleRangeMode").GetAsInt() !=
        vtkSMTransferFunctionManager::NEVER)
    {
      ColorBy(filter, consumer, result.Array, range, /*refits=*/true);
    }
  }
}

//------------------------------------------------------------------------------
void CompareWithInput(vtkSMProxy* filter, bool onlyEnds)
{
  const vtkSMPropertyHelper input(filter, "Input");
  auto* source = vtkSMSourceProxy::SafeDownCast(input.GetAsProxy());
  const int port = static_cast<int>(input.GetOutputPort());
  for (vtkSMProxy* after : ConsumersOf(filter))
  {
    for (vtkSMViewProxy* view :
      ColorsDataOf(filter, after) ? ViewsOf(after) : std::vector<vtkSMViewProxy*>())
    {
      if (onlyEnds && (IsVisible(after) || !after->HasAnnotation(Compared)))
      {
        continue;
      }
      after->RemoveAnnotation(Compared);
      if (IsVisible(after))
      {
        after->SetAnnotation(Compared, "1");
        vtkSMProxy* before =
          vtkNew<vtkSMParaViewPipelineControllerWithRendering>()->Show(source, port, view);
        CopyLook(after, before);
        if (ColorArrayOf(after) == ResultOf(filter).Array)
        {
          const auto [association, name] = ScalarsOf(filter).Name;
          vtkSMPropertyHelper(before, "ColorArrayName")
            .SetInputArrayToProcess(association, name.c_str());
        }
        before->UpdateVTKObjects();
        SetVisible(after, false);
      }
      else if (vtkSMProxy* before = view->FindRepresentation(source, port); IsVisible(before))
      {
        SetVisible(before, false);
        SetVisible(after, true);
      }
      if (!onlyEnds)
      {
        view->StillRender();
      }
    }
  }
}

//------------------------------------------------------------------------------
// ParaView marks a representation's inputs as up to date only after it has run, which a failure
// prevents. Until then they pass on no changes, so no later Apply would reach the view.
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
