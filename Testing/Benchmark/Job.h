// A large job on random data, and ways to time it.
#pragma once

#include "cuda_diffusion.h"

#include <array>
#include <functional>
#include <memory>
#include <string>
#include <vector>

using Memory = std::unique_ptr<char, decltype(&std::free)>;

// Untouched, as a new array's is.
Memory allocate(size_t bytes);

// Each returns its own seconds.
using Timed = std::function<double()>;

// The median of five runs of each, after one to warm up. They take turns, so that a busy machine
// slows all alike.
std::vector<double> medians(const std::vector<Timed>& runs);

inline double median(const Timed& run) {
  return medians({run}).front();
}

double secondsOf(const std::function<void()>& work);

class Job {
public:
  // 100 linear steps on noise.
  Job(std::array<int64_t, 3> size, cdiff_type type, cdiff_backend backend);

  void addMask();
  void addDiffusivity();
  void addHeat(); // a diffusivity, a capacity and a source, which are all one array
  void makeMostlyZero();

  // With the default iterations and method.
  void blurBy(double width);

  double samples() const;
  size_t bytes() const;
  std::string name() const;

  // Gvoxel-steps/s
  double rate(double seconds) const;

  // Runs through the public interface, into fresh memory, which it returns.
  Memory run(cdiff_context* context);

  void runInto(cdiff_context* context, char* output);

  // The first, from the call to its return.
  double hostToHost(cdiff_context* context);

  // Throws unless `output` agrees with a run of the CPU back end on other tiles, which the tests
  // hold to the reference.
  void check(const char* output);
  void compare(const char* output, const char* expected) const;

  cdiff_settings settings{};
  cdiff_image image{};
  cdiff_report report{};

private:
  Memory input, extra, checked;
};
