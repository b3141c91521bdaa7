// Each host allocation and each CUDA call fails in turn.
#include "Faults.h"
#include "Reference.h"
#include "Scenarios.h"
#include "ThreadComm.h"

#include <algorithm>
#include <climits>
#include <iterator>

namespace {

class Fault : public OnBackend {
protected:
  struct Job {
    const Scenario& scenario;
    Image image;
    Cuts cuts;
    int ranks = 1;
  };

  // What each rank was told.
  struct Answer {
    cdiff_status status;
    std::string message;
    cdiff_report report;
  };

  // Sets the settings for it, but for the transfer.
  Job prepare(const Scenario& scenario, Size size, const Cuts& cuts = {}) {
    const cdiff_transfer transfer = settings.transfer;
    settings = defaults();
    settings.backend = GetParam();
    settings.transfer = transfer;
    settings.threads = 1;
    settings.threshold = 0.5;
    settings.noise_scale = settings.feature_scale = 0; // as the reference needs among walls
    settings.strength = 0.1;
    settings.noise_level = 0.08; // which is tuned in a few steps
    settings.tolerance = 0.1;
    settings.frame_tolerance = 1;
    settings.axis = CDIFF_ALL_AXES;
    if (scenario.is(Scenario::Weighted) &&
        (!scenario.solves() || !cuts[2].empty())) // which takes halos
      settings.boundary[2] = CDIFF_PERIODIC;
    Image image =
        bands(size, CDIFF_FLOAT32,
              scenario.is(Scenario::Shared) && scenario.filter == CDIFF_FILTER_DIFFUSION ? 2 : 1);
    if (!scenario.convolves())
      image = withWalls(image, Walls::Mask);
    image = applyScenario(scenario, image, settings);
    if (scenario.is(Scenario::Long) &&
        scenario.is(Scenario::Heated)) // whose every term is several calls
      settings.iterations = 101;
    return {scenario, image, cuts};
  }

  std::vector<Answer> ask(Faults& faults, const std::vector<Context>& contexts,
                          const Split& split) {
    std::vector<Answer> answers(contexts.size());
    const auto work = [&](const cdiff_team& comm) {
      const std::vector<cdiff_image> pieces = split.piecesOf(comm.rank, comm.ranks);
      cdiff_context* own = contexts[comm.rank].get();
      Answer& answer = answers[comm.rank];
      answer.report.struct_size = sizeof answer.report;
      answer.status = cdiff_run_pieces(own, &settings, pieces.data(), int(pieces.size()),
                                       comm.ranks > 1 ? &comm : nullptr, &answer.report);
      answer.message = cdiff_message(own);
    };
    return faults.watch([&] {
      contexts.size() > 1 ? ThreadComm::run(int(contexts.size()), work)
                          : work({sizeof(cdiff_team), 0, 1, nullptr, nullptr, nullptr});
      return answers;
    });
  }

  // Fails one call of a job in new contexts. The failure must be told to all ranks, leak nothing,
  // and leave the contexts usable. Returns the count of calls, if the job ended before that one.
  long failCall(Faults& faults, long call, const Job& job, const Split& expected) {
    SCOPED_TRACE("call " + std::to_string(call));
    faults.held = 0;
    faults.callsToGo = call;
    std::vector<Context> contexts;
    contexts.reserve(job.ranks);
    for (int rank = 0; rank < job.ranks; rank++)
      contexts.push_back(faults.watch(makeContext));
    const bool exist = std::count(contexts.begin(), contexts.end(), nullptr) == 0;
    const Split split(job.image, job.cuts, settings.filter);
    const std::vector<Answer> answers =
        exist ? ask(faults, contexts, split) : std::vector<Answer>();
    const long left = faults.callsToGo.exchange(-1);
    for (const Answer& answer : answers) {
      EXPECT_EQ(answer.status, answers[0].status);
      EXPECT_EQ(answer.message, answers[0].message);
      EXPECT_TRUE(answer.report.warning == warning || !answer.report.warning[0])
          << answer.report.warning;
    }
    if (exist && answers[0].status != CDIFF_OK) {
      EXPECT_NE(answers[0].status, CDIFF_INVALID) << answers[0].message;
      EXPECT_GT(answers[0].message.size(), 20);
      EXPECT_EQ(ask(faults, contexts, split)[0].status, CDIFF_OK);
    }
    if (exist) {
      EXPECT_TRUE(sameResult(split.result(), expected.result(), job.image.type));
      EXPECT_TRUE(sameBits(split.flux(), expected.flux()));
      EXPECT_EQ(split.filled(), expected.filled());
    }
    const long leaked = faults.watch([&] {
      contexts.clear();
      return faults.held.load();
    });
    EXPECT_EQ(leaked, 0);
    return call - left;
  }

