// What takes CUDA's own calls to test, on a real GPU or the simulated one.
#include "Fixture.h"

#include <cuda_runtime_api.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstring>
#include <thread>

namespace {

class DeviceArray {
public:
  explicit DeviceArray(const std::vector<char>& host) : bytes(host.size()) {
    if (bytes == 0)
      return;
    EXPECT_EQ(cudaMalloc(&data, bytes), cudaSuccess);
    cudaMemcpyAsync(data, host.data(), bytes, cudaMemcpyHostToDevice, nullptr);
    cudaStreamSynchronize(nullptr);
  }
  ~DeviceArray() {
    if (data)
      cudaFree(data);
  }
  DeviceArray(const DeviceArray&) = delete;
  DeviceArray& operator=(const DeviceArray&) = delete;

  void fetch(std::vector<char>& host) const {
    cudaMemcpyAsync(host.data(), data, bytes, cudaMemcpyDeviceToHost, nullptr);
    cudaStreamSynchronize(nullptr);
  }

  void* data = nullptr;
  size_t bytes;
};

struct DeviceRequest : Request {
  explicit DeviceRequest(const Image& image) : Request(image) {
    description.memory = CDIFF_DEVICE_MEMORY;
    description.input.data = in.data;
    description.output = out.data;
    description.mask.data = masks.data;
    description.diffusivity.data = diffusivities.data;
  }
  Values fetched() {
    out.fetch(output);
    return result();
  }

  DeviceArray in{input}, out{output}, masks{mask}, diffusivities{diffusivity};
};

class Device : public OnBackend {};
SUITE_ON(Device, CDIFF_BACKEND_CUDA);

TEST_P(Device, ArraysGiveTheBitsOfHostArrays) {
  for (const cdiff_model model : allModels)
    for (const int64_t iterations : {0, 7, model == CDIFF_LINEAR ? 900 : 2})
      for (const Walls walls : {Walls::None, Walls::All}) {
        settings.model = model;
        settings.iterations = iterations;
        const Image image = withWalls(noise({33, 20, 19}, CDIFF_FLOAT32, 1, 2), walls);
        DeviceRequest request(image);
        ASSERT_EQ(attempt(request), CDIFF_OK) << message();
        EXPECT_EQ(report.backend, CDIFF_BACKEND_CUDA);
        EXPECT_TRUE(sameBits(request.fetched(), run(image))) << describe(image);
      }
}

TEST_P(Device, ArraysGiveTheBitsOfHostArraysInEveryRecipe) {
  for (const Recipe recipe : allRecipes)
    for (const Image& plain : {bands({35, 1, 19}, CDIFF_FLOAT64),
                               withWalls(bands({13, 11, 12}, CDIFF_FLOAT32, 2), Walls::Mask)}) {
      const Image image = use(recipe, plain);
      DeviceRequest request(image);
      ASSERT_EQ(attempt(request), CDIFF_OK) << message() << describe(image);
      context = makeContext(); // which knows no tuning
      EXPECT_TRUE(sameBits(request.fetched(), run(image))) << describe(image);
    }
}

TEST_P(Device, ArraysMayHaveStrides) {
  Image image = noise({20, 20, 9}, CDIFF_INT16);
  DeviceRequest request(image);
  const int64_t transposed[] = {20, 1, 400, 0};
  request.description.strides.input = request.description.strides.output = transposed;
  settings.axis_weights[0] = 0;
  ASSERT_EQ(attempt(request), CDIFF_OK) << message();
  std::swap(settings.axis_weights[0], settings.axis_weights[1]);
  EXPECT_TRUE(sameBits(request.fetched(), run(image)));
}

TEST_P(Device, ArraysAreReadAfterTheWorkOnTheirStream) {
  const Image image = noise({33, 20, 19});
  for (const int64_t iterations : {10, 0}) {
    settings.iterations = iterations;
    const Values expected = run(image); // which also loads the kernels, and so waits for the device
    DeviceRequest source(image), request(constant(image.size, 0));
    ASSERT_EQ(attempt(request), CDIFF_OK);
    cudaStream_t stream = nullptr;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    cudaLaunchHostFunc(
        stream, [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(50)); }, nullptr);
    cudaMemcpyAsync(request.in.data, source.in.data, source.in.bytes, cudaMemcpyDeviceToDevice,
                    stream);
    request.description.stream = stream;
    ASSERT_EQ(attempt(request), CDIFF_OK);
    EXPECT_TRUE(sameBits(request.fetched(), expected));
    cudaStreamDestroy(stream);
  }
}

