/**
 * @class   vtkImageCudaDiffusion
 * @brief   Diffuses an image or a volume, on a CUDA GPU or the CPU.
 *
 * The filter takes explicit steps of the heat equation, or of a model that keeps edges, on one
 * point or cell array. Geometry and the other arrays pass through. The output's field data carries
 * `DiffusionTime`, `DiffusionSteps` and `DiffusionDevice`.
 *
 * SetInputArrayToProcess() chooses the array (index 0; the active scalars by default), a mask
 * (index 1) and an array that multiplies the diffusivity (index 2).
 *
 * When the pipeline asks for as many pieces as the controller has ranks, the ranks' pieces diffuse
 * as one image, and all ranks must update together. The partitions of a partitioned data set do
 * too if they tile one grid. Other blocks of a composite input diffuse independently.
 *
 * Setters do not clamp. A bad value gives one error at the update, an error code, and an empty
 * output, and no filter downstream runs. docs/properties.md describes each property in full.
 */
#ifndef vtkImageCudaDiffusion_h
#define vtkImageCudaDiffusion_h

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
}

class VTKCUDADIFFUSIONFILTERS_EXPORT vtkImageCudaDiffusion : public vtkImageAlgorithm
{
public:
  static vtkImageCudaDiffusion* New();
  vtkTypeMacro(vtkImageCudaDiffusion, vtkImageAlgorithm);
  void PrintSelf(ostream& os, vtkIndent indent) override;

  enum InputArrays
  {
    SCALARS_ARRAY,
    MASK_ARRAY,
    DIFFUSIVITY_ARRAY
  };
  enum Models
  {
    LINEAR,
    PERONA_MALIK,
    ITK_GRADIENT,
    ITK_CURVATURE
  };
  enum EdgeFunctions
  {
    RATIONAL,
    EXPONENTIAL,
    TUKEY,
    HUBER
  };
  enum Boundaries
  {
    INSULATED,
    FIXED,
    PERIODIC
  };
  enum Methods
  {
    METHOD_AUTOMATIC,
    METHOD_STEPS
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
  enum Transfers
  {
    PINNED,
    UNIFIED,
    PAGEABLE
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
   * One of Models. The default is LINEAR.
   */
  vtkSetMacro(Model, int);
  vtkGetMacro(Model, int);
  ///@}

  ///@{
  /**
   * From 0 to 10,000,000. The default is 10.
   */
  vtkSetMacro(Iterations, int);
  vtkGetMacro(Iterations, int);
  ///@}

  ///@{
  /**
   * D, at least 0. The default is 1.
   */
  vtkSetMacro(Diffusivity, double);
  vtkGetMacro(Diffusivity, double);
  ///@}

  ///@{
  /**
   * dt. One past the stability limit is split into sub-steps. The default, 0, takes half the limit
   * for D = 1.
   */
  vtkSetMacro(TimeStep, double);
  vtkGetMacro(TimeStep, double);
  ///@}

  ///@{
  /**
   * Threads in a CUDA block, up to 1024, rounded up to whole warps. The default, 0, is automatic.
   */
  vtkSetMacro(BlockSize, int);
  vtkGetMacro(BlockSize, int);
  ///@}

  ///@{
  /**
   * LINEAR only: above 0, sets dt so that the blur has this standard deviation, in world
   * units. The default is 0.
   */
  vtkSetMacro(GaussianWidth, double);
  vtkGetMacro(GaussianWidth, double);
  ///@}

  ///@{
  /**
   * PERONA_MALIK only: one of EdgeFunctions. The default is RATIONAL.
   */
  vtkSetMacro(EdgeFunction, int);
  vtkGetMacro(EdgeFunction, int);
  ///@}

  ///@{
  /**
   * PERONA_MALIK only: the slope that counts as an edge. The default, 0, takes it from each
   * component of the input.
   */
  vtkSetMacro(Contrast, double);
  vtkGetMacro(Contrast, double);
  ///@}