  // Sets the report. The CUDA runtime is linked in too, and keeps what it allocates in a first run.
  void runUnharmed(const Job& job, const Split& split) {
    Faults none;
    std::vector<Context> contexts;
    std::generate_n(std::back_inserter(contexts), job.ranks, makeContext);
    const Answer answer = ask(none, contexts, split)[0];
    EXPECT_EQ(answer.status, CDIFF_OK) << answer.message;
    report = answer.report;
    warning = report.warning;
  }

  void failEachCall(Faults& faults, const Job& job) {
    if (HasFailure())
      return;
    SCOPED_TRACE(job.scenario.name + describe(job.image));
    const Split expected(job.image, job.cuts, settings.filter);
    runUnharmed(job, expected);
    EXPECT_TRUE(ranAs(job.scenario, report));
    if (settings.filter == CDIFF_FILTER_DIFFUSION) {
      EXPECT_TRUE(near(expected.result(), reference(job.image, settings), 1e-3));
    }
    const long never = LONG_MAX, calls = failCall(faults, never, job, expected);
    EXPECT_GT(calls, 10);
    // Past this many, they are a GPU's same few for each slab, tile or halo. A sample stands in.
    const long many = 1300, ends = 100, stride = calls > many ? (calls / ends) | 1 : 1;
    for (long call = 0; call < calls && !HasFailure(); call++)
      if (call < ends || call >= calls - ends || call % stride == 0)
        failCall(faults, call, job, expected);
  }

  void failEachCallOfEachScenario(Faults& faults, const Cuts& cuts, int ranks = 1) {
    for (const Scenario& scenario : allScenarios) {
      Job job = prepare(scenario, scenario.solves() ? Size{5, 1, 9} : Size{16, 1, 16}, cuts);
      job.ranks = ranks;
      failEachCall(faults, job);
    }
  }

  // The steady solver has no other path, but refuses.
  void failEachCallUnderALimit(Faults& faults) {
    for (const Scenario& scenario : allScenarios) {
      if (scenario.solves())
        continue;
      const Size small{8, 1, scenario.filter == CDIFF_FILTER_DENOISE ? 120 : 48};
      const Job job = prepare(scenario, scenario.convolves() ? Size{16, 1, 600} : small);
      for (int run = 0; run < 2; run++) { // the first may count a GPU's copy of the arrays
        runUnharmed(job, Split(job.image, {}, settings.filter));
        settings.memory_limit = report.working_bytes - 1;
        if (GetParam() == CDIFF_BACKEND_CPU)
          break;
      }
      settings.memory_limit = settings.memory_limit * 4 / 5;
      failEachCall(faults, job);
      EXPECT_LE(report.working_bytes, settings.memory_limit) << scenario.name;
    }
  }

  const Cuts halves{{{}, {}, {4}}};
  std::string warning; // of the job when nothing fails
};

class HostFault : public Fault {
protected:
  HostFault() { settings.transfer = CDIFF_PAGEABLE; } // whose ring comes from malloc
};
ON_BOTH_BACKENDS(HostFault);

class CudaFault : public Fault {};
SUITE_ON(CudaFault, CDIFF_BACKEND_CUDA);

class RankFault : public Fault {};
SUITE_ON(RankFault, CDIFF_BACKEND_CPU);

class Repetition : public OnBackend {};
ON_BOTH_BACKENDS(Repetition);

TEST_P(HostFault, InAWholeImageIsToldAndLeaksNothing) {
  failEachCallOfEachScenario(hostFaults, {});
}

TEST_P(CudaFault, InAWholeImageIsToldAndLeaksNothing) {
  failEachCallOfEachScenario(cudaFaults, {});
}

TEST_P(HostFault, InPiecesIsToldAndLeaksNothing) {
  failEachCallOfEachScenario(hostFaults, halves);
}

TEST_P(CudaFault, InPiecesIsToldAndLeaksNothing) {
  failEachCallOfEachScenario(cudaFaults, halves);
}

TEST_P(HostFault, UnderALimitIsToldAndLeaksNothing) {
  failEachCallUnderALimit(hostFaults);
}

TEST_P(CudaFault, UnderALimitIsToldAndLeaksNothing) {
  failEachCallUnderALimit(cudaFaults);
}

// The ranks share the count of calls, so a run strikes most of each one's, and not always the same.
TEST_P(RankFault, IsToldToAll) {
  failEachCallOfEachScenario(hostFaults, halves, 2);
}

TEST_P(CudaFault, InAVolumeWithAnyTransferIsToldAndLeaksNothing) {
  for (const cdiff_transfer transfer : {CDIFF_PINNED, CDIFF_UNIFIED, CDIFF_PAGEABLE}) {
    settings.transfer = transfer;
    for (const Scenario& scenario : allScenarios)
      if (scenario.model == CDIFF_ITK_GRADIENT || scenario.convolves())
        failEachCall(cudaFaults, prepare(scenario, {16, 16, 6}, halves));
  }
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
