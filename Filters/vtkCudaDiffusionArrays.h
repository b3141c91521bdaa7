// VTK's arrays as the core sees them.
#ifndef vtkCudaDiffusionArrays_h
#define vtkCudaDiffusionArrays_h

#include <cuda_diffusion.h>

#include <vtkDataArray.h>
#include <vtkSmartPointer.h>

#include <array>
#include <vector>

class vtkAlgorithm;
class vtkDataSet;
class vtkInformation;

namespace vtkCudaDiffusion
{
// A `choice` is what SetInputArrayToProcess stored.
const char* ChosenName(vtkInformation* choice);
bool ChoosesCells(vtkInformation* choice);

// An image's point and cell arrays, and an entry for each.
struct Catalogue
{
  Catalogue(vtkDataSet* image, vtkInformation* choice);

  // A block with these entries, and nothing else yet.
  cdiff_block Describe() const;

  std::vector<vtkAbstractArray*> Arrays;
  std::vector<cdiff_entry> Entries;
};

// The array that the core would filter, or else the one with that name. nullptr if there is none.
vtkAbstractArray* FindScalars(
  vtkDataSet* image, vtkInformation* choice, const char* name = nullptr);

// The range of a sample of the values but for 0.2% at each end, or else 0 and 0. The least and the
// greatest value do not count, since they are often padding.
std::array<double, 2> TypicalRangeOf(vtkDataArray* array);

// Whether the choice is the active scalars of the points, which the pipeline's information
// describes in `field`. Where names leave that open, it looks at the input, and may have to update
// it.
bool ChoosesActiveScalars(vtkInformation* choice, vtkInformation* field, vtkAlgorithm* filter);

// The array itself, or a copy if it does not lie in memory as a plain C array. nullptr if memory is
// short.
vtkSmartPointer<vtkDataArray> AsPlainArray(vtkDataArray* array);

cdiff_type CoreType(int vtkType);

// The VTK type of a result.
int ResultType(cdiff_type type, int inputType);
}

#endif
