// Where an image lies, and whether several lie so as to be the pieces of one.
#ifndef vtkCudaDiffusionOutline_h
#define vtkCudaDiffusionOutline_h

#include "vtkCudaDiffusionHierarchy.h"

#include <array>
#include <cstdint>
#include <optional>

namespace vtkCudaDiffusion
{
using Offset = std::array<int64_t, 3>; // in samples

// What the ranks tell each other of an image. It travels as doubles.
struct Outline
{
  double PlaceNumber, PlaceKind, IsOnCells;
  double Origin[3], Spacing[3], Direction[9];
  double Low[3], High[3]; // the extent, without ghost cells
};

Outline MakeOutline(vtkImageData* image, bool isOnCells, Place place);

// Where an image's origin lies on the grid of another, if they have the same grid.
std::optional<Offset> OffsetOnGrid(const Outline& image, const Outline& grid);

// For the images of one place.
bool FormOneImage(const std::vector<Outline>& images, bool ranksHaveSamePlaces);
}

#endif
