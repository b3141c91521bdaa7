// Machines with several GPUs, slow ones and crowded ones.
#include "Fixture.h"
#include "Simulated.h"
#include "ThreadComm.h"

namespace {

using simulated::gpus;

class Machine : public OnBackend {
protected:
  void SetUp() override {
    OnBackend::SetUp();
    gpus().assign(3, {});
    simulated::forgetCurrentGpu();
  }

  void TearDown() override {
    context.reset();
    gpus().assign(1, {});
    simulated::forgetCurrentGpu();
  }

  std::string deviceFor(const Image& image) {
    run(image);
    return report.device;
  }

  // Each rank has half of an image. Returns the reports.
  std::vector<cdiff_report> runOnTwoRanks(const std::function<void(int)>& prepare) {
    std::vector<cdiff_report> reports(2);
    settings.threads = 1;
    ThreadComm::run(2, [&](const cdiff_team& comm) {
      prepare(comm.rank);
      Request request(noise({128, 128, 64}));
      request.description.start[2] = 64 * int64_t(comm.rank);
      reports[comm.rank].struct_size = sizeof(cdiff_report);
      EXPECT_EQ(cdiff_run_pieces(makeContext().get(), &settings, &request.description, 1, &comm,
                                 &reports[comm.rank]),
                CDIFF_OK);
    });
    return reports;
  }

  const Image small = noise({64, 64, 64});
};
SUITE_ON(Machine, CDIFF_BACKEND_CUDA);

TEST_P(Machine, GetsNoContextOnAGpuThatIsNotUsed) {
  settings.device = 2;
  settings.threads = 3;
  Request request(small);
  request.description.output = cdiff_take_result(context.get(), request.output.size());
  for (int i = 0; i < 2; i++)
    ASSERT_EQ(attempt(request), CDIFF_OK);
  context.reset();
  cdiff_give_back(request.description.output);
  EXPECT_FALSE(gpus()[0].hasContext || gpus()[1].hasContext);
  EXPECT_EQ(gpus()[2].usedBytes, 0);
  EXPECT_EQ(simulated::currentGpu(), -1);
}

TEST_P(Machine, LeavesTheCallerItsGpuAndNoError) {
  cudaSetDevice(1);
  gpus()[0].busy = true;
  for (const int device : {2, 0, -1}) {
    settings.device = device;
    EXPECT_EQ(attempt(Request(small)), device == 0 ? CDIFF_NO_DEVICE : CDIFF_OK);
    EXPECT_EQ(simulated::currentGpu(), 1);
    EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  }
}

TEST_P(Machine, PassesOverAGpuThatIsBusyOrFull) {
  EXPECT_EQ(deviceFor(small), "Simulated GPU 0");
  EXPECT_FALSE(gpus()[1].hasContext);
  cdiff_release_memory(context.get());
  gpus()[0].busy = true;
  EXPECT_EQ(deviceFor(small), "Simulated GPU 1");
  gpus()[1].usedBytes += gpus()[1].totalBytes - (100 << 20);
  EXPECT_EQ(deviceFor(small), "Simulated GPU 2");
  gpus()[2].busy = true;
  settings.backend = CDIFF_BACKEND_AUTOMATIC;
  EXPECT_EQ(deviceFor(small).substr(0, 3), "CPU");
  EXPECT_NE(std::string(report.warning).find("the GPU can spare 0 MiB"), std::string::npos)
      << report.warning;
}

TEST_P(Machine, SplitsAGpuOnlyAmongTheRanksThatShareIt) {
  for (simulated::Gpu& gpu : gpus())
    gpu.totalBytes = 280 << 20; // of which half leaves 12 MiB beside the margin
  settings.precision = CDIFF_PRECISION_DOUBLE;
  const uint64_t shared =
      runOnTwoRanks([](int) { simulated::showThisThreadOnly(1); })[0].working_bytes;
  const uint64_t own = runOnTwoRanks(simulated::showThisThreadOnly)[0].working_bytes;
  EXPECT_LT(shared, 15 << 20);
  EXPECT_GT(own, 18 << 20);
  EXPECT_STREQ(runOnTwoRanks([](int) {})[1].device, "Simulated GPU 1");
}

TEST_P(Machine, ThatIsSlowInDoubleIsAskedForProgressMoreOften) {
  int calls = 0;
  settings.progress_user = &calls;
  settings.progress = [](void* count, double) { return ++*static_cast<int*>(count) * 0; };
  settings.iterations = 100;
  gpus()[1].multiprocessors = 20;
  gpus()[1].doubleSlowdown = 64;
  const auto countOn = [&](int device) {
    calls = 0;
    settings.device = device;
    run(noise({128, 128, 64}, CDIFF_FLOAT64));
    return calls;
  };
  const int fast = countOn(0), slow = countOn(1);
  EXPECT_GE(slow, fast + 4);
}

TEST_P(Machine, UploadsSamplesInTheirOwnTypeAndOnlyOnce) {
  Request request(noise({64, 64, 64}, CDIFF_UINT8));
  request.description.version = 1;
  for (int i = 1; i <= 2; i++) {
    settings.diffusivity = i;
    ASSERT_EQ(attempt(request), CDIFF_OK);
    EXPECT_EQ(gpus()[0].uploadedBytes, 64 * 64 * 64);
  }
}

TEST_P(Machine, ThatIsSlowInDoubleLeavesThatToTheCpu) {
  settings.backend = CDIFF_BACKEND_AUTOMATIC;
  settings.threads = 16;
  settings.iterations = 100;
  settings.device = 1;
  gpus()[1].multiprocessors = 20;
  const Image floats = noise({128, 128, 64}), doubles = noise(floats.size, CDIFF_FLOAT64);
  EXPECT_EQ(deviceFor(doubles), "Simulated GPU 1");
  gpus()[1].doubleSlowdown = 64;
  EXPECT_EQ(deviceFor(doubles).substr(0, 3), "CPU");
  EXPECT_EQ(deviceFor(floats), "Simulated GPU 1");
}

} // namespace