TEST_P(Device, ArraysThatCannotRunAreRefused) {
  DeviceRequest request(noise({64, 64, 64}));
  const auto expectRefusal = [&](cdiff_status status, const char* words) {
    EXPECT_EQ(attempt(request), status);
    EXPECT_NE(message().find(words), std::string::npos) << message();
  };
  settings.memory_limit = 1 << 20;
  expectRefusal(CDIFF_OUT_OF_MEMORY, "needs 2 MiB more at once");
  request.description.input.data = request.input.data();
  expectRefusal(CDIFF_INVALID, "one of its arrays does not");
  settings.backend = CDIFF_BACKEND_CPU;
  expectRefusal(CDIFF_INVALID, "The CPU cannot read");
}

TEST_P(Device, PinsTwoResultsAtMostAndNoneForASingleRun) {
  const auto isPinned = [](const void* memory) {
    cudaPointerAttributes where{};
    cudaPointerGetAttributes(&where, memory);
    return where.type == cudaMemoryTypeHost;
  };
  Request request(noise({64, 64, 64}));
  std::vector<void*> lent;
  for (int i = 0; i < 4; i++) {
    lent.push_back(request.description.output =
                       cdiff_take_result(context.get(), request.output.size()));
    ASSERT_EQ(attempt(request), CDIFF_OK);
    EXPECT_EQ(std::count_if(lent.begin(), lent.end(), isPinned), i == 0 ? 0 : 2);
  }
  cdiff_release_memory(context.get());
  EXPECT_EQ(std::count_if(lent.begin(), lent.end(), isPinned), 0);
  std::for_each(lent.begin(), lent.end(), cdiff_give_back);
}

// As PyTorch's to("cuda", non_blocking=True) does, which is asynchronous from pinned memory alone.
TEST_P(Device, LeavesAResultAloneUntilTheCallersCopyOfItIsDone) {
  enum Next { TakenAgain, WrittenByTheCpu, Released };
  for (const Next next : {TakenAgain, WrittenByTheCpu, Released}) {
    settings.backend = CDIFF_BACKEND_CUDA;
    Request request(constant({64, 64, 64}, 1));
    const size_t bytes = request.output.size();
    void* const lent = request.description.output = cdiff_take_result(context.get(), bytes);
    for (int i = 0; i < 2; i++)
      ASSERT_EQ(attempt(request), CDIFF_OK);
    DeviceArray copy(request.output);
    cudaStream_t stream = nullptr;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    cudaLaunchHostFunc(
        stream, [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(50)); }, nullptr);
    cudaMemcpyAsync(copy.data, lent, bytes, cudaMemcpyHostToDevice, stream);
    if (next == WrittenByTheCpu) {
      Request other(constant({64, 64, 64}, 2));
      other.description.output = lent;
      settings.backend = CDIFF_BACKEND_CPU;
      ASSERT_EQ(cdiff_run(makeContext().get(), &settings, &other.description, nullptr), CDIFF_OK);
    } else {
      if (next == TakenAgain) {
        cdiff_give_back(lent);
        ASSERT_EQ(cdiff_take_result(context.get(), bytes), lent);
      } else {
        cdiff_release_memory(context.get());
      }
      std::memset(lent, 0, bytes);
    }
    cudaStreamDestroy(stream);
    cudaDeviceSynchronize();
    copy.fetch(request.output);
    EXPECT_TRUE(sameBits(request.result(), Values(bytes / sizeof(float), 1))) << next;
    cdiff_give_back(lent);
    cdiff_release_memory(context.get());
  }
}

TEST_P(Device, ArraysHaveTheirLabelsCounted) {
  settings.filter = CDIFF_FILTER_TORTUOSITY;
  Image image = noise({200, 70, 21}, CDIFF_UINT8);
  for (double& label : image.values)
    label = std::floor(label / 40);
  const double phases[] = {1, 1, 2, 0.5};
  ASSERT_EQ(cdiff_set(nullptr, &settings, "Phases", phases, 4), CDIFF_OK);
  ASSERT_EQ(attempt(DeviceRequest(image)), CDIFF_OK) << message();
  ASSERT_EQ(report.label_count, 3);
  for (int i = 0; i < 3; i++)
    EXPECT_EQ(report.label_shares[i],
              double(std::count(image.values.begin(), image.values.end(), i)) / image.samples());
}

} // namespace
