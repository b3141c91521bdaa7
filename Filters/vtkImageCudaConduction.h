/**
 * @class   vtkImageCudaConduction
 * @brief   The medium and the boundaries that diffusion and its steady state share.
 *
 * Besides the scalars and a mask, SetInputArrayToProcess() chooses a DIFFUSIVITY_ARRAY, which
 * multiplies the diffusivity, a HELD_ARRAY of the samples that keep their values, and a
 * SOURCE_ARRAY.
 *
 * @sa vtkImageCudaAlgorithm
 */
#ifndef vtkImageCudaConduction_h
#define vtkImageCudaConduction_h

#include "vtkImageCudaAlgorithm.h"

class VTKCUDADIFFUSIONFILTERS_EXPORT vtkImageCudaConduction : public vtkImageCudaAlgorithm
{
public:
  vtkAbstractTypeMacro(vtkImageCudaConduction, vtkImageCudaAlgorithm);

  enum Boundaries
  {
    INSULATED,
    FIXED,
    PERIODIC,
    VALUE
  };

  ///@{
  /**
   * D, at least 0, which is also VTK_THRESHOLD's factor. The default is 1.
   */
  vtkSetMacro(Diffusivity, double);
  vtkGetMacro(Diffusivity, double);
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
   * Multiply D along x, y and z. The default is 1 1 1.
   */
  vtkSetVector3Macro(AxisWeights, double);
  vtkGetVector3Macro(AxisWeights, double);
  ///@}

  ///@{
  /**
   * The values that hold the faces of a VALUE boundary: x low, x high, y low and so on. NaN leaves
   * a face insulated. The default is six zeros.
   */
  vtkSetVector6Macro(FaceValues, double);
  vtkGetVector6Macro(FaceValues, double);
  ///@}

protected:
  vtkImageCudaConduction() = default;
  ~vtkImageCudaConduction() override = default;

  void VisitSettings(const vtkCudaDiffusion::SettingVisitor& visit) const override;

private:
  vtkImageCudaConduction(const vtkImageCudaConduction&) = delete;
  void operator=(const vtkImageCudaConduction&) = delete;

  double Diffusivity = 1.0;
  int BoundaryX = INSULATED;
  int BoundaryY = INSULATED;
  int BoundaryZ = INSULATED;
  double AxisWeights[3] = { 1.0, 1.0, 1.0 };
  double FaceValues[6] = { 0.0, 0.0, 0.0, 0.0, 0.0, 0.0 };
};

#endif
