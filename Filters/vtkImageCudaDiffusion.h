/**
 * @class   vtkImageCudaDiffusion
 * @brief   Diffuses an image or a volume, on a CUDA GPU or the CPU.
 *
 * The filter takes explicit steps of the heat equation, or of a model that keeps edges.
 *
 * For LINEAR, SetInputArrayToProcess() also chooses a CAPACITY_ARRAY, and the DIFFUSIVITY_ARRAY may
 * hold a symmetric tensor in world axes, of 6 components (XX YY ZZ XY YZ XZ) or 9.
 *
 * @sa vtkImageCudaConduction vtkImageCudaDenoise
 */
#ifndef vtkImageCudaDiffusion_h
#define vtkImageCudaDiffusion_h

#include "vtkImageCudaConduction.h"

class VTKCUDADIFFUSIONFILTERS_EXPORT vtkImageCudaDiffusion : public vtkImageCudaConduction
{
public:
  static vtkImageCudaDiffusion* New();
  vtkTypeMacro(vtkImageCudaDiffusion, vtkImageCudaConduction);

  enum Models
  {
    LINEAR,
    PERONA_MALIK,
    ITK_GRADIENT,
    ITK_CURVATURE,
    EDGE_ENHANCING,
    COHERENCE_ENHANCING,
    VTK_THRESHOLD
  };
  enum EdgeFunctions
  {
    RATIONAL,
    EXPONENTIAL,
    TUKEY,
    HUBER
  };
  enum Methods
  {
    METHOD_AUTOMATIC,
    METHOD_STEPS
  };
  enum Transfers
  {
    PINNED,
    UNIFIED,
    PAGEABLE
  };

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
   * dt. One past the stability limit is split into sub-steps. The default, 0, takes half the limit
   * for D = 1, or 0.2 in the enhancing models. VTK_THRESHOLD ignores it.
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
   * PERONA_MALIK and ITK_GRADIENT only: all components have one map of edges. The default is off.
   */
  vtkSetMacro(ShareEdges, bool);
  vtkGetMacro(ShareEdges, bool);
  vtkBooleanMacro(ShareEdges, bool);
  ///@}

  ///@{
  /**
   * The enhancing models only: what counts as an edge or a line, as a share of the structure
   * tensor's largest trace. The default is 0.05.
   */
  vtkSetMacro(Lambda, double);
  vtkGetMacro(Lambda, double);
  ///@}

  ///@{
  /**
   * The enhancing models only: the blurs before the gradient and of the structure tensor, from 0 to
   * 40, in units of the smallest spacing. The defaults are 0.5 and 2.
   */
  vtkSetMacro(NoiseScale, double);
  vtkGetMacro(NoiseScale, double);
  vtkSetMacro(FeatureScale, double);
  vtkGetMacro(FeatureScale, double);
  ///@}

  ///@{
  /**
   * The enhancing models only: ITK's cEED and cCED rather than its EED and CED. The default is on.
   */
  vtkSetMacro(Conservative, bool);
  vtkGetMacro(Conservative, bool);
  vtkBooleanMacro(Conservative, bool);
  ///@}

  ///@{
  /**
   * The enhancing models only: the least diffusivity, from 0.001 to 1. The default is 0.01.
   */
  vtkSetMacro(Alpha, double);
  vtkGetMacro(Alpha, double);
  ///@}

  ///@{
  /**
   * The enhancing models only: how abruptly diffusion changes around Lambda. The default is 2.
   */
  vtkSetMacro(Exponent, double);
  vtkGetMacro(Exponent, double);
  ///@}

  ///@{
  /**
   * The enhancing models only: Lambda is a squared slope. The default is off.
   */
  vtkSetMacro(AbsoluteLambda, bool);
  vtkGetMacro(AbsoluteLambda, bool);
  vtkBooleanMacro(AbsoluteLambda, bool);
  ///@}

  ///@{
  /**
   * VTK_THRESHOLD only: the slope from which a neighbour does not count. The default is 5.
   */
  vtkSetMacro(Threshold, double);
  vtkGetMacro(Threshold, double);
  ///@}

  ///@{
  /**
   * VTK_THRESHOLD only: whether the neighbours across faces, edges and corners count. The default
   * is 1 1 1.
   */
  vtkSetVector3Macro(Neighbors, int);
  vtkGetVector3Macro(Neighbors, int);
  ///@}

  ///@{
  /**
   * VTK_THRESHOLD only: it is twice the sample's gradient that is held against Threshold. The
   * default is off.
   */
  vtkSetMacro(GradientThreshold, bool);
  vtkGetMacro(GradientThreshold, bool);
  vtkBooleanMacro(GradientThreshold, bool);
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
   * Makes the output a time series, from the input at time 0, with a frame for each iteration. The
   * default is off.
   */
  vtkSetMacro(Animate, bool);
  vtkGetMacro(Animate, bool);
  vtkBooleanMacro(Animate, bool);
  ///@}

protected:
  vtkImageCudaDiffusion() = default;
  ~vtkImageCudaDiffusion() override = default;

  void VisitSettings(const vtkCudaDiffusion::SettingVisitor& visit) const override;
  bool IsAnimated() const override { return this->Animate; }

private:
  vtkImageCudaDiffusion(const vtkImageCudaDiffusion&) = delete;
  void operator=(const vtkImageCudaDiffusion&) = delete;

  int Model = LINEAR;
  int Iterations = 10;
  double TimeStep = 0.0;
  int BlockSize = 0;
  double GaussianWidth = 0.0;
  int EdgeFunction = RATIONAL;
  double Contrast = 0.0;
  double Conductance = 1.0;
  bool ShareEdges = false;
  double Lambda = 0.05;
  double NoiseScale = 0.5;
  double FeatureScale = 2.0;
  bool Conservative = true;
  double Alpha = 0.01;
  double Exponent = 2.0;
  bool AbsoluteLambda = false;
  double Threshold = 5.0;
  int Neighbors[3] = { 1, 1, 1 };
  bool GradientThreshold = false;
  int Method = METHOD_AUTOMATIC;
  int Transfer = PINNED;
  int Streams = 0;
  bool Animate = false;
};

#endif
