/**
 * @class   vtkImageCudaAlgorithm
 * @brief   What the filters that run on the CudaDiffusion core share.
 *
 * Such a filter works on one point or cell array, on a CUDA GPU or the CPU. Geometry and the other
 * arrays pass through. The output's field data carries `DiffusionDevice`, and either
 * `DiffusionTime` and `DiffusionSteps`, or `SolverIterations` and `Residual`.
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
 * A subclass adds its properties, and lists them in VisitSettings().
 *
 * @sa vtkImageCudaDenoise vtkImageCudaDiffusion vtkImageCudaFillHoles vtkImageCudaSteadyState
 * vtkImageCudaTortuosity
 */
#ifndef vtkImageCudaAlgorithm_h
#define vtkImageCudaAlgorithm_h

#include "vtkCudaDiffusionFiltersModule.h" // for the export macro
#include "vtkImageAlgorithm.h"

#include <memory> // for std::unique_ptr
#include <string> // for std::string
#include <vector> // for std::vector

class vtkMultiProcessController;
namespace vtkCudaDiffusion
{
class Failure;
class Runner;
class SettingVisitor;
}

class VTKCUDADIFFUSIONFILTERS_EXPORT vtkImageCudaAlgorithm : public vtkImageAlgorithm
{
public:
  vtkAbstractTypeMacro(vtkImageCudaAlgorithm, vtkImageAlgorithm);
  void PrintSelf(ostream& os, vtkIndent indent) override;

  enum InputArrays
  {
    SCALARS_ARRAY,
    MASK_ARRAY,
    DIFFUSIVITY_ARRAY,
    HELD_ARRAY,
    SOURCE_ARRAY,
    CAPACITY_ARRAY,
    HOLE_ARRAY
  };
  enum OutputTypes
  {
    OUTPUT_AUTOMATIC,
    OUTPUT_FLOAT,
    OUTPUT_DOUBLE,
    OUTPUT_SAME_AS_INPUT
  };
  enum Backends
  {
    BACKEND_AUTOMATIC,
    BACKEND_CUDA,
    BACKEND_CPU
  };

  /**
   * Chooses one of InputArrays by name. An empty name, or ParaView's "None", takes the active
   * scalars for SCALARS_ARRAY, and no array for the others.
   */
  void SetInputArrayToProcess(
    int idx, int port, int connection, int fieldAssociation, const char* name) override;
  using Superclass::SetInputArrayToProcess;

  ///@{
  /**
   * Up to 8 values that make a sample a wall, in the scalars and in any array of coefficients. Each
   * is compared as the array's type stores it. The default is none.
   */
  void SetNoDataValues(const std::vector<double>& values);
  const std::vector<double>& GetNoDataValues() const { return this->NoDataValues; }
  void AddNoDataValue(double value);
  void ClearNoDataValues() { this->SetNoDataValues({}); }
  ///@}

  ///@{
  /**
   * Off takes every spacing as 1. The default is on.
   */
  vtkSetMacro(UseImageSpacing, bool);
  vtkGetMacro(UseImageSpacing, bool);
  vtkBooleanMacro(UseImageSpacing, bool);
  ///@}

  ///@{
  /**
   * If empty, which is the default, the result takes the input array's name and place. Otherwise it
   * is added beside it.
   */
  vtkSetStringMacro(ResultArrayName);
  vtkGetStringMacro(ResultArrayName);
  ///@}

  ///@{
  /**
   * One of OutputTypes. The default, OUTPUT_AUTOMATIC, is float for float and for integers of up to
   * 16 bits, and double for the rest; 8-bit colour stays as it is.
   */
  vtkSetMacro(OutputType, int);
  vtkGetMacro(OutputType, int);
  ///@}

  ///@{
  /**
   * One of Backends. The default, BACKEND_AUTOMATIC, takes the faster one: the CPU for a tiny
   * job, with no usable GPU, or after the GPU fails.
   */
  vtkSetMacro(Backend, int);
  vtkGetMacro(Backend, int);
  ///@}

  ///@{
  /**
   * The GPU's index. The default, -1, spreads the ranks of a node over its GPUs, and passes over
   * one that is full or busy.
   */
  vtkSetMacro(Device, int);
  vtkGetMacro(Device, int);
  ///@}

  ///@{
  /**
   * MiB of working memory. The default, 0, is what is free, less a margin.
   */
  vtkSetMacro(MemoryLimit, int);
  vtkGetMacro(MemoryLimit, int);
  ///@}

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
   * Lists the properties that are settings of the core, under its names for them. An override calls
   * this one too. The run, PrintSelf() and Modified() all read this list.
   */
  virtual void VisitSettings(const vtkCudaDiffusion::SettingVisitor& visit) const;

  /**
   * Whether the output is a time series, with a frame for each iteration.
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

  std::vector<double> NoDataValues;
  bool UseImageSpacing = true;
  char* ResultArrayName = nullptr;
  int OutputType = OUTPUT_AUTOMATIC;
  int Backend = BACKEND_AUTOMATIC;
  int Device = -1;
  int MemoryLimit = 0;
  vtkMultiProcessController* Controller = nullptr;
  std::string Report;

  std::unique_ptr<vtkCudaDiffusion::Runner> Runner;
  std::unique_ptr<vtkCudaDiffusion::Failure> Failure;
};

#endif
