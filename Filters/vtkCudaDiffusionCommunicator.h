// The ranks that share an update, as the core sees them.
#ifndef vtkCudaDiffusionCommunicator_h
#define vtkCudaDiffusionCommunicator_h

#include <cuda_diffusion.h>

class vtkMultiProcessController;

namespace vtkCudaDiffusion
{
// nullptr is this process alone.
cdiff_team MakeCommunicator(vtkMultiProcessController* controller);
}

#endif
