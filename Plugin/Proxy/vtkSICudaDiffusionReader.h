/**
 * @class   vtkSICudaDiffusionReader
 * @brief   The server's side of Cuda Image Reader.
 *
 * The reader is a class of the Python package, which is built and installed beside the plugin.
 * ParaView asks it about each file that is opened, so without the package it quietly accepts none.
 */
#ifndef vtkSICudaDiffusionReader_h
#define vtkSICudaDiffusionReader_h

#include "vtkCudaDiffusionProxyModule.h" // for the export macro
#include "vtkSIPythonSourceProxy.h"

class VTKCUDADIFFUSIONPROXY_EXPORT vtkSICudaDiffusionReader : public vtkSIPythonSourceProxy
{
public:
  static vtkSICudaDiffusionReader* New();
  vtkTypeMacro(vtkSICudaDiffusionReader, vtkSIPythonSourceProxy);

  void UpdatePipelineInformation() override;

protected:
  vtkSICudaDiffusionReader() = default;

  vtkObjectBase* NewVTKObject(const char* className) override;
  bool ReadXMLProperty(vtkPVXMLElement* element) override;

private:
  vtkSICudaDiffusionReader(const vtkSICudaDiffusionReader&) = delete;
  void operator=(const vtkSICudaDiffusionReader&) = delete;

  bool HasComplained = false;
};

#endif
