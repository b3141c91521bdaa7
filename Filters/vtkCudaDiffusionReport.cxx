#include "vtkCudaDiffusionReport.h"

#include <vtkDataObject.h>
#include <vtkDoubleArray.h>
#include <vtkFieldData.h>
#include <vtkNew.h>
#include <vtkStringArray.h>
#include <vtkTypeInt64Array.h>

#include <iomanip>
#include <sstream>

namespace vtkCudaDiffusion
{
namespace
{
template <typename ArrayType, typename Value>
void AddValue(vtkDataObject* output, const char* name, Value value)
{
  vtkNew<ArrayType> array;
  array->SetName(name);
  array->InsertNextValue(value);
  output->GetFieldData()->AddArray(array);
}
}

//------------------------------------------------------------------------------
std::string DescribeRun(const cdiff_report& report)
{
  std::ostringstream text;
  text << "Device: " << report.device << "\nTime step: " << report.time_step
       << "\nSteps: " << report.steps;
  if (report.substeps > 1)
  {
    text << " (dt split into " << report.substeps << ")";
  }
  else
  {
    text << " (dt not split)";
  }
  text << "\nDiffusion time: " << report.diffusion_time;
  if (report.gaussian_width > 0)
  {
    text << "\nGaussian width: " << report.gaussian_width;
  }
  if (report.contrast[1] > 0)
  {
    text << "\nContrast: " << report.contrast[0];
  }
  if (report.contrast[1] > report.contrast[0])
  {
    text << " to " << report.contrast[1];
  }
  if (report.block_size > 0)
  {
    text << "\nBlock size: " << report.block_size;
  }
  text << std::fixed << std::setprecision(1);
  if (report.passes > 0)
  {
    text << "\nMemory: " << static_cast<double>(report.working_bytes) / (1 << 20) << " MiB, "
         << report.passes << (report.passes == 1 ? " pass" : " passes")
         << (report.input_reused ? ", input reused" : "");
  }
  text << "\nTook: " << report.milliseconds << " ms";
  return text.str();
}

//------------------------------------------------------------------------------
void AddReportToFieldData(const cdiff_report& report, vtkDataObject* output)
{
  AddValue<vtkDoubleArray>(output, "DiffusionTime", report.diffusion_time);
  AddValue<vtkTypeInt64Array>(output, "DiffusionSteps", report.steps);
  AddValue<vtkStringArray>(output, "DiffusionDevice", report.device);
}
}
