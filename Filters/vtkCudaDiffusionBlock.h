// One image on its way through the core: its arrays in, and its result out.
#ifndef vtkCudaDiffusionBlock_h
#define vtkCudaDiffusionBlock_h

#include "vtkCudaDiffusionArrays.h"

#include <array>
#include <vector>

class vtkAlgorithm;
class vtkImageCudaDiffusion;

namespace vtkCudaDiffusion
{
class Buffers;

class Block
{
public:
  // `output` starts as a shallow copy of `input`. Throws a Refusal if the arrays will not do.
  Block(vtkImageCudaDiffusion* filter, vtkImageData* input, vtkImageData* output,
    FoundArray scalars, Buffers& buffers);

  vtkImageData* GetInput() const { return this->Input; }
  vtkImageData* GetOutput() const { return this->Output; }
  bool IsOnCells() const;

  // For the core, with the extent moved by an offset in samples.
  cdiff_image Describe(const std::array<int64_t, 3>& offset);

  // Changes whenever the values that the core would read may have.
  std::vector<uint64_t> Fingerprint(vtkAlgorithm* producer) const;

  // Puts the result into the output, once the core has written it.
  void Deliver() const;

private:
  cdiff_array Show(vtkDataArray* array);
  void AnnounceRange() const;

  vtkImageData* Input;
  vtkImageData* Output;
  FoundArray Scalars;
  std::vector<vtkDataArray*> Sources;               // all that the core reads
  std::vector<vtkSmartPointer<vtkDataArray>> Plain; // the same, as it reads them
  vtkSmartPointer<vtkDataArray> Result;
  std::vector<double> Range;
  cdiff_image Image{};
};
}

#endif
