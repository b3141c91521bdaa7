#include "vtkSMCudaDiffusionClient.h"

#include <vtkAlgorithm.h>
#include <vtkPVView.h>

#include <dlfcn.h>

namespace vtkCudaDiffusion
{
namespace
{
// It is looked up, since a server may have no X11.
template <typename Result, typename... Arguments>
Result CallX11(const char* name, Arguments... arguments)
{
  static void* const library = dlopen("libX11.so.6", RTLD_LAZY);
  auto* function = reinterpret_cast<Result (*)(Arguments...)>(dlsym(library, name));
  return function ? function(arguments...) : Result{};
}
}

//------------------------------------------------------------------------------
// The GUI takes no input while a filter runs, and has no Abort button before ParaView 6.1. But X11
// can tell at any time which modifier keys are down.
void OfferToCancel(vtkAlgorithm* filter)
{
  constexpr unsigned controlAltShift = 0b1101; // ShiftMask, ControlMask and Mod1Mask
  static const bool isGui = vtkPVView::GetUseGenericOpenGLRenderWindow();
  static void* const display = isGui ? CallX11<void*>("XOpenDisplay", nullptr) : nullptr;
  if (!display)
  {
    return;
  }
  if (const char* timeLeft = filter->GetProgressText())
  {
    filter->SetProgressText((std::string(timeLeft) + "; Ctrl+Alt+Shift cancels").c_str());
  }
  auto window = CallX11<unsigned long>("XDefaultRootWindow", display);
  int place = 0;
  unsigned keys = 0;
  CallX11<int>(
    "XQueryPointer", display, window, &window, &window, &place, &place, &place, &place, &keys);
  if ((keys & controlAltShift) == controlAltShift)
  {
    filter->AbortExecute = 1; // the setter would call Modified()
  }
}
}
