// Which images of an input, on all ranks, are the pieces of one.
#ifndef vtkCudaDiffusionGroups_h
#define vtkCudaDiffusionGroups_h

#include "vtkCudaDiffusionOutline.h"

namespace vtkCudaDiffusion
{
class Block;
class Team;

struct Member
{
  Block* Piece;
  Offset Shift; // from its own origin to the group's
};

struct Group
{
  std::vector<Member> Members; // of this rank
  bool IsShared = false; // every rank has this group; such groups come first, in the same order
};

// Collective. `places` has the place of each block.
std::vector<Group> FormGroups(
  std::vector<Block>& blocks, const std::vector<Place>& places, int placeCount, const Team& team);
}

#endif
