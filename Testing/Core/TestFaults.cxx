// Each host allocation and each CUDA call fails in turn.
#include "Faults.h"
#include "Fixture.h"
#include "Reference.h"

namespace {

class Fault : public OnBackend {
protected:
  // Fails each call of one job in a new context, until a job ends before its turn comes. A failure
  // must be told, leak nothing, and leave the context usable. Returns how many were warned of.
  int failEachCall(Faults& faults, const Image& image, const std::vector<int64_t>& cuts) {
    const Values expected = reference(image, settings);
    int warned = 0;
    for (long call = 0; !HasFailure(); call++) {
      SCOPED_TRACE("call " + std::to_string(call));
      std::vector<std::unique_ptr<Request>> requests;
      std::vector<cdiff_image> pieces;
      for (size_t i = 0; i + 1 < cuts.size(); i++) {
        const Size size{image.size[0], cuts[i + 1] - cuts[i], image.size[2]};
        requests.push_back(
            std::make_unique<Request>(crop(image, {0, cuts[i], 0}, size), CDIFF_FLOAT64));
        pieces.emplace_back(requests.back()->description).start[1] = cuts[i];
      }
      const auto runPieces = [&](cdiff_context* own) {
        report = {};
        report.struct_size = sizeof report;
        faults.watching = true;
        const cdiff_status status =
            cdiff_run_pieces(own, &settings, pieces.data(), int(pieces.size()), nullptr, &report);
        faults.watching = false;
        return status;
      };
      Image whole = image;
      whole.values = expected;
      const Values first = crop(whole, {0, 0, 0}, {image.size[0], cuts[1], image.size[2]}).values;

      faults.held = 0;
      faults.callsToGo = call;
      faults.watching = true;
      cdiff_context* own = cdiff_create();
      const cdiff_status status = runPieces(own);
      warned += *report.warning != 0;
      const bool struck = faults.callsToGo < 0;
      faults.callsToGo = -1;
      if (status != CDIFF_OK && own) {
        EXPECT_NE(status, CDIFF_INVALID);
        EXPECT_GT(std::string(cdiff_message(own)).size(), 20);
        EXPECT_EQ(runPieces(own), CDIFF_OK);
      }
      if (own) {
        EXPECT_TRUE(near(requests[0]->result(), first, 1e-3));
      }
      faults.watching = true;
      cdiff_destroy(own);
      faults.watching = false;
      EXPECT_EQ(faults.held, 0);
      if (!struck) {
        EXPECT_GT(call, 10);
        break;
      }
    }
    return warned;
  }

  const Image walled = withWalls(noise({9, 8, 40}), Walls::All);
};

class HostFault : public Fault {};
SUITE_ON(HostFault, CDIFF_BACKEND_CPU);

class CudaFault : public Fault {};
SUITE_ON(CudaFault, CDIFF_BACKEND_CUDA);

class Repetition : public OnBackend {};
ON_BOTH_BACKENDS(Repetition);

TEST_P(HostFault, IsToldAndLeaksNothing) {
  useBoundary(CDIFF_PERIODIC);
  settings.model = CDIFF_PERONA_MALIK;
  failEachCall(hostFaults, walled, {0, 3, 8});
  settings.memory_limit = 20000;
  failEachCall(hostFaults, walled, {0, 8});
}

TEST_P(CudaFault, IsToldAndLeaksNothing) {
  settings.model = CDIFF_ITK_GRADIENT;
  settings.iterations = 2;
  for (const cdiff_transfer transfer : {CDIFF_PINNED, CDIFF_UNIFIED, CDIFF_PAGEABLE}) {
    settings.transfer = transfer;
    EXPECT_EQ(failEachCall(cudaFaults, walled, {0, 3, 8}), 0);
  }
  settings.model = CDIFF_LINEAR;
  settings.transfer = CDIFF_PINNED;
  settings.memory_limit = 40000;
  failEachCall(cudaFaults, walled, {0, 8});
}

TEST_P(CudaFault, MakesAutomaticWarnAndTakeTheCpu) {
  settings.backend = CDIFF_BACKEND_AUTOMATIC;
  settings.iterations = 3000;
  settings.threads = 1;
  const Request request(noise({40, 40, 40}));
  const Values expected = run(noise({40, 40, 40}));
  ASSERT_EQ(report.backend, CDIFF_BACKEND_CUDA);
  for (const long call : {3, 12, 20, 400}) {
    cudaFaults.callsToGo = call;
    cudaFaults.watching = true;
    const cdiff_status status = attempt(request);
    cudaFaults.watching = false;
    ASSERT_EQ(status, CDIFF_OK);
    EXPECT_EQ(report.backend, CDIFF_BACKEND_CPU);
    EXPECT_NE(std::string(report.warning).find("The GPU failed"), std::string::npos);
    EXPECT_TRUE(near(request.result(), expected, 1e-5));
  }
}

TEST_P(Repetition, HoldsNoMoreAfter500RunsThanAfterOne) {
  Faults& faults = GetParam() == CDIFF_BACKEND_CUDA ? cudaFaults : hostFaults;
  Request small(noise({20, 20, 20})), large(noise({30, 20, 20}));
  faults.callsToGo = -1;
  faults.held = 0;
  long afterOne = 0;
  for (int i = 0; i < 500; i++) {
    settings.model = allModels[i % 4];
    small.description.version = 1 + i / 10;
    faults.watching = true;
    const cdiff_status status = attempt(i % 7 == 6 ? large : small);
    faults.watching = false;
    ASSERT_EQ(status, CDIFF_OK);
    afterOne = i == 0 ? long(faults.held) : afterOne;
    ASSERT_EQ(faults.held, afterOne);
  }
}

} // namespace
