#include "vtkSMCudaDiffusionProxy.h"

#include <vtkAlgorithm.h>
#include <vtkCommand.h>
#include <vtkDataObject.h>
#include <vtkObjectFactory.h>
#include <vtkSMDoubleVectorProperty.h>
#include <vtkSMPropertyHelper.h>
#include <vtkSMProxyManager.h>
#include <vtkSMSessionProxyManager.h>

#include <cmath>

vtkStandardNewMacro(vtkSMCudaDiffusionProxy);

//------------------------------------------------------------------------------
vtkSMCudaDiffusionProxy::~vtkSMCudaDiffusionProxy()
{
  if (this->Registry)
  {
    this->Registry->RemoveObserver(this->RegistryObserver);
  }
}

//------------------------------------------------------------------------------
void vtkSMCudaDiffusionProxy::CreateVTKObjects()
{
  using Self = vtkSMCudaDiffusionProxy;
  this->Superclass::CreateVTKObjects();
  if (this->Registry || this->GetLocation() == 0) // a prototype has no location
  {
    return;
  }
  this->Registry = this->GetSessionProxyManager();
  this->RegistryObserver =
    this->Registry->AddObserver(vtkCommand::RegisterEvent, this, &Self::OnRegister);
  if (!this->GetProperty("Input")) // the reader
  {
    return;
  }
  this->AddObserver(vtkCommand::UpdatePropertyEvent, this, &Self::OnUpdateProperty);
  for (const char* name : { "Scalars", "Model", "UseImageSpacing" })
  {
    if (vtkSMProperty* property = this->GetProperty(name))
    {
      property->AddObserver(vtkCommand::UncheckedPropertyModifiedEvent, this, &Self::FitSliders);
      property->AddObserver(vtkCommand::DomainModifiedEvent, this, &Self::FitSliders);
    }
  }
  if (auto* filter = vtkAlgorithm::SafeDownCast(this->GetClientSideObject()))
  {
    const float beforeTheProgressBar = 1;
    filter->AddObserver(vtkCommand::ProgressEvent, this, &Self::OnProgress, beforeTheProgressBar);
    filter->AddObserver(vtkCommand::EndEvent, this, &Self::OnEnd);
  }
}

//------------------------------------------------------------------------------
void vtkSMCudaDiffusionProxy::OnRegister(vtkObject*, unsigned long, void* registration)
{
  using Registration = vtkSMProxyManager::RegisteredProxyInformation;
  const auto* registered = static_cast<Registration*>(registration);
  if (registered->Type != Registration::PROXY)
  {
    return;
  }
  if (registered->Proxy == this && this->GetProperty("Input"))
  {
    this->FitSliders();
  }
  else if (registered->GroupName == std::string("representations") &&
    vtkSMPropertyHelper(registered->Proxy, "Input", /*quiet=*/true).GetAsProxy() == this)
  {
    this->Result = vtkCudaDiffusion::ResultOf(this); // the input may have run only just now
    vtkCudaDiffusion::ShowResult(this, registered->Proxy);
  }
}

//------------------------------------------------------------------------------
void vtkSMCudaDiffusionProxy::OnUpdateProperty(vtkObject*, unsigned long, void* name)
{
  if (static_cast<const char*>(name) == std::string("CompareWithInput"))
  {
    vtkCudaDiffusion::CompareWithInput(this);
  }
}

//------------------------------------------------------------------------------
void vtkSMCudaDiffusionProxy::OnProgress(vtkObject* filter, unsigned long, void*)
{
  vtkCudaDiffusion::OfferToCancel(vtkAlgorithm::SafeDownCast(filter));
}

//------------------------------------------------------------------------------
void vtkSMCudaDiffusionProxy::OnEnd(vtkObject* filter, unsigned long, void*)
{
  vtkInformation* output = vtkAlgorithm::SafeDownCast(filter)->GetOutputInformation(0);
  if (vtkDataObject::GetData(output)->GetNumberOfElements(vtkDataObject::POINT) == 0)
  {
    vtkCudaDiffusion::ReleaseViews(this);
  }
}

//------------------------------------------------------------------------------
void vtkSMCudaDiffusionProxy::FitSliders()
{
  vtkCudaDiffusion::FitSliders(this);
}

//------------------------------------------------------------------------------
void vtkSMCudaDiffusionProxy::PostUpdateData(bool usingCache)
{
  for (const char* name : { "Report", "WideReport" })
  {
    if (vtkSMProperty* report = this->GetProperty(name))
    {
      this->UpdatePropertyInformation(report);
    }
  }
  this->Superclass::PostUpdateData(usingCache);
}

//------------------------------------------------------------------------------
void vtkSMCudaDiffusionProxy::UpdateVTKObjects()
{
  auto* faces = vtkSMDoubleVectorProperty::SafeDownCast(this->GetProperty("FaceValues"));
  for (unsigned i = 0; faces && i < faces->GetNumberOfElements(); i++)
  {
    if (!std::isfinite(faces->GetElement(i)))
    {
      faces->SetElement(i, 1e300);
    }
  }
  const bool isApplied = this->ArePropertiesModified();
  this->Superclass::UpdateVTKObjects();
  if (isApplied && this->GetProperty("CompareWithInput"))
  {
    vtkCudaDiffusion::CompareWithInput(this, /*onlyEnds=*/true);
  }
  if (this->GetProperty("Input"))
  {
    vtkCudaDiffusion::FollowResult(
      this, std::exchange(this->Result, vtkCudaDiffusion::ResultOf(this)));
  }
}
