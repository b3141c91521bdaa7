/**
 * @class   vtkImageCudaFillHoles
 * @brief   Fills the samples that have no data from the others, on a CUDA GPU or the CPU.
 *
 * Samples that are NaN, one of the NoDataValues, invalid, hidden, or set in the HOLE_ARRAY take the
 * steady state between the others, and become valid. The MASK_ARRAY keeps the fill out of a region.
 *
 * @sa vtkImageCudaAlgorithm
 */
#ifndef vtkImageCudaFillHoles_h
#define vtkImageCudaFillHoles_h

#include "vtkImageCudaAlgorithm.h"

class VTKCUDADIFFUSIONFILTERS_EXPORT vtkImageCudaFillHoles : public vtkImageCudaAlgorithm
{
public:
  static vtkImageCudaFillHoles* New();
  vtkTypeMacro(vtkImageCudaFillHoles, vtkImageCudaAlgorithm);

protected:
  vtkImageCudaFillHoles() = default;
  ~vtkImageCudaFillHoles() override = default;

  void VisitSettings(const vtkCudaDiffusion::SettingVisitor& visit) const override;

private:
  vtkImageCudaFillHoles(const vtkImageCudaFillHoles&) = delete;
  void operator=(const vtkImageCudaFillHoles&) = delete;
};

#endif
