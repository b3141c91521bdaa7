/**
 * @class   vtkSMCudaDiffusionProxy
 * @brief   The proxy of each filter, which fetches Report after each update.
 *
 * ParaView fetches information properties before a filter runs, but not after.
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

  /**
   * Also turns a NaN among the FaceValues into 1e300, which means the same. ParaView reads a NaN in
   * a state file as 0, which would hold a face that was insulated.
   */
  void UpdateVTKObjects() override;

protected:
  vtkSMCudaDiffusionProxy() = default;
  ~vtkSMCudaDiffusionProxy() override = default;

  void PostUpdateData(bool usingCache) override;

private:
  vtkSMCudaDiffusionProxy(const vtkSMCudaDiffusionProxy&) = delete;
  void operator=(const vtkSMCudaDiffusionProxy&) = delete;
};

#endif
