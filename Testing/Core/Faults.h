// What the wrappers of allocations and CUDA calls share with the tests that make them fail.
#pragma once

#include <atomic>

struct Faults {
  std::atomic<long> callsToGo{-1}; // the call that finds 0 here fails
  std::atomic<long> held{0};       // resources taken and not given back
  std::atomic<long> bytes{0};      // of the GPU's memory and of pinned memory among them
  std::atomic<bool> watching{false};

  bool strikes() { return watching && callsToGo-- == 0; }
  void count(long change) { held += watching ? change : 0; }

  // Only calls made during the work fail, or are counted.
  template <class Work> auto watch(Work work) {
    watching = true;
    auto result = work();
    watching = false;
    return result;
  }
};

inline Faults hostFaults, cudaFaults;

#define JOIN_NOW(a, b) a##b
#define JOIN(a, b) JOIN_NOW(a, b)
#define REAL(name) JOIN(__real_, name)

// Opens the definition of a function's wrapper, in which REAL(name) is the function itself.
#define WRAP(name, Result, parameters)                                                             \
  extern "C" Result REAL(name) parameters;                                                         \
  extern "C" Result JOIN(__wrap_, name) parameters
