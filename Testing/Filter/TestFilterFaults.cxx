// Makes each allocation of the filter's own code fail in turn. VTK's are left alone.
#include "Faults.h"
#include "Fixture.h"
#include "Reference.h"
#include "vtkImageCudaDiffusion.h"

#include <vtkCallbackCommand.h>
#include <vtkDoubleArray.h>
#include <vtkErrorCode.h>
#include <vtkImageData.h>
#include <vtkNew.h>
#include <vtkPartitionedDataSet.h>
#include <vtkPointData.h>

// operator new
WRAP(_Znwm, void*, (size_t bytes)) {
  return hostFaults.strikes() ? throw std::bad_alloc() : REAL(_Znwm)(bytes);
}

namespace {

// Holds the planes from `first` to `last` of the image, without copying them.
vtkSmartPointer<vtkImageData> planesOf(Image& image, int first, int last) {
  const int64_t plane = image.size[0] * image.size[1];
  vtkNew<vtkDoubleArray> values;
  values->SetArray(&image.values[first * plane], (last - first + 1) * plane, 1);
  vtkNew<vtkImageData> planes;
  planes->SetExtent(0, int(image.size[0]) - 1, 0, int(image.size[1]) - 1, first, last);
  planes->GetPointData()->SetScalars(values);
  return planes;
}

class FilterFault : public OnBackend {
protected:
  // Returns false if the update ended before that call.
  bool failCall(long call, vtkDataObject* input) {
    SCOPED_TRACE("call " + std::to_string(call));
    hostFaults.held = 0;
    vtkImageCudaDiffusion* filter = hostFaults.watch(vtkImageCudaDiffusion::New);
    filter->AddObserver(vtkCommand::ErrorEvent, vtkNew<vtkCallbackCommand>()); // keeps it quiet
    filter->SetBackend(GetParam());
    filter->SetInputData(input);
    const auto update = [&] {
      filter->Modified();
      filter->Update();
      return filter->GetErrorCode();
    };

    hostFaults.callsToGo = call;
    const bool failed = hostFaults.watch(update) != vtkErrorCode::NoError;
    const bool struck = hostFaults.callsToGo.exchange(-1) < 0;
    if (failed) {
      EXPECT_NE(std::string(filter->GetReport()).find("memory"), std::string::npos);
      EXPECT_EQ(filter->GetOutputDataObject(0)->GetNumberOfElements(vtkDataObject::POINT), 0);
      EXPECT_EQ(hostFaults.watch(update), vtkErrorCode::NoError);
    }
    vtkImageData* first =
        vtkCompositeDataSet::GetDataSets<vtkImageData>(filter->GetOutputDataObject(0)).at(0);
    EXPECT_NEAR(first->GetScalarComponentAsDouble(2, 2, 3, 0), expected[2 + 5 * (2 + 4 * 3)], 1e-9);
    const long leaked = hostFaults.watch([&] {
      filter->Delete();
      return hostFaults.held.load();
    });
    EXPECT_EQ(leaked, 0);
    return struck;
  }

  Image image = noise({5, 4, 8});
  const Values expected = reference(image, settings);
};
SUITE_ON(FilterFault, CDIFF_BACKEND_CPU); // the filter allocates the same for both

TEST_P(FilterFault, IsToldAndTheNextUpdateIsRight) {
  vtkNew<vtkPartitionedDataSet> halves;
  halves->SetPartition(0, planesOf(image, 0, 3));
  halves->SetPartition(1, planesOf(image, 3, 7));
  const vtkSmartPointer<vtkDataObject> inputs[] = {planesOf(image, 0, 7), halves.Get()};
  for (vtkDataObject* input : inputs) {
    long call = 0;
    while (!HasFailure() && failCall(call, input))
      call++;
    EXPECT_GT(call, 20);
  }
}

} // namespace
