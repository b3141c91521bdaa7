// Which images of an input, on all ranks, are the pieces of one.
#ifndef vtkCudaDiffusionGroups_h
#define vtkCudaDiffusionGroups_h

#include <array>
#include <cstdint>
#include <vector>

class vtkDataObject;
class vtkImageData;

namespace vtkCudaDiffusion
{
class Block;
class Team;

// Only images in the same place of the input's hierarchy can be pieces of one.
struct Place
{
  enum Kinds
  {
    WHOLE_INPUT,
    PARTITION, // a partitioned data set is one place
    BLOCK
  };
  int Number;
  Kinds Kind;
};

struct Leaf
{
  vtkImageData* Input;
  vtkImageData* Output;
  Place Where;
};

struct Hierarchy
{
  std::vector<Leaf> Leaves;
  int Places = 0;
};

// Makes the output a shallow copy of the input with leaves of its own, and lists the images.
Hierarchy CopyHierarchy(vtkDataObject* input, vtkDataObject* output);

struct Member
{
  Block* Piece;
  std::array<int64_t, 3> Offset; // in samples, from its own origin to the group's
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
