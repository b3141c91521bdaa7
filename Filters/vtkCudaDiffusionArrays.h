// Finding the arrays that the user chose, and showing them to the core.
#ifndef vtkCudaDiffusionArrays_h
#define vtkCudaDiffusionArrays_h

#include <cuda_diffusion.h>

#include <vtkDataArray.h>
#include <vtkSmartPointer.h>

#include <stdexcept>
#include <string>

class vtkAlgorithm;
class vtkImageData;
class vtkInformation;

namespace vtkCudaDiffusion
{
// What the user must put right. It never leaves the filter, which tells it as its one error.
class Refusal : public std::runtime_error
{
public:
  using std::runtime_error::runtime_error;
};

struct FoundArray
{
  vtkAbstractArray* Array = nullptr;
  int Association = 0; // vtkDataObject::POINT or CELL
};

// `choice` is what SetInputArrayToProcess stored. An empty name takes the active scalars, or else
// the only numeric array.
FoundArray FindScalars(vtkImageData* image, vtkInformation* choice);

std::string DescribeMissingScalars(vtkInformation* choice);

// A one-component array beside the scalars, or nullptr if none is chosen. `label` is for messages.
vtkDataArray* FindCompanion(
  vtkImageData* image, int association, vtkInformation* choice, const std::string& label);

// Whether the choice is the active scalars of the points, which the pipeline's information
// describes in `field`. Where names leave that open, it looks at the input, and may have to update
// it.
bool ChoosesActiveScalars(vtkInformation* choice, vtkInformation* field, vtkAlgorithm* filter);

// The array if it is numeric and has `samples` tuples.
vtkDataArray* RequireNumbers(vtkAbstractArray* array, vtkIdType samples);

// The array itself, or a copy if it does not lie in memory as a plain C array.
vtkSmartPointer<vtkDataArray> AsPlainArray(vtkDataArray* array);

cdiff_type CoreType(int vtkType);

// The VTK type of the result.
int ResultType(const cdiff_settings& settings, int inputType, int components);

// An array on memory that the context lends.
vtkSmartPointer<vtkDataArray> NewResult(
  cdiff_context* context, int type, vtkIdType tuples, int components);
}

#endif
