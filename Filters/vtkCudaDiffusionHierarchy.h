// The images in an input, which may be composite, and their places in it.
#ifndef vtkCudaDiffusionHierarchy_h
#define vtkCudaDiffusionHierarchy_h

#include <vector>

class vtkDataObject;
class vtkImageData;

namespace vtkCudaDiffusion
{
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

}

#endif
