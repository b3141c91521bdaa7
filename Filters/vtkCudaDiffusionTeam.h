// The ranks that share an update. Every method is collective.
#ifndef vtkCudaDiffusionTeam_h
#define vtkCudaDiffusionTeam_h

#include <cuda_diffusion.h>

#include <string>
#include <vector>

class vtkMultiProcessController;

namespace vtkCudaDiffusion
{
class Team
{
public:
  // nullptr is a team of one.
  explicit Team(vtkMultiProcessController* controller);

  const cdiff_team* ForCore() const { return &this->Core; }

  int Max(int value) const;

  // Gives every rank the status and the text of the first rank whose status is a failure.
  void Agree(cdiff_status& status, std::string& text) const;

  // The values of all ranks, in their order.
  std::vector<double> Concatenate(const std::vector<double>& mine) const;

private:
  vtkMultiProcessController* Controller;
  cdiff_team Core;
};
}

#endif
