// The images in an input, which may be composite, and their places in it.
#ifndef vtkCudaDiffusionHierarchy_h
#define vtkCudaDiffusionHierarchy_h

#include <cuda_diffusion.h>

#include <vector>

class vtkDataObject;
class vtkDataSet;

namespace vtkCudaDiffusion
{
// The data if it is an image, of even spacing or on a rectilinear grid, and otherwise nullptr.
vtkDataSet* AsImage(vtkDataObject* data);

struct Leaf
{
  vtkDataSet* Input;
  vtkDataSet* Output;
  cdiff_role Role; // this and the next two are as in cdiff_block
  int Place;
  int Partition;
};

struct Hierarchy
{
  std::vector<Leaf> Leaves;
  int Places = 1; // the root has the first
};

// Makes the output a shallow copy of the input with leaves of its own, and lists the images.
Hierarchy CopyHierarchy(vtkDataObject* input, vtkDataObject* output);
}

#endif
