/**
 * @class   vtkImageCudaSteadyState
 * @brief   Finds the state that linear diffusion tends to, on a CUDA GPU or the CPU.
 *
 * The filter solves div(D k grad u) + S = 0. Samples that are joined to nothing held keep their
 * input.
 *
 * @sa vtkImageCudaConduction
 */
#ifndef vtkImageCudaSteadyState_h
#define vtkImageCudaSteadyState_h

#include "vtkImageCudaConduction.h"

class VTKCUDADIFFUSIONFILTERS_EXPORT vtkImageCudaSteadyState : public vtkImageCudaConduction
{
public:
  static vtkImageCudaSteadyState* New();
  vtkTypeMacro(vtkImageCudaSteadyState, vtkImageCudaConduction);

  ///@{
  /**
   * The error that is allowed, as a share of the solution's range. The default is 1e-4.
   */
  vtkSetMacro(Tolerance, double);
  vtkGetMacro(Tolerance, double);
  ///@}

  ///@{
  /**
   * Adds the array `Flux`, -D k grad u in world axes. The default is on.
   */
  vtkSetMacro(ComputeFlux, bool);
  vtkGetMacro(ComputeFlux, bool);
  vtkBooleanMacro(ComputeFlux, bool);
  ///@}

protected:
  vtkImageCudaSteadyState() = default;
  ~vtkImageCudaSteadyState() override = default;

  void VisitSettings(const vtkCudaDiffusion::SettingVisitor& visit) const override;

private:
  vtkImageCudaSteadyState(const vtkImageCudaSteadyState&) = delete;
  void operator=(const vtkImageCudaSteadyState&) = delete;

  double Tolerance = 1e-4;
  bool ComputeFlux = true;
};

#endif
