// The head of XML/CudaDiffusion.xml says what a ColorMap means.
#include "vtkSMCudaDiffusionClient.h"

#include <vtkNew.h>
#include <vtkPVArrayInformation.h>
#include <vtkPVDataInformation.h>
#include <vtkPVXMLElement.h>
#include <vtkSMParaViewPipelineController.h>
#include <vtkSMPropertyHelper.h>
#include <vtkSMProxy.h>
#include <vtkSMSessionProxyManager.h>
#include <vtkSMTransferFunctionManager.h>
#include <vtkSMTransferFunctionProxy.h>

#include <cmath>
#include <iterator>
#include <sstream>

namespace vtkCudaDiffusion
{
namespace
{
using Points = std::vector<double>; // each is a value, red, green and blue

bool HasColors(vtkSMProxy* map, const Points& points)
{
  const Points own = vtkSMPropertyHelper(map, "RGBPoints").GetDoubleArray();
  bool same = own.size() == points.size();
  for (size_t i = 0; same && i < own.size(); i++)
  {
    same = i % 4 == 0 || std::abs(own[i] - points[i]) < 1e-6;
  }
  return same;
}

Points DefaultPoints(vtkSMSessionProxyManager* session)
{
  const auto map = vtk::TakeSmartPointer(session->NewProxy("lookup_tables", "PVLookupTable"));
  vtkNew<vtkSMParaViewPipelineController>()->PreInitializeProxy(map);
  return vtkSMPropertyHelper(map, "RGBPoints").GetDoubleArray();
}

Points PointsOf(vtkPVXMLElement* hint)
{
  std::istringstream text(hint->GetAttribute("points"));
  text.imbue(std::locale::classic());
  return { std::istream_iterator<double>(text), std::istream_iterator<double>() };
}

void SetPoints(vtkSMProxy* map, const Points& points, const char* space)
{
  vtkSMPropertyHelper(map, "RGBPoints").Set(points.data(), points.size());
  vtkSMPropertyHelper(map, "ColorSpace").Set(space);
  vtkSMPropertyHelper(map, "ScalarRangeInitialized").Set(0);
  map->UpdateVTKObjects();
}

// Results that keep the labels' name share their map, whose stripes suit no other values.
void DropLabelColors(vtkSMProxy* map)
{
  vtkSMSessionProxyManager* session = map->GetSessionProxyManager();
  vtkPVXMLElement* hints = session->GetProxyHints("filters", "CudaSmoothLabels");
  if (HasColors(map, PointsOf(hints->FindNestedElementByName("ColorMap"))))
  {
    SetPoints(map, DefaultPoints(session), "Diverging");
  }
}

bool TakeColors(vtkSMProxy* map, vtkPVXMLElement* hint)
{
  vtkSMPropertyHelper mode(map, "AutomaticRescaleRangeMode");
  const bool isLocked = mode.GetAsInt() == vtkSMTransferFunctionManager::NEVER &&
    vtkSMPropertyHelper(map, "ScalarRangeInitialized").GetAsInt();
  if (hint->GetAttribute("replaces_grey") && HasColors(map, { 0, 0, 0, 0, 1, 1, 1, 1 }))
  {
    mode.Set(vtkSMTransferFunctionManager::GROW_ON_APPLY);
  }
  else if (isLocked || !HasColors(map, DefaultPoints(map->GetSessionProxyManager())))
  {
    return false;
  }
  SetPoints(map, PointsOf(hint), "RGB");
  return true;
}

void Rescale(vtkSMProxy* representation, Range range, bool onlyIfNew)
{
  for (const char* property : { "LookupTable", "ScalarOpacityFunction" })
  {
    vtkSMProxy* map = vtkSMPropertyHelper(representation, property, /*quiet=*/true).GetAsProxy();
    if (map && !(onlyIfNew && vtkSMPropertyHelper(map, "ScalarRangeInitialized").GetAsInt()))
    {
      vtkSMTransferFunctionProxy::RescaleTransferFunction(map, range.data());
    }
  }
}
}

//------------------------------------------------------------------------------
bool ColorBy(vtkSMProxy* filter, vtkSMProxy* representation, const ArrayName& array,
  std::optional<Range> range, bool refits)
{
  const char* name = array.second.c_str();
  vtkSMPropertyHelper(representation, "ColorArrayName").SetInputArrayToProcess(array.first, name);
  vtkSMSessionProxyManager* session = representation->GetSessionProxyManager();
  vtkNew<vtkSMTransferFunctionManager> maps;
  vtkSMProxy* map = maps->GetColorTransferFunction(name, session);
  vtkSMPropertyHelper(representation, "LookupTable").Set(map);
  vtkSMPropertyHelper(representation, "ScalarOpacityFunction", /*quiet=*/true)
    .Set(maps->GetOpacityTransferFunction(name, session));
  vtkPVXMLElement* hint = filter->GetHints()->FindNestedElementByName("ColorMap");
  if (!hint || !hint->GetAttribute("replaces_grey"))
  {
    DropLabelColors(map);
  }
  const bool tookColors = hint && TakeColors(map, hint);
  if (range)
  {
    Rescale(representation, *range, /*onlyIfNew=*/!refits);
  }
  representation->UpdateVTKObjects();
  return tookColors;
}

//------------------------------------------------------------------------------
// The map is locked, or else each Apply would widen it again.
void LeaveOutOutliers(vtkSMProxy* filter, vtkSMProxy* representation)
{
  vtkSMProperty* typical = filter->GetProperty("TypicalRange");
  const auto [association, name] = ResultOf(filter).Array;
  vtkPVArrayInformation* array =
    InputOf(representation)->GetArrayInformation(name.c_str(), association);
  if (!typical || !array)
  {
    return;
  }
  filter->UpdatePropertyInformation(typical);
  Range range{};
  vtkSMPropertyHelper(typical).Get(range.data(), 2);
  const double* whole = array->GetComponentFiniteRange(0);
  if (range[0] < range[1] && 2 * (range[1] - range[0]) < whole[1] - whole[0])
  {
    Rescale(representation, range, /*onlyIfNew=*/false);
    vtkSMProxy* map = vtkSMPropertyHelper(representation, "LookupTable").GetAsProxy();
    vtkSMPropertyHelper(map, "AutomaticRescaleRangeMode").Set(vtkSMTransferFunctionManager::NEVER);
  }
}
}
