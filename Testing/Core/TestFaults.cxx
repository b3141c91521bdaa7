// Each host allocation and each CUDA call fails in turn.
#include "Faults.h"
#include "Fixture.h"
#include "Reference.h"

#include <deque>

namespace {

// An image cut along y.
struct Pieces {
  Pieces(const Image& image, const std::vector<int64_t>& cuts) {
    for (size_t i = 0; i + 1 < cuts.size(); i++) {
      const Size size{image.size[0], cuts[i + 1] - cuts[i], image.size[2]};
      const Request& request =
          requests.emplace_back(crop(image, {0, cuts[i], 0}, size), CDIFF_FLOAT64);
      descriptions.emplace_back(request.description).start[1] = cuts[i];
    }
  }

  std::deque<Request> requests;
  std::vector<cdiff_image> descriptions;
};

class Fault : public OnBackend {
protected:
  cdiff_status runWatched(Faults& faults, cdiff_context* own, const Pieces& pieces) {
    report = {};
    report.struct_size = sizeof report;
    return faults.watch([&] {
      return cdiff_run_pieces(own, &settings, pieces.descriptions.data(),
                              int(pieces.descriptions.size()), nullptr, &report);
    });
  }

  // Fails one call of a job in a new context. The failure must be told, leak nothing, and leave the
  // context usable. Returns false if the job ended before that call.
  bool failCall(Faults& faults, long call, const Pieces& pieces, const Values& firstResult) {
    SCOPED_TRACE("call " + std::to_string(call));
    faults.held = 0;
    faults.callsToGo = call;
    cdiff_context* own = faults.watch(cdiff_create);
    const cdiff_status status = runWatched(faults, own, pieces);
    EXPECT_STREQ(report.warning, "");
    const bool struck = faults.callsToGo.exchange(-1) < 0;
    if (own && status != CDIFF_OK) {
      EXPECT_NE(status, CDIFF_INVALID);
      EXPECT_GT(std::string(cdiff_message(own)).size(), 20);
      EXPECT_EQ(runWatched(faults, own, pieces), CDIFF_OK);
    }
    if (own) {
      EXPECT_TRUE(near(pieces.requests[0].result(), firstResult, 1e-3));
    }
    const long leaked = faults.watch([&] {
      cdiff_destroy(own);
      return faults.held.load();
    });
    EXPECT_EQ(leaked, 0);
    return struck;
  }

  void failEachCall(Faults& faults, const Image& image, const std::vector<int64_t>& cuts) {
    Image result = image;
    result.values =
        settings.filter != CDIFF_FILTER_DIFFUSION ? run(image) : reference(image, settings);
    const Values first = crop(result, {0, 0, 0}, {image.size[0], cuts[1], image.size[2]}).values;
    // The CUDA runtime is linked in too, and keeps what it allocates in a first run.
    Faults none;
    ASSERT_EQ(runWatched(none, makeContext().get(), Pieces(image, cuts)), CDIFF_OK);
    long call = 0;
    while (!HasFailure() && failCall(faults, call, Pieces(image, cuts), first))
      call++;
    EXPECT_GT(call, 10);
  }

  void failEachCallOfEachMethod(Faults& faults) {
    settings.model = CDIFF_LINEAR;
    settings.memory_limit = 0;
    settings.iterations = 1000;
    failEachCall(faults, noise({20, 16, 6}), {0, 16});
    EXPECT_STREQ(report.method, "Convolution");
    failEachCall(faults, crop(walled, {0, 0, 0}, {9, 8, 4}), {0, 8});
    EXPECT_STREQ(report.method, "Series");
  }

  void failEachCallOfEachRecipe(Faults& faults) {
    for (const Recipe recipe : allRecipes) {
      const Image image = use(recipe, bands({14, 12, 1}, CDIFF_FLOAT32, 2));
      SCOPED_TRACE(describe(image));
      settings.iterations = 2;
      settings.strength = 0.2;
      failEachCall(faults, image, {0, 5, 12});
    }
  }

  void failEachCallOfHeat(Faults& faults) {
    const Image image = withHeat(noise({5, 4, 1}));
    settings.iterations = 2;
    settings.boundary[0] = CDIFF_VALUE;
    failEachCall(faults, image, {0, 4});
    settings.filter = CDIFF_FILTER_STEADY_STATE;
    settings.tolerance = 0.1;
    failEachCall(faults, image, {0, 4});
  }

