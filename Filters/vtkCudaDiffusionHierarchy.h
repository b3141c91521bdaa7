// The images in an input, which may be composite, and their places in it.
#ifndef vtkCudaDiffusionHierarchy_h
#define vtkCudaDiffusionHierarchy_h

#include <cuda_diffusion.h>

#include <vector>

class vtkDataObject;
class vtkImageData;

namespace vtkCudaDiffusion
{
// As in cdiff_block.
struct Place
{
  cdiff_role Role;
  int Number;
  int Partition;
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
