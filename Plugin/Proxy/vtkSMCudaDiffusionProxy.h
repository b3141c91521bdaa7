/**
 * @class   vtkSMCudaDiffusionProxy
 * @brief   The proxy of each filter, and of the reader.
 *
 * The first one starts the observers of Python/cudadiffusion/plugin/client/, which are compiled in
 * so that the plugin stays one file.
 */
#ifndef vtkSMCudaDiffusionProxy_h
#define vtkSMCudaDiffusionProxy_h

#include "vtkCudaDiffusionProxyModule.h" // for the export macro
#include "vtkSMSourceProxy.h"

class VTKCUDADIFFUSIONPROXY_EXPORT vtkSMCudaDiffusionProxy : public vtkSMSourceProxy
{
public:
  static vtkSMCudaDiffusionProxy* New();
  vtkTypeMacro(vtkSMCudaDiffusionProxy, vtkSMSourceProxy);

protected:
  vtkSMCudaDiffusionProxy() = default;

  void CreateVTKObjects() override;

private:
  vtkSMCudaDiffusionProxy(const vtkSMCudaDiffusionProxy&) = delete;
  void operator=(const vtkSMCudaDiffusionProxy&) = delete;
};

#endif
