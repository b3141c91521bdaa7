#include "vtkSMCudaDiffusionClient.h"

#include <vtkAlgorithm.h>

#include <dlfcn.h>

namespace vtkCudaDiffusion
{
//------------------------------------------------------------------------------
// The GUI takes no input while a filter runs, and has no Abort button before ParaView 6.1. But Qt
// can ask the window system which modifier keys are down. It is looked up, since a server may have
// no Qt.
void OfferToCancel(vtkAlgorithm* filter)
{
  constexpr int controlAltShift = 0x0e000000; // of Qt::KeyboardModifier
  static auto* const application =
    static_cast<void**>(dlsym(RTLD_DEFAULT, "_ZN16QCoreApplication4selfE"));
  static auto* const queryModifiers = reinterpret_cast<int (*)()>(
    dlsym(RTLD_DEFAULT, "_ZN15QGuiApplication22queryKeyboardModifiersEv"));
  if (!application || !*application || !queryModifiers)
  {
    return;
  }
  if (const char* timeLeft = filter->GetProgressText())
  {
    filter->SetProgressText((std::string(timeLeft) + "; Ctrl+Alt+Shift cancels").c_str());
  }
  if ((queryModifiers() & controlAltShift) == controlAltShift)
  {
    filter->AbortExecute = 1; // the setter would call Modified()
  }
}
}
