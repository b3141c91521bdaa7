// How a job runs must not change a bit of its result.
#include "Fixture.h"
#include "Reference.h"

#include <cfenv>
#include <cmath>
#include <future>

namespace {

class Execution : public OnBackend {};
ON_BOTH_BACKENDS(Execution);

class Gpu : public OnBackend {};
SUITE_ON(Gpu, CDIFF_BACKEND_CUDA);

TEST_P(Execution, GivesTheSameBitsOnAnyNumberOfThreads) {
  const Image image = withWalls(noise({150, 70, 60}), Walls::Mask);
  for (const cdiff_model model : allModels) {
    settings.model = model;
    settings.threads = 1;
    const Values expected = run(image);
    for (const int threads : {2, 5}) {
      settings.threads = threads;
      EXPECT_TRUE(sameBits(run(image), expected)) << describe(image);
    }
  }
}

TEST_P(Execution, OfEveryRecipeIgnoresThreadsBlockSizeAndTransfer) {
  for (const Recipe recipe : allRecipes) {
    const Image image = use(recipe, withWalls(bands({35, 19, 11}, CDIFF_FLOAT32, 2), Walls::Mask));
    const auto runWith = [&](int threads, int blockSize, cdiff_transfer transfer) {
      context = makeContext(); // which knows no tuning
      settings.threads = threads, settings.block_size = blockSize, settings.transfer = transfer;
      return run(image);
    };
    const Values expected = runWith(1, 0, CDIFF_PINNED);
    EXPECT_TRUE(sameBits(runWith(2, 32, CDIFF_PAGEABLE), expected)) << describe(image);
    EXPECT_TRUE(sameBits(runWith(5, 1024, CDIFF_UNIFIED), expected)) << describe(image);
  }
}

// Large enough to go in slabs with all of it in memory; its one wall arrives in the last of them.
TEST_P(Execution, GivesTheSameBitsWithAnyStreamsAndTransfer) {
  Image image = noise({301, 256, 290});
  image[{5, 5, 288}] = NAN;
  settings.iterations = 13;
  settings.streams = 1;
  const Values expected = run(image);
  Image result = image, corner = crop(image, {0, 0, 0}, {22, 22, 22});
  result.values = expected;
  corner.values = reference(corner, settings);
  EXPECT_TRUE(near(crop(result, {0, 0, 0}, {9, 9, 9}).values,
                   crop(corner, {0, 0, 0}, {9, 9, 9}).values, 1e-5));
  for (const int streams : {0, 2, 99}) {
    settings.streams = streams;
    settings.transfer = streams == 2 ? CDIFF_PAGEABLE : CDIFF_PINNED;
    EXPECT_TRUE(sameBits(run(image), expected)) << streams;
  }
}

TEST_P(Execution, NeitherFollowsNorChangesTheCallersRounding) {
  const Request first(noise({64, 64, 40}, CDIFF_INT16), CDIFF_INT16), second(noise({64, 64, 40}));
  settings.threads = 2;
  settings.gaussian_width = 1.1;
  for (const Request* request : {&first, &second}) {
    ASSERT_EQ(attempt(*request), CDIFF_OK);
    const Values expected = request->result();
    // A new thread, so that the core's helpers start with its rounding too.
    std::async(std::launch::async, [&] {
      std::fesetround(FE_UPWARD);
      std::feclearexcept(FE_ALL_EXCEPT);
      EXPECT_EQ(attempt(*request), CDIFF_OK);
      EXPECT_EQ(std::fetestexcept(FE_ALL_EXCEPT), 0);
      const volatile float one = 1, denormal = 0x1p-140F;
      EXPECT_GT(one + 0x1p-30F, one);
      EXPECT_GT(denormal * 2 * 0x1p100F, 0);
    }).get();
    EXPECT_TRUE(sameBits(request->result(), expected));
  }
}

TEST_P(Execution, KeepsTwoThreadsWithAContextEachApart) {
  const Image images[] = {noise({90, 70, 50}), noise({33, 200, 1}, CDIFF_FLOAT64)};
  const auto repeat = [this](const Image& image, int blockSize, const Values& expected) {
    const Context own = makeContext();
    cdiff_settings mine = settings;
    mine.block_size = blockSize;
    bool same = true;
    for (int i = 0; i < 20; i++) {
      const Request request(image);
      same &= cdiff_run(own.get(), &mine, &request.description, nullptr) == CDIFF_OK &&
              sameBits(request.result(), expected);
    }
    return same;
  };
  auto first = std::async(std::launch::async, repeat, images[0], 128, run(images[0]));
  auto second = std::async(std::launch::async, repeat, images[1], 0, run(images[1]));
  EXPECT_TRUE(repeat(images[0], 256, run(images[0])));
  EXPECT_TRUE(first.get());
  EXPECT_TRUE(second.get());
}

TEST_P(Execution, NeverServesAStaleInput) {
  const auto runVersion = [this](const Image& image, uint64_t version) {
    Request request(image);
    request.description.version = version;
    EXPECT_EQ(attempt(request), CDIFF_OK);
    EXPECT_TRUE(near(request.result(), reference(image, settings), 1e-3)) << describe(image);
    return report.input_reused != 0;
  };
  const bool keeps = GetParam() == CDIFF_BACKEND_CUDA;
  for (const Walls walls : allWalls) {
    const Image first = withWalls(noise({20, 9, 8}, CDIFF_FLOAT32, 1, 2), walls);
    const Image second = withWalls(noise({20, 9, 8}, CDIFF_FLOAT32, 2, 2), walls, 5);
    EXPECT_FALSE(runVersion(first, 1));
    for (const cdiff_model model : allModels) {
      settings.model = model;
      EXPECT_EQ(runVersion(first, 1), keeps);
    }
    EXPECT_FALSE(runVersion(second, 2));
    EXPECT_EQ(runVersion(second, 2), keeps);
    EXPECT_FALSE(runVersion(first, 0));
    EXPECT_FALSE(runVersion(second, 0));
    EXPECT_FALSE(runVersion(second, 2));
    cdiff_release_memory(context.get());
    EXPECT_FALSE(runVersion(second, 2));
  }
}

TEST_P(Gpu, GivesTheSameBitsWithEveryBlockSize) {
  settings.boundary[1] = CDIFF_PERIODIC;
  settings.iterations = 5;
  for (const cdiff_model model : allModels)
    for (const cdiff_type type : realTypes)
      for (const Walls walls : {Walls::None, Walls::All})
        for (const Size& size : {Size{70, 150, 6}, Size{1300, 9, 1}}) {
          settings.model = model;
          settings.block_size = 0;
          const Image image = withWalls(noise(size, type), walls);
          const Values expected = run(image);
          for (int warps = 1; warps <= 32; warps++) {
            settings.block_size = 32 * warps - warps % 3 * 15;
            ASSERT_TRUE(sameBits(run(image), expected)) << describe(image);
            ASSERT_EQ(report.block_size, 32 * warps);
          }
        }
}

TEST_P(Gpu, GivesTheSameBitsInUnifiedMemory) {
  for (const cdiff_model model : allModels)
    for (const Walls walls : {Walls::None, Walls::All}) {
      settings.model = model;
      const Image image = withWalls(noise({90, 80, 70}, CDIFF_FLOAT32, 1, 2), walls);
      settings.transfer = CDIFF_PINNED;
      const Values expected = run(image);
      settings.transfer = CDIFF_UNIFIED;
      EXPECT_TRUE(sameBits(run(image), expected)) << describe(image);
    }
}

TEST_P(Gpu, RefusesToOversubscribeUnifiedMemory) {
  settings.transfer = CDIFF_UNIFIED;
  settings.memory_limit = 1 << 20;
  EXPECT_EQ(attempt(Request(noise({64, 64, 64}))), CDIFF_OUT_OF_MEMORY);
  EXPECT_NE(message().find("Unified needs 2 MiB"), std::string::npos) << message();
}

TEST_P(Gpu, GivesUpTheKeptInputWhenMemoryIsShort) {
  Request request(noise({64, 64, 64}));
  request.description.version = 1;
  ASSERT_EQ(attempt(request), CDIFF_OK);
  EXPECT_EQ(report.working_bytes, 4 << 20);
  settings.memory_limit = 2 << 20;
  ASSERT_EQ(attempt(request), CDIFF_OK);
  EXPECT_EQ(report.working_bytes, 2 << 20);
  EXPECT_FALSE(report.input_reused);
}

// Large enough for the run to start on a guess, before its last sample has arrived.
TEST_P(Gpu, IsNotMisledByTheSamplesThatArriveFirst) {
  settings.iterations = 3;
  for (const double last : {0.5, -9999.0, 3e35, double(NAN)}) {
    Image image = noise({256, 256, 150});
    image.values.back() = float(last);
    Request request(image);
    request.description.version = 1;
    cdiff_release_memory(context.get());
    ASSERT_EQ(attempt(request), CDIFF_OK);
    const std::vector<char> first = request.output;
    EXPECT_EQ(report.warning[0] != 0, last == -9999);
    ASSERT_EQ(attempt(request), CDIFF_OK);
    EXPECT_TRUE(report.input_reused);
    EXPECT_TRUE(first == request.output) << last;
  }
}

TEST_P(Gpu, KeepsNoInputThatACancelCutShort) {
  Request first(noise({30, 20, 10})), second(noise({30, 20, 10}, CDIFF_FLOAT32, 2));
  first.description.version = 1;
  second.description.version = 2;
  ASSERT_EQ(attempt(first), CDIFF_OK);
  const Values expected = first.result();
  settings.progress = [](void*, double) { return 1; };
  ASSERT_EQ(attempt(second), CDIFF_CANCELLED);
  settings.progress = nullptr;
  ASSERT_EQ(attempt(first), CDIFF_OK);
  EXPECT_TRUE(sameBits(first.result(), expected));
}

TEST_P(Gpu, IsChosenForAllButTinyJobs) {
  settings.backend = CDIFF_BACKEND_AUTOMATIC;
  settings.threads = 16;
  run(noise({16, 16, 16}));
  EXPECT_EQ(std::string(report.device).substr(0, 3), "CPU");
  run(noise({128, 128, 128}));
  EXPECT_EQ(report.backend, CDIFF_BACKEND_CUDA);
}

TEST_P(Gpu, RefusesADeviceThatIsNotThere) {
  settings.device = 99;
  EXPECT_EQ(attempt(Request(noise({4, 4, 4}))), CDIFF_INVALID);
  EXPECT_NE(message().find("Device is 99"), std::string::npos);
}

} // namespace
