#include "vtkCudaDiffusionGroups.h"

#include "vtkCudaDiffusionBlock.h"
#include "vtkCudaDiffusionTeam.h"

#include <algorithm>
#include <map>

namespace vtkCudaDiffusion
{
namespace
{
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
std::vector<Group> FormGroups(
  std::vector<Block>& blocks, const std::vector<Place>& places, int placeCount, const Team& team)
{
  std::vector<Outline> mine;
  for (size_t i = 0; i < blocks.size(); i++)
  {
    mine.push_back(MakeOutline(blocks[i].GetInput(), blocks[i].IsOnCells(), places[i]));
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
      const Offset shift =
        joins ? OffsetOnGrid(mine[next], images.front()).value_or(Offset{}) : Offset{};
      (joins ? shared.back() : alone.emplace_back()).Members.push_back({ &blocks[next], shift });
    }
  }
  shared.insert(shared.end(), alone.begin(), alone.end());
  return shared;
}
}
