// Threads that stand in for MPI ranks. A swap blocks until its peer makes the matching call.
#pragma once

#include "cuda_diffusion.h"

#include <algorithm>
#include <condition_variable>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <map>
#include <mutex>
#include <queue>
#include <thread>
#include <vector>

class ThreadComm {
public:
  static void run(int ranks, const std::function<void(const cdiff_team&)>& work) {
    ThreadComm shared;
    std::vector<std::thread> threads;
    threads.reserve(ranks);
    for (int rank = 0; rank < ranks; rank++)
      threads.emplace_back([&, rank] {
        Member member{shared, rank, ranks};
        work({sizeof(cdiff_team), rank, ranks, reduce, swap, &member});
      });
    for (std::thread& thread : threads)
      thread.join();
  }

private:
  struct Member {
    ThreadComm& comm;
    int rank, ranks;
  };

  void send(int from, int to, const void* data, size_t bytes) {
    const std::lock_guard lock(mutex);
    const auto* first = static_cast<const char*>(data);
    mail[{from, to}].emplace(first, first + bytes);
    arrived.notify_all();
  }

  void receive(int from, int to, void* data, size_t bytes) {
    std::unique_lock lock(mutex);
    auto& box = mail[{from, to}];
    arrived.wait(lock, [&] { return !box.empty(); });
    if (box.front().size() != bytes)
      std::abort(); // the ranks have fallen out of step
    std::copy(box.front().begin(), box.front().end(), static_cast<char*>(data));
    box.pop();
  }

  static void swap(void* user, int peer, const void* out, size_t outBytes, void* in,
                   size_t inBytes) {
    const Member& me = *static_cast<Member*>(user);
    me.comm.send(me.rank, peer, out, outBytes);
    me.comm.receive(peer, me.rank, in, inBytes);
  }

  static void reduce(void* user, double* values, size_t count, cdiff_reduction reduction) {
    const Member& me = *static_cast<Member*>(user);
    for (int rank = 0; rank < me.ranks; rank++)
      me.comm.send(me.rank, rank, values, count * sizeof *values);
    std::vector<double> theirs(count);
    for (int rank = 0; rank < me.ranks; rank++) {
      me.comm.receive(rank, me.rank, theirs.data(), count * sizeof *values);
      for (size_t i = 0; i < count; i++)
        values[i] = rank == 0                ? theirs[i]
                    : reduction == CDIFF_SUM ? values[i] + theirs[i]
                                             : std::max(values[i], theirs[i]);
    }
  }

  std::mutex mutex;
  std::condition_variable arrived;
  std::map<std::pair<int, int>, std::queue<std::vector<char>>> mail;
};
