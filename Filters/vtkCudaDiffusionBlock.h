// One image on its way through the core: its arrays in, and its result out.
#ifndef vtkCudaDiffusionBlock_h
#define vtkCudaDiffusionBlock_h

#include "vtkCudaDiffusionArrays.h"
#include "vtkCudaDiffusionHierarchy.h"

#include <vector>

class vtkAlgorithm;
class vtkImageCudaDiffusion;

namespace vtkCudaDiffusion
{
class Block
{
public:
  // The leaf's output starts as a shallow copy of its input. Throws a Refusal if the arrays will
  // not do.
  Block(vtkImageCudaDiffusion* filter, const Leaf& leaf, FoundArray scalars,
    const cdiff_settings& settings, cdiff_context* context);

  vtkImageData* GetOutput() const { return this->Output; }
  const cdiff_report& GetReport() const { return this->Report; }
  void SetVersion(uint64_t version) { this->Image.version = version; }

  // For the core. It points into this block.
  cdiff_block Describe();

  // Changes whenever the values that the core would read may have.
  std::vector<uint64_t> Fingerprint(vtkAlgorithm* producer) const;

  // Puts the result into the output, once the core has written it.
  void Deliver() const;

private:
  bool IsOnCells() const;
  cdiff_array Show(vtkDataArray* array);
  void AnnounceRange() const;

  vtkImageData* Input;
  vtkImageData* Output;
  Place Where;
  FoundArray Scalars;
  std::vector<vtkDataArray*> Sources;               // all that the core reads
  std::vector<vtkSmartPointer<vtkDataArray>> Plain; // the same, as it reads them
  vtkSmartPointer<vtkDataArray> Result;
  std::vector<double> Range;
  cdiff_image Image{};
  cdiff_report Report{};
};
}

#endif
