// Memory for results. The first write to fresh memory costs as much as the GPU's whole work, so the
// memory of a result that nobody holds any more serves the next one.
#ifndef vtkCudaDiffusionBuffers_h
#define vtkCudaDiffusionBuffers_h

#include <vtkDataArray.h>
#include <vtkSmartPointer.h>

#include <memory>

namespace vtkCudaDiffusion
{
class Buffers
{
public:
  Buffers();

  // Throws a Refusal if the host has no memory for it. The array may outlive this object.
  vtkSmartPointer<vtkDataArray> NewArray(int type, vtkIdType tuples, int components);

  struct Spare;

private:
  std::shared_ptr<Spare> Kept; // at most one buffer
};
}

#endif