  ///@{
  /**
   * The ITK models only: ITK's parameter of this name, above 0. The default is 1.
   */
  vtkSetMacro(Conductance, double);
  vtkGetMacro(Conductance, double);
  ///@}

  ///@{
  /**
   * One of Boundaries. The default is INSULATED.
   */
  vtkSetMacro(BoundaryX, int);
  vtkGetMacro(BoundaryX, int);
  vtkSetMacro(BoundaryY, int);
  vtkGetMacro(BoundaryY, int);
  vtkSetMacro(BoundaryZ, int);
  vtkGetMacro(BoundaryZ, int);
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
   * Multiply D along x, y and z. The default is 1 1 1.
   */
  vtkSetVector3Macro(AxisWeights, double);
  vtkGetVector3Macro(AxisWeights, double);
  ///@}

  ///@{
  /**
   * Up to 8 values that make a sample a wall, in the scalars and in the diffusivity array. Each is
   * compared as the array's type stores it. The default is none.
   */
  void SetNoDataValues(const std::vector<double>& values);
  const std::vector<double>& GetNoDataValues() const { return this->NoDataValues; }
  void AddNoDataValue(double value);
  void ClearNoDataValues() { this->SetNoDataValues({}); }
  ///@}

  ///@{
  /**
   * One of Methods. The default, METHOD_AUTOMATIC, reaches the result of more than 100 LINEAR steps
   * by a convolution or a series if that is cheaper.
   */
  vtkSetMacro(Method, int);
  vtkGetMacro(Method, int);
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
   * One of Transfers. The default is PINNED.
   */
  vtkSetMacro(Transfer, int);
  vtkGetMacro(Transfer, int);
  ///@}

  ///@{
  /**
   * Slabs in flight; 1 turns overlap off. The default, 0, is automatic.
   */
  vtkSetMacro(Streams, int);
  vtkGetMacro(Streams, int);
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
  vtkImageCudaDiffusion();
  ~vtkImageCudaDiffusion() override;

  int FillInputPortInformation(int port, vtkInformation* info) override;
  int FillOutputPortInformation(int port, vtkInformation* info) override;
  int RequestInformation(vtkInformation*, vtkInformationVector**, vtkInformationVector*) override;
  int RequestUpdateExtent(vtkInformation*, vtkInformationVector**, vtkInformationVector*) override;
  int RequestData(vtkInformation*, vtkInformationVector**, vtkInformationVector*) override;

private:
  vtkImageCudaDiffusion(const vtkImageCudaDiffusion&) = delete;
  void operator=(const vtkImageCudaDiffusion&) = delete;

  vtkMultiProcessController* GetSharingController(vtkInformation* outInfo) const;

  int Model = LINEAR;
  int Iterations = 10;
  double Diffusivity = 1.0;
  double TimeStep = 0.0;
  int BlockSize = 0;
  double GaussianWidth = 0.0;
  int EdgeFunction = RATIONAL;
  double Contrast = 0.0;
  double Conductance = 1.0;
  int BoundaryX = INSULATED;
  int BoundaryY = INSULATED;
  int BoundaryZ = INSULATED;
  bool UseImageSpacing = true;
  double AxisWeights[3] = { 1.0, 1.0, 1.0 };
  std::vector<double> NoDataValues;
  int Method = METHOD_AUTOMATIC;
  char* ResultArrayName = nullptr;
  int OutputType = OUTPUT_AUTOMATIC;
  int Backend = BACKEND_AUTOMATIC;
  int Device = -1;
  int Transfer = PINNED;
  int Streams = 0;
  int MemoryLimit = 0;
  vtkMultiProcessController* Controller = nullptr;
  std::string Report;

  std::unique_ptr<vtkCudaDiffusion::Runner> Runner;
  std::unique_ptr<vtkCudaDiffusion::Failure> Failure;
};

#endif
