#include "vtkCudaDiffusionCommunicator.h"

#include <vtkMultiProcessController.h>

#include <algorithm>
#include <array>

namespace vtkCudaDiffusion
{
namespace
{
constexpr int HaloTag = 24187;

// It works through a buffer on the stack, since an allocation could fail on one rank alone.
void AllReduce(void* user, double* values, size_t count, cdiff_reduction reduction)
{
  std::array<double, 1024> mine;
  for (size_t first = 0; first < count; first += mine.size())
  {
    const size_t length = std::min(mine.size(), count - first);
    std::copy_n(values + first, length, mine.begin());
    static_cast<vtkMultiProcessController*>(user)->AllReduce(mine.data(), values + first,
      static_cast<vtkIdType>(length),
      reduction == CDIFF_SUM ? vtkCommunicator::SUM_OP : vtkCommunicator::MAX_OP);
  }
}

// The controller's calls block, so the lower rank of a pair sends first.
void SendReceive(
  void* user, int peer, const void* send, size_t sendBytes, void* receive, size_t receiveBytes)
{
  auto* controller = static_cast<vtkMultiProcessController*>(user);
  const bool isLower = controller->GetLocalProcessId() < peer;
  for (const bool sends : { isLower, !isLower })
  {
    if (sends && sendBytes > 0)
    {
      controller->Send(
        static_cast<const char*>(send), static_cast<vtkIdType>(sendBytes), peer, HaloTag);
    }
    else if (!sends && receiveBytes > 0)
    {
      controller->Receive(
        static_cast<char*>(receive), static_cast<vtkIdType>(receiveBytes), peer, HaloTag);
    }
  }
}
}

//------------------------------------------------------------------------------
cdiff_team MakeCommunicator(vtkMultiProcessController* controller)
{
  return { sizeof(cdiff_team), controller ? controller->GetLocalProcessId() : 0,
    controller ? controller->GetNumberOfProcesses() : 1, AllReduce, SendReceive, controller };
}
}
