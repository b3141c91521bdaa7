#include "vtkCudaDiffusionGroups.h"

#include "vtkCudaDiffusionBlock.h"
#include "vtkCudaDiffusionTeam.h"

#include <vtkCompositeDataIterator.h>
#include <vtkDataObjectTreeIterator.h>
#include <vtkDataSetAttributes.h>
#include <vtkFieldData.h>
#include <vtkImageData.h>
#include <vtkMatrix3x3.h>
#include <vtkPartitionedDataSet.h>
#include <vtkUnsignedCharArray.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>

namespace vtkCudaDiffusion
{
namespace
{
using Offset = std::array<int64_t, 3>;

// ---- Walking the input --------------------------------------------------------------------------

void AddLeaf(Hierarchy& hierarchy, vtkDataObject* input, vtkDataObject* output, Place where)
{
  output->ShallowCopy(input);
  if (auto* image = vtkImageData::SafeDownCast(input))
  {
    hierarchy.Leaves.push_back({ image, vtkImageData::SafeDownCast(output), where });
  }
}

// Visits empty nodes too, and in a tree the inner ones, so that all ranks count places alike.
vtkSmartPointer<vtkCompositeDataIterator> NewWalk(vtkCompositeDataSet* composite)
{
  auto walk = vtk::TakeSmartPointer(composite->NewIterator());
  walk->SkipEmptyNodesOff();
  // From VTK 9.6 on, AMR data has a tree's iterator too, which never ends on inner nodes.
  auto* tree = vtkDataObjectTreeIterator::SafeDownCast(walk);
  if (tree && !tree->IsA("vtkUniformGridAMRIterator"))
  {
    tree->VisitOnlyLeavesOff();
  }
  return walk;
}

// ---- Comparing images ---------------------------------------------------------------------------

// What the ranks tell each other of an image. It travels as doubles.
struct Outline
{
  double PlaceNumber, PlaceKind, IsOnCells;
  double Origin[3], Spacing[3], Direction[9];
  double Low[3], High[3]; // the extent, without ghost cells
};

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
        for (int a = 0; a < 3 && !(*flags & vtkDataSetAttributes::DUPLICATECELL); a++)
        {
          first[a] = std::min(first[a], at[a]);
          last[a] = std::max(last[a], at[a] + 1);
        }
      }
    }
  }
  for (int a = 0; a < 3; a++)
  {
    outline.Low[a] += first[a];
    outline.High[a] -= cells[a] - last[a];
  }
}

Outline MakeOutline(const Block& block, Place place)
{
  vtkImageData* image = block.GetInput();
  Outline outline{};
  outline.PlaceNumber = place.Number;
  outline.PlaceKind = place.Kind;
  outline.IsOnCells = block.IsOnCells();
  image->GetOrigin(outline.Origin);
  image->GetSpacing(outline.Spacing);
  std::copy_n(image->GetDirectionMatrix()->GetData(), 9, outline.Direction);
  for (size_t a = 0; a < 3; a++)
  {
    outline.Low[a] = image->GetExtent()[2 * a];
    outline.High[a] = image->GetExtent()[2 * a + 1];
  }
  if (place.Kind != Place::WHOLE_INPUT)
  {
    StripGhostCells(image, outline);
  }
  return outline;
}

// Where an image's origin lies on the grid of another, if they have the same grid.
std::optional<Offset> OffsetOnGrid(const Outline& image, const Outline& grid)
{
  const auto same = [](double a, double b) { return !(std::abs(a - b) > 1e-6 * std::abs(b)); };
  const auto close = [](double a, double b) { return !(std::abs(a - b) > 1e-6); };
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
  for (int a = 0; a < 3; a++)
  {
    const double samples = shift[a] == 0 ? 0 : shift[a] / grid.Spacing[a];
    if (!(std::abs(samples - std::round(samples)) < 1e-3 && std::abs(samples) < VTK_INT_MAX))
    {
      return std::nullopt;
    }
    offset[a] = std::llround(samples);
  }
  return offset;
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
  for (int a = 0; a < 3; a++)
  {
    double low = VTK_DOUBLE_MAX;
    double high = VTK_DOUBLE_MIN;
    for (size_t i = 0; i < images.size(); i++)
    {
      const auto offset = static_cast<double>(offsets[i][a]);
      boxes[i].Low[a] = images[i].Low[a] + offset;
      boxes[i].High[a] = std::max(images[i].High[a] + overhang, images[i].Low[a] + 1) + offset;
      volumes[i] *= boxes[i].High[a] - boxes[i].Low[a];
      low = std::min(low, boxes[i].Low[a]);
      high = std::max(high, boxes[i].High[a]);
    }
    whole *= high - low;
  }
  for (size_t i = 0; i < boxes.size(); i++)
  {
    whole -= volumes[i];
    for (size_t j = 0; j < i; j++)
    {
      const auto meet = [&](int a)
      { return boxes[i].Low[a] < boxes[j].High[a] && boxes[j].Low[a] < boxes[i].High[a]; };
      if (meet(0) && meet(1) && meet(2))
      {
        return false;
      }
    }
  }
  return whole == 0;
}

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

