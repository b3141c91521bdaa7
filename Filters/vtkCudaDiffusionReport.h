// Telling the user what ran.
#ifndef vtkCudaDiffusionReport_h
#define vtkCudaDiffusionReport_h

#include <cuda_diffusion.h>

#include <string>

class vtkDataObject;

namespace vtkCudaDiffusion
{
// For the Report property.
std::string DescribeRun(const cdiff_report& report);

void AddReportToFieldData(const cdiff_report& report, vtkDataObject* output);
}

#endif
