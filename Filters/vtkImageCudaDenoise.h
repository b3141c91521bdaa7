/**
 * @class   vtkImageCudaDenoise
 * @brief   Removes noise from an image or a volume, on a CUDA GPU or the CPU.
 *
 * The filter is edge-enhancing diffusion that tunes itself. It measures the noise, and smooths for
 * as long as an estimate of the error falls. GetReport() gives the noise, and the settings of
 * vtkImageCudaDiffusion that repeat the result. Components share their edges.
 *
 * @sa vtkImageCudaAlgorithm vtkImageCudaDiffusion
 */
#ifndef vtkImageCudaDenoise_h
#define vtkImageCudaDenoise_h

#include "vtkImageCudaAlgorithm.h"

class VTKCUDADIFFUSIONFILTERS_EXPORT vtkImageCudaDenoise : public vtkImageCudaAlgorithm
{
public:
  static vtkImageCudaDenoise* New();
  vtkTypeMacro(vtkImageCudaDenoise, vtkImageCudaAlgorithm);

  enum NoiseTypes
  {
    UNIFORM,
    PHOTON_COUNTS
  };

  ///@{
  /**
   * Multiplies the time that the tuning finds, from 0 to 100. Changing it does not tune again. The
   * default is 1.
   */
  vtkSetMacro(Strength, double);
  vtkGetMacro(Strength, double);
  ///@}

  ///@{
  /**
   * The noise's standard deviation; for PHOTON_COUNTS, that of the square root. The default, 0,
   * measures it, and fine texture then passes for noise.
   */
  vtkSetMacro(NoiseLevel, double);
  vtkGetMacro(NoiseLevel, double);
  ///@}

  ///@{
  /**
   * One of NoiseTypes. The default is UNIFORM; PHOTON_COUNTS is for noise that grows with
   * brightness.
   */
  vtkSetMacro(NoiseType, int);
  vtkGetMacro(NoiseType, int);
  ///@}

protected:
  vtkImageCudaDenoise() = default;
  ~vtkImageCudaDenoise() override = default;

  void VisitSettings(const vtkCudaDiffusion::SettingVisitor& visit) const override;

private:
  vtkImageCudaDenoise(const vtkImageCudaDenoise&) = delete;
  void operator=(const vtkImageCudaDenoise&) = delete;

  double Strength = 1.0;
  double NoiseLevel = 0.0;
  int NoiseType = UNIFORM;
};

#endif
