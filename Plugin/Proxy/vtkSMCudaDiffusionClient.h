// What a filter's proxy does for the user. Python/cudadiffusion/plugin/ does the same for the
// Python plugin, which cannot have a proxy class.
#ifndef vtkSMCudaDiffusionClient_h
#define vtkSMCudaDiffusionClient_h

#include <array>
#include <optional>
#include <string>
#include <utility>

class vtkAlgorithm;
class vtkPVArrayInformation;
class vtkPVDataInformation;
class vtkSMProxy;

namespace vtkCudaDiffusion
{
// ---- The input, as the panel stands ----

using ArrayName = std::pair<int, std::string>; // with its association
using Range = std::array<double, 2>;

struct Scalars
{
  ArrayName Name;
  std::optional<Range> Values; // finite ones, or magnitudes; none before the input has run
  vtkPVArrayInformation* Array = nullptr;
};

// The reader has no input, so these describe its output.
vtkPVDataInformation* InputOf(vtkSMProxy* filter); // or nullptr
Scalars ScalarsOf(vtkSMProxy* filter);

// ---- The views ----

struct Result
{
  ArrayName Array;     // that the filter writes
  std::string Scalars; // that it is made from; empty while the input has not run
};

Result ResultOf(vtkSMProxy* filter);

// Has a new representation show the result, where ParaView would show an outline or another array,
// and keep its slice through a failure of the filter.
void ShowResult(vtkSMProxy* filter, vtkSMProxy* representation);

// Whatever was coloured by the earlier result is coloured by the present one. After a change of
// Scalars its colours span those, unless the user has locked them.
void FollowResult(vtkSMProxy* filter, const Result& earlier);

// In each view that shows the result, shows the input instead, and the other way round. Before an
// Apply it only ends a comparison, and renders nothing.
void CompareWithInput(vtkSMProxy* filter, bool onlyEnds = false);

// Lets the views update again after a filter in this process has failed.
void ReleaseViews(vtkSMProxy* filter);

// ---- The colours ----

// Colours by the array, with the filter's ColorMap unless the user chose other colours. The map is
// rescaled to the range if it is new, or if `refits` is set. Returns whether it got the ColorMap.
bool ColorBy(vtkSMProxy* filter, vtkSMProxy* representation, const ArrayName& array,
  std::optional<Range> range, bool refits = false);

// Narrows the map to the filter's TypicalRange, if outliers would take up most of it.
void LeaveOutOutliers(vtkSMProxy* filter, vtkSMProxy* representation);

// ---- The panel and the progress bar ----

// Sets the ranges of the properties that have a SliderEnd among their hints.
void FitSliders(vtkSMProxy* filter);

// Aborts the filter if the user holds Ctrl+Alt+Shift. Call it at each report of progress.
void OfferToCancel(vtkAlgorithm* filter);
}

#endif