  const Image walled = withWalls(noise({9, 8, 40}), Walls::All);
};

class HostFault : public Fault {};
ON_BOTH_BACKENDS(HostFault);

class CudaFault : public Fault {};
SUITE_ON(CudaFault, CDIFF_BACKEND_CUDA);

class Repetition : public OnBackend {};
ON_BOTH_BACKENDS(Repetition);

TEST_P(HostFault, IsToldAndLeaksNothing) {
  useBoundary(CDIFF_PERIODIC);
  settings.model = CDIFF_PERONA_MALIK;
  settings.transfer = CDIFF_PAGEABLE; // whose ring comes from malloc
  failEachCall(hostFaults, walled, {0, 3, 8});
  settings.memory_limit = 20000;
  failEachCall(hostFaults, walled, {0, 8});
  failEachCallOfEachMethod(hostFaults);
}

TEST_P(HostFault, InARecipeIsToldAndLeaksNothing) {
  settings.transfer = CDIFF_PAGEABLE;
  failEachCallOfEachRecipe(hostFaults);
}

TEST_P(CudaFault, InARecipeIsToldAndLeaksNothing) {
  failEachCallOfEachRecipe(cudaFaults);
}

TEST_P(HostFault, InHeatIsToldAndLeaksNothing) {
  settings.boundary[1] = CDIFF_PERIODIC; // which takes halos
  failEachCallOfHeat(hostFaults);
}

TEST_P(CudaFault, InHeatIsToldAndLeaksNothing) {
  failEachCallOfHeat(cudaFaults);
}

TEST_P(CudaFault, IsToldAndLeaksNothing) {
  settings.model = CDIFF_ITK_GRADIENT;
  settings.iterations = 2;
  for (const cdiff_transfer transfer : {CDIFF_PINNED, CDIFF_UNIFIED, CDIFF_PAGEABLE}) {
    settings.transfer = transfer;
    failEachCall(cudaFaults, walled, {0, 3, 8});
  }
  settings.model = CDIFF_LINEAR;
  settings.transfer = CDIFF_PINNED;
  settings.memory_limit = 40000;
  failEachCall(cudaFaults, walled, {0, 8});
  failEachCallOfEachMethod(cudaFaults);
}

TEST_P(CudaFault, MakesAutomaticWarnAndTakeTheCpu) {
  settings.backend = CDIFF_BACKEND_AUTOMATIC;
  settings.iterations = 3000;
  settings.method = CDIFF_METHOD_STEPS;
  settings.threads = 1;
  const Request request(noise({40, 40, 40}));
  const Values expected = run(noise({40, 40, 40}));
  ASSERT_EQ(report.backend, CDIFF_BACKEND_CUDA);
  int warned = 0;
  for (const long call : {0, 3, 12, 13, 24, 25, 399, 400}) {
    cudaFaults.callsToGo = call;
    ASSERT_EQ(cudaFaults.watch([&] { return attempt(request); }), CDIFF_OK);
    const bool warns = std::string(report.warning).find("The GPU failed") != std::string::npos;
    EXPECT_EQ(report.backend == CDIFF_BACKEND_CPU, warns || call == 0) << call; // 0 finds no GPU
    EXPECT_TRUE(near(request.result(), expected, 1e-5));
    warned += warns;
  }
  EXPECT_GE(warned, 4); // the others struck a call that only clears an error
}

TEST_P(Repetition, HoldsNoMoreAfter500RunsThanAfterOne) {
  Faults& faults = GetParam() == CDIFF_BACKEND_CUDA ? cudaFaults : hostFaults;
  Request small(noise({20, 20, 20})), large(noise({30, 20, 20}));
  faults.callsToGo = -1;
  faults.held = 0;
  const int period = 4 * 7; // of the models and the sizes below
  std::vector<long> held, bytes;
  for (int i = 0; i < 500; i++) {
    settings.model = allModels[i % 4];
    small.description.version = 1 + i / 10;
    ASSERT_EQ(faults.watch([&] { return attempt(i % 7 == 6 ? large : small); }), CDIFF_OK);
    held.push_back(faults.held);
    bytes.push_back(faults.bytes);
    ASSERT_EQ(held[i], held[0]);
    ASSERT_EQ(bytes[i], bytes[i % period]);
  }
  EXPECT_EQ(bytes[0] > 0, GetParam() == CDIFF_BACKEND_CUDA); // these are the GPU's
}

} // namespace
