// How a failed update stops the pipeline.
//
// Imaging filters trust the extent that was announced, and read past the end of an empty input. So
// RequestData must return 0, after which nothing downstream runs. The exception is a later time
// step: a filter that loops over them, as a plot does, would then spin for ever in its executive.
// It gets the arrays of the last step that succeeded, all of NaN.
#ifndef vtkCudaDiffusionFailure_h
#define vtkCudaDiffusionFailure_h

#include <vtkDataObject.h>
#include <vtkExecutive.h>
#include <vtkSmartPointer.h>
#include <vtkVersionMacros.h>
#include <vtkWeakPointer.h>

#include <optional>
#include <utility>

// ParaView 5.11's VTK has it, though VTK 9.2's releases do not.
#define HAS_ABORT_OUTPUT (VTK_VERSION_NUMBER >= VTK_VERSION_CHECK(9, 2, 20230111))

namespace vtkCudaDiffusion
{
class Failure
{
public:
  ~Failure() { this->Watch(nullptr); }

  // Call this whenever the filter gets a new executive.
  void Watch(vtkExecutive* executive);

  // A refused update is asked for again at every render. It should then fail as it did, in silence.
  bool WasRefused() const { return this->Refused == this->CurrentRequest(); }
  void NoteOutcome(bool succeeded, bool isRefusal);

  // Empties the output, and keeps the executive from adding an error to the one that names the
  // cause. Returns what RequestData should.
  int StopPipeline() const;

private:
  using Request = std::pair<vtkMTimeType, double>; // the pipeline's time, and the data's

  Request CurrentRequest() const;
  vtkExecutive* LastExecutive() const;
  bool MayBeInTimeLoop() const;
  void BlankTimeStep() const;
  void NoteConsumer(vtkObject* information, unsigned long event, void* key);

  vtkExecutive* Executive = nullptr;
  vtkWeakPointer<vtkInformation> Watched;
  unsigned long Observer = 0;
  vtkWeakPointer<vtkExecutive> FirstConsumer;
  std::optional<Request> Refused;
  Request Succeeded;
  vtkSmartPointer<vtkDataObject> LastTimeStep; // the output of that, if it has time steps
};
}

#endif
