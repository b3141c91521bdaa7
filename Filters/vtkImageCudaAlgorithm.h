/**
 * @class   vtkImageCudaAlgorithm
 * @brief   What the filters that run on the CudaDiffusion core share.
 *
 * Such a filter works on one point or cell array of a vtkImageData or a vtkRectilinearGrid, on a
 * CUDA GPU or the CPU. The output has the input's type, so take a grid from GetOutputDataObject().
 * Geometry and the other arrays pass through, and the field data gains the figures of the report.
 *
 * SetInputArrayToProcess() chooses the array (index 0; the active scalars by default) and a mask
 * (index 1). A subclass says which other InputArrays it takes.
 *
 * When the pipeline asks for as many pieces as the controller has ranks, the ranks' pieces are one
 * image, and all ranks must update together. The partitions of a partitioned data set are too if
 * they tile one grid. Other blocks of a composite input are independent.
 *
 * Setters do not clamp. A bad value gives one error at the update, an error code, and an empty
 * output, and no filter downstream runs. docs/properties.md describes each property in full.
 *
 * Its superclass and its subclasses hold the properties, and are generated from Schema/.
 */
#ifndef vtkImageCudaAlgorithm_h
#define vtkImageCudaAlgorithm_h

#include "vtkImageCudaAlgorithmBase.h"

#include <array>  // for std::array
#include <memory> // for std::unique_ptr
#include <string> // for std::string

class vtkMultiProcessController;
namespace vtkCudaDiffusion
{
class Failure;
class Runner;
}

class VTKCUDADIFFUSIONFILTERS_EXPORT vtkImageCudaAlgorithm : public vtkImageCudaAlgorithmBase
{
public:
  vtkAbstractTypeMacro(vtkImageCudaAlgorithm, vtkImageCudaAlgorithmBase);
  void PrintSelf(ostream& os, vtkIndent indent) override;

  /**
   * Chooses one of InputArrays by name. An empty name, or ParaView's "None", takes the active
   * scalars for SCALARS_ARRAY, and no array for the others.
   */
  void SetInputArrayToProcess(
    int idx, int port, int connection, int fieldAssociation, const char* name) override;
  using Superclass::SetInputArrayToProcess;

  ///@{
  /**
   * The ranks that share a distributed image. The default, nullptr, takes the global controller.
   */
  virtual void SetController(vtkMultiProcessController*);
  vtkGetObjectMacro(Controller, vtkMultiProcessController);
  ///@}

  /**
   * What the last update ran, or why it failed.
   */
  const char* GetReport() const { return this->Report.c_str(); }

  /**
   * The range of the result without its outliers, for a colour map. It is 0 and 0 for several
   * components, blocks or pieces.
   */
  double* GetTypicalRange() VTK_SIZEHINT(2);

  /**
   * Call it, here or on the input, after writing into an input array: the filter may otherwise keep
   * the old values on the GPU.
   */
  void Modified() override;

  void SetExecutive(vtkExecutive* executive) override;
  vtkTypeBool ProcessRequest(
    vtkInformation*, vtkInformationVector**, vtkInformationVector*) override;

protected:
  vtkImageCudaAlgorithm();
  ~vtkImageCudaAlgorithm() override;

  /**
   * Whether the output is a time series.
   */
  virtual bool IsAnimated() const { return false; }

  int FillInputPortInformation(int port, vtkInformation* info) override;
  int FillOutputPortInformation(int port, vtkInformation* info) override;
  int RequestInformation(vtkInformation*, vtkInformationVector**, vtkInformationVector*) override;
  int RequestUpdateExtent(vtkInformation*, vtkInformationVector**, vtkInformationVector*) override;
  int RequestData(vtkInformation*, vtkInformationVector**, vtkInformationVector*) override;

private:
  vtkImageCudaAlgorithm(const vtkImageCudaAlgorithm&) = delete;
  void operator=(const vtkImageCudaAlgorithm&) = delete;

  friend class vtkCudaDiffusion::Runner;

  void ForgetAbort();
  vtkMultiProcessController* GetSharingController(vtkInformation* outInfo) const;

  vtkMultiProcessController* Controller = nullptr;
  std::string Report;
  std::array<double, 2> TypicalRange{};

  std::unique_ptr<vtkCudaDiffusion::Runner> Runner;
  std::unique_ptr<vtkCudaDiffusion::Failure> Failure;
};

#endif
