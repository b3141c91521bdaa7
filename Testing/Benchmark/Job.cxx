#include "Job.h"

#include "Fixture.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <stdexcept>

namespace {

// From 0 to 1, whatever the thread.
double noiseAt(uint64_t i) {
  i = (i + 1) * 0x9E3779B97F4A7C15;
  i = (i ^ i >> 31) * 0xBF58476D1CE4E5B9;
  return double(i >> 40) * 0x1p-24;
}

template <class T, class Value> Memory fill(double samples, Value value) {
  const auto count = int64_t(samples);
  Memory memory = allocate(count * sizeof(T));
  T* const values = reinterpret_cast<T*>(memory.get());
#pragma omp parallel for
  for (int64_t i = 0; i < count; i++)
    values[i] = T(value(i));
  return memory;
}

double valueAt(const void* data, cdiff_type type, int64_t i) {
  return type == CDIFF_FLOAT32 ? static_cast<const float*>(data)[i]
                               : static_cast<const double*>(data)[i];
}

} // namespace

Memory allocate(size_t bytes) {
  Memory memory(static_cast<char*>(std::malloc(bytes)), std::free);
  if (!memory)
    throw std::bad_alloc();
  return memory;
}

std::vector<double> medians(const std::vector<Timed>& runs) {
  constexpr int timed = 5;
  std::vector<std::array<double, 1 + timed>> seconds(runs.size());
  for (int turn = 0; turn <= timed; turn++)
    for (size_t i = 0; i < runs.size(); i++)
      seconds[i][turn] = runs[i]();
  std::vector<double> middles;
  for (auto& ofOne : seconds) {
    std::sort(ofOne.begin() + 1, ofOne.end());
    middles.push_back(ofOne[1 + timed / 2]);
  }
  return middles;
}

double secondsOf(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

Job::Job(std::array<int64_t, 3> size, cdiff_type type, cdiff_backend backend)
    : settings(defaults()), input(nullptr, std::free), extra(nullptr, std::free),
      checked(nullptr, std::free) {
  settings.iterations = 100;
  settings.time_step = 0.125;
  settings.method = CDIFF_METHOD_STEPS;
  settings.backend = backend;
  image.struct_size = sizeof image;
  std::copy(size.begin(), size.end(), image.size);
  std::fill_n(image.spacing, 3, 1);
  image.components = 1;
  input =
      type == CDIFF_FLOAT32 ? fill<float>(samples(), noiseAt) : fill<double>(samples(), noiseAt);
  image.input = {input.get(), type};
  image.output_type = type;
  report.struct_size = sizeof report;
}

void Job::addMask() {
  extra = fill<uint8_t>(samples(), [](int64_t i) { return noiseAt(~(i / 64)) > 0.2; });
  image.mask = {extra.get(), CDIFF_UINT8};
}

void Job::addDiffusivity() {
  extra = fill<float>(samples(), [](int64_t i) { return 0.1 + 0.9 * noiseAt(~i); });
  image.diffusivity = {extra.get(), CDIFF_FLOAT32};
}

void Job::addHeat() {
  extra = fill<float>(samples(), [](int64_t i) { return 0.5 + 0.1 * noiseAt(~i); });
  image.diffusivity = image.capacity = image.source = {extra.get(), CDIFF_FLOAT32};
  settings.time_step = 1e-3; // so that the values stay near 1
}

void Job::makeMostlyZero() {
  input = fill<float>(samples(), [](int64_t i) { return i % 2000003 == 0; });
  image.input.data = input.get();
}

void Job::blurBy(double width) {
  settings.gaussian_width = width;
  settings.iterations = defaults().iterations;
  settings.method = defaults().method;
}

double Job::samples() const {
  return double(image.size[0] * image.size[1] * image.size[2]);
}

size_t Job::bytes() const {
  return size_t(samples()) * bytesOf(image.output_type);
}

std::string Job::name() const {
  std::string text = std::to_string(image.size[0]) + "x" + std::to_string(image.size[1]);
  if (image.size[2] > 1)
    text += "x" + std::to_string(image.size[2]);
  const char* const models[] = {"", ", Perona-Malik", ", ITK Gradient", ", ITK Curvature"};
  return text + (image.output_type == CDIFF_FLOAT32 ? " float" : " double") +
         models[settings.model] + (image.mask.data ? ", mask" : "") +
         (image.diffusivity.data ? ", diffusivity array" : "") +
         (image.source.data ? ", capacity and source" : "");
}

double Job::rate(double seconds) const {
  return samples() * double(settings.iterations) / seconds / 1e9;
}

void Job::runInto(cdiff_context* context, char* output) {
  image.output = output;
  if (cdiff_run(context, &settings, &image, &report) != CDIFF_OK)
    throw std::runtime_error(cdiff_message(context));
}

Memory Job::run(cdiff_context* context) {
  Memory output = allocate(bytes());
  runInto(context, output.get());
  return output;
}

double Job::hostToHost(cdiff_context* context) {
  Memory output(nullptr, std::free);
  return secondsOf([&] { output = run(context); });
}

void Job::check(const char* output) {
  if (!checked) {
    const cdiff_settings timed = settings;
    settings.backend = CDIFF_BACKEND_CPU;
    settings.memory_limit = 0;
    settings.threads = timed.backend == CDIFF_BACKEND_CPU ? 3 : 0;
    checked = run(makeContext().get());
    settings = timed;
  }
  compare(output, checked.get());
}

void Job::compare(const char* output, const char* expected) const {
  const double allowed = tolerance(settings.model, image.output_type);
  const auto count = int64_t(samples());
  int64_t wrong = 0;
#pragma omp parallel for reduction(+ : wrong)
  for (int64_t i = 0; i < count; i++)
    wrong += !(std::abs(valueAt(output, image.output_type, i) -
                        valueAt(expected, image.output_type, i)) <= allowed);
  if (wrong > 0)
    throw std::runtime_error(name() + ": " + std::to_string(wrong) + " values are wrong");
}
