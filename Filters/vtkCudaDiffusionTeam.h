// The ranks that share an update, as the core sees them.
#ifndef vtkCudaDiffusionTeam_h
#define vtkCudaDiffusionTeam_h

#include <cuda_diffusion.h>

class vtkMultiProcessController;

namespace vtkCudaDiffusion
{
// nullptr is a team of one.
cdiff_team MakeTeam(vtkMultiProcessController* controller);
}

#endif
