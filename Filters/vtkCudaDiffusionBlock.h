// One image on its way through the core: its arrays in, and its result out.
#ifndef vtkCudaDiffusionBlock_h
#define vtkCudaDiffusionBlock_h

#include "vtkCudaDiffusionArrays.h"
#include "vtkCudaDiffusionHierarchy.h"

#include <array>
#include <vector>

class vtkAlgorithm;

namespace vtkCudaDiffusion
{
class Block
{
public:
  // The leaf's output starts as a shallow copy of its input. Results come from the context's pool.
  Block(const Leaf& leaf, vtkInformation* choice, const char* resultName, cdiff_context* context);

  // The description for the core, which points into this object.
  cdiff_block Describe();

  // The collection's callbacks.
  const void* Read(int entry);
  void Create(int entry, size_t bytes, cdiff_image* image);
  void* Add(int entry, const char* name, cdiff_type type, int components);

  // Changes whenever the values that the core would read may have.
  std::vector<uint64_t> Fingerprint(vtkAlgorithm* producer) const;

  // Puts the results into the output, once the core has written them. Returns whether there are
  // any.
  bool Deliver() const;

  vtkDataSet* GetOutput() const { return this->Images.Output; }
  const cdiff_report& GetReport() const { return this->Report; }

private:
  int AssociationOf(int entry) const;
  void ReplaceScalars() const;
  void AnnounceRange() const;

  Leaf Images;
  Catalogue Given;
  std::array<std::vector<double>, 3> Coordinates; // of a rectilinear grid
  const char* ResultName;
  cdiff_context* Context;
  std::vector<vtkSmartPointer<vtkDataArray>> Plain; // as the core reads them
  int Scalars = -1;                                 // the entry that is diffused
  vtkSmartPointer<vtkDataArray> Result;
  std::vector<std::pair<int, vtkSmartPointer<vtkDataArray>>> Added; // each beside an entry
  std::vector<double> Range;
  cdiff_report Report{};
};
}

#endif
