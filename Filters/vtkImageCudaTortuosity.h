/**
 * @class   vtkImageCudaTortuosity
 * @brief   Measures what diffuses through a segmented sample, on a CUDA GPU or the CPU.
 *
 * The filter holds one face at 1 and the opposite one at 0. It adds the arrays `Concentration` and
 * `Flux`, whose names end in the axis under ALL, and the field data `Porosity`,
 * `EffectiveDiffusivity` and `Tortuosity`. It ignores the ResultArrayName.
 *
 * @sa vtkImageCudaAlgorithm
 */
#ifndef vtkImageCudaTortuosity_h
#define vtkImageCudaTortuosity_h

#include "vtkImageCudaAlgorithm.h"

class VTKCUDADIFFUSIONFILTERS_EXPORT vtkImageCudaTortuosity : public vtkImageCudaAlgorithm
{
public:
  static vtkImageCudaTortuosity* New();
  vtkTypeMacro(vtkImageCudaTortuosity, vtkImageCudaAlgorithm);

  enum Axes
  {
    X,
    Y,
    Z,
    ALL
  };

  ///@{
  /**
   * One of Axes. The default is X.
   */
  vtkSetMacro(Axis, int);
  vtkGetMacro(Axis, int);
  ///@}

  ///@{
  /**
   * Pairs of a label and its diffusivity; other labels are solid. With none, which is the default,
   * an integer array conducts with 1 where it is not 0, and a real one holds the diffusivities.
   */
  void SetPhases(const std::vector<double>& pairs);
  const std::vector<double>& GetPhases() const { return this->Phases; }
  void AddPhase(double label, double diffusivity);
  void ClearPhases() { this->SetPhases({}); }
  ///@}

protected:
  vtkImageCudaTortuosity() = default;
  ~vtkImageCudaTortuosity() override = default;

  void VisitSettings(const vtkCudaDiffusion::SettingVisitor& visit) const override;

private:
  vtkImageCudaTortuosity(const vtkImageCudaTortuosity&) = delete;
  void operator=(const vtkImageCudaTortuosity&) = delete;

  int Axis = X;
  std::vector<double> Phases;
};

#endif
