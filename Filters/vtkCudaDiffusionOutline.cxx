#include "vtkCudaDiffusionOutline.h"

#include <vtkDataSetAttributes.h>
#include <vtkImageData.h>
#include <vtkMatrix3x3.h>
#include <vtkUnsignedCharArray.h>

#include <algorithm>
#include <cmath>

namespace vtkCudaDiffusion
{
namespace
{
void StripGhostCells(vtkImageData* image, Outline& outline)
{
  vtkUnsignedCharArray* ghosts = image->GetCellGhostArray();
  if (!ghosts || ghosts->GetNumberOfValues() != image->GetNumberOfCells())
  {
    return;
  }
  int cells[3];
  image->GetCellDims(cells);
  std::array<int, 3> first{ cells[0], cells[1], cells[2] };
  std::array<int, 3> last{};
  const unsigned char* flags = ghosts->GetPointer(0);
  for (std::array<int, 3> at{}; at[2] < cells[2]; at[2]++)
  {
    for (at[1] = 0; at[1] < cells[1]; at[1]++)
    {
      for (at[0] = 0; at[0] < cells[0]; at[0]++, flags++)
      {
        for (int axis = 0; axis < 3 && !(*flags & vtkDataSetAttributes::DUPLICATECELL); axis++)
        {
          first[axis] = std::min(first[axis], at[axis]);
          last[axis] = std::max(last[axis], at[axis] + 1);
        }
      }
    }
  }
  for (int axis = 0; axis < 3; axis++)
  {
    outline.Low[axis] += first[axis];
    outline.High[axis] -= cells[axis] - last[axis];
  }
}

// Whether the images' cells (`overhang` 0) or points (1) fill their bounding box, each once.
bool Tile(const std::vector<Outline>& images, const std::vector<Offset>& offsets, int overhang)
{
  struct Box
  {
    double Low[3], High[3];
  };
  std::vector<Box> boxes(images.size());
  std::vector<double> volumes(images.size(), 1);
  double whole = 1;
  for (int axis = 0; axis < 3; axis++)
  {
    double low = VTK_DOUBLE_MAX;
    double high = VTK_DOUBLE_MIN;
    for (size_t i = 0; i < images.size(); i++)
    {
      const auto offset = static_cast<double>(offsets[i][axis]);
      boxes[i].Low[axis] = images[i].Low[axis] + offset;
      boxes[i].High[axis] =
        std::max(images[i].High[axis] + overhang, images[i].Low[axis] + 1) + offset;
      volumes[i] *= boxes[i].High[axis] - boxes[i].Low[axis];
      low = std::min(low, boxes[i].Low[axis]);
      high = std::max(high, boxes[i].High[axis]);
    }
    whole *= high - low;
  }
  for (size_t i = 0; i < boxes.size(); i++)
  {
    whole -= volumes[i];
    for (size_t j = 0; j < i; j++)
    {
      const auto meet = [&](int axis) {
        return boxes[i].Low[axis] < boxes[j].High[axis] && boxes[j].Low[axis] < boxes[i].High[axis];
      };
      if (meet(0) && meet(1) && meet(2))
      {
        return false;
      }
    }
  }
  return whole == 0;
}
}

//------------------------------------------------------------------------------
Outline MakeOutline(vtkImageData* image, bool isOnCells, Place place)
{
  Outline outline{};
  outline.PlaceNumber = place.Number;
  outline.PlaceKind = place.Kind;
  outline.IsOnCells = isOnCells;
  image->GetOrigin(outline.Origin);
  image->GetSpacing(outline.Spacing);
  std::copy_n(image->GetDirectionMatrix()->GetData(), 9, outline.Direction);
  for (size_t axis = 0; axis < 3; axis++)
  {
    outline.Low[axis] = image->GetExtent()[2 * axis];
    outline.High[axis] = image->GetExtent()[2 * axis + 1];
  }
  if (place.Kind != Place::WHOLE_INPUT)
  {
    StripGhostCells(image, outline);
  }
  return outline;
}

//------------------------------------------------------------------------------
std::optional<Offset> OffsetOnGrid(const Outline& image, const Outline& grid)
{
  // Files keep a spacing or a direction to about 7 digits, and an origin to as few as 6.
  constexpr double Rounding = 1e-6;
  constexpr double OffGrid = 1e-3; // samples
  const auto same = [](double x, double y) { return !(std::abs(x - y) > Rounding * std::abs(y)); };
  const auto close = [](double x, double y) { return !(std::abs(x - y) > Rounding); };
  if (image.IsOnCells != grid.IsOnCells ||
    !std::equal(image.Spacing, image.Spacing + 3, grid.Spacing, same) ||
    !std::equal(image.Direction, image.Direction + 9, grid.Direction, close))
  {
    return std::nullopt;
  }
  double inverse[9];
  double shift[3];
  vtkMatrix3x3::Invert(grid.Direction, inverse);
  std::transform(image.Origin, image.Origin + 3, grid.Origin, shift, std::minus<>());
  vtkMatrix3x3::MultiplyPoint(inverse, shift, shift);
  Offset offset{};
  for (int axis = 0; axis < 3; axis++)
  {
    const double samples = shift[axis] == 0 ? 0 : shift[axis] / grid.Spacing[axis];
    if (!(std::abs(samples - std::round(samples)) < OffGrid && std::abs(samples) < VTK_INT_MAX))
    {
      return std::nullopt;
    }
    offset[axis] = std::llround(samples);
  }
  return offset;
}

//------------------------------------------------------------------------------
bool FormOneImage(const std::vector<Outline>& images, bool ranksHaveSamePlaces)
{
  const Outline& first = images.front();
  std::vector<Offset> offsets;
  for (const Outline& image : images)
  {
    const std::optional<Offset> offset = OffsetOnGrid(image, first);
    // A block is split among ranks only as a source splits it: with one origin, and one hierarchy.
    if (!offset ||
      (first.PlaceKind == Place::BLOCK && (*offset != Offset{} || !ranksHaveSamePlaces)))
    {
      return false;
    }
    offsets.push_back(*offset);
  }
  return first.PlaceKind == Place::WHOLE_INPUT || Tile(images, offsets, 0) ||
    (first.IsOnCells == 0 && Tile(images, offsets, 1));
}

}