std::vector<Outline> GatherOutlines(const std::vector<Outline>& mine, const Team& team)
{
  constexpr size_t Doubles = sizeof(Outline) / sizeof(double);
  const auto* first = reinterpret_cast<const double*>(mine.data());
  const std::vector<double> values = team.Concatenate({ first, first + mine.size() * Doubles });
  std::vector<Outline> all(values.size() / Doubles);
  std::copy(values.begin(), values.end(), reinterpret_cast<double*>(all.data()));
  return all;
}
}

//------------------------------------------------------------------------------
Hierarchy CopyHierarchy(vtkDataObject* input, vtkDataObject* output)
{
  Hierarchy hierarchy;
  auto* from = vtkCompositeDataSet::SafeDownCast(input);
  auto* to = vtkCompositeDataSet::SafeDownCast(output);
  if (!from)
  {
    AddLeaf(hierarchy, input, output, { hierarchy.Places++, Place::WHOLE_INPUT });
    return hierarchy;
  }
  to->CopyStructure(from);
  to->GetFieldData()->ShallowCopy(from->GetFieldData());

  unsigned int partitionsLeft = 0;
  const auto enter = [&](vtkDataObject* node)
  {
    auto* partitioned = vtkPartitionedDataSet::SafeDownCast(node);
    partitionsLeft = partitioned ? partitioned->GetNumberOfPartitions() : 0;
    hierarchy.Places++;
  };
  enter(from);
  const auto walk = NewWalk(from);
  for (walk->InitTraversal(); !walk->IsDoneWithTraversal(); walk->GoToNextItem())
  {
    vtkDataObject* node = walk->GetCurrentDataObject();
    const Place::Kinds kind = partitionsLeft > 0 ? Place::PARTITION : Place::BLOCK;
    if (kind == Place::PARTITION)
    {
      partitionsLeft--;
    }
    else
    {
      enter(node);
    }
    if (node && !vtkCompositeDataSet::SafeDownCast(node))
    {
      const auto copy = vtk::TakeSmartPointer(node->NewInstance());
      AddLeaf(hierarchy, node, copy, { hierarchy.Places - 1, kind });
      to->SetDataSet(walk, copy);
    }
  }
  return hierarchy;
}

//------------------------------------------------------------------------------
std::vector<Group> FormGroups(
  std::vector<Block>& blocks, const std::vector<Place>& places, int placeCount, const Team& team)
{
  std::vector<Outline> mine;
  for (size_t i = 0; i < blocks.size(); i++)
  {
    mine.push_back(MakeOutline(blocks[i], places[i]));
  }
  std::map<double, std::vector<Outline>> byPlace;
  for (const Outline& outline : GatherOutlines(mine, team))
  {
    byPlace[outline.PlaceNumber].push_back(outline);
  }
  const int mostPlaces = team.Max(placeCount);
  const bool samePlaces = mostPlaces == -team.Max(-placeCount);

  std::vector<Group> shared;
  std::vector<Group> alone;
  size_t next = 0; // the blocks are in the order of their places
  for (const auto& [number, images] : byPlace)
  {
    // A lone block is not shared, so that the ranks work on theirs at the same time.
    const bool isWhole = images.front().PlaceKind == Place::WHOLE_INPUT;
    const bool isOne = isWhole && images.size() == 1;
    const bool joins = isOne || (images.size() > 1 && FormOneImage(images, samePlaces));
    if (joins)
    {
      shared.push_back({ {}, true });
    }
    for (; next < blocks.size() && mine[next].PlaceNumber == number; next++)
    {
      const Offset offset =
        joins ? OffsetOnGrid(mine[next], images.front()).value_or(Offset{}) : Offset{};
      (joins ? shared.back() : alone.emplace_back()).Members.push_back({ &blocks[next], offset });
    }
  }
  shared.insert(shared.end(), alone.begin(), alone.end());
  return shared;
}
}
