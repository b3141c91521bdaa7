/**
 * @class   vtkSMCudaDiffusionProxy
 * @brief   The proxy of each filter, and of the reader.
 *
 * It fetches Report after each update, which ParaView does only before. It also has the views show
 * the result, fits the sliders to the input, and lets the user cancel a run.
 */
#ifndef vtkSMCudaDiffusionProxy_h
#define vtkSMCudaDiffusionProxy_h

#include "vtkCudaDiffusionProxyModule.h" // for the export macro
#include "vtkSMCudaDiffusionClient.h"    // for Result
#include "vtkSMSourceProxy.h"
#include "vtkWeakPointer.h" // for vtkWeakPointer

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
  ~vtkSMCudaDiffusionProxy() override;

  void CreateVTKObjects() override;
  void PostUpdateData(bool usingCache) override;

private:
  vtkSMCudaDiffusionProxy(const vtkSMCudaDiffusionProxy&) = delete;
  void operator=(const vtkSMCudaDiffusionProxy&) = delete;

  void OnRegister(vtkObject*, unsigned long, void* registration);
  void OnUpdateProperty(vtkObject*, unsigned long, void* name);
  void OnProgress(vtkObject* filter, unsigned long, void*);
  void OnEnd(vtkObject* filter, unsigned long, void*);
  void FitSliders();

  vtkWeakPointer<vtkObject> Registry;
  unsigned long RegistryObserver = 0;
  vtkCudaDiffusion::Result Result; // at the last Apply
};

#endif
