// What a process may use of a machine that confines it, or that it shares with other ranks.
#include <gtest/gtest.h>

#include <cmath>
#include <string>
#include <vector>

extern "C" {
#include "runtime/node.h"
}

#include <omp.h>
#include <sched.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

namespace {

constexpr double gibibyte = 1 << 30;

// A /proc and a /sys of its own.
class Confined : public testing::Test {
protected:
  void TearDown() override { std::filesystem::remove_all(root); }

  void write(const std::string& path, const std::string& text) const {
    std::filesystem::create_directories((root / path).parent_path());
    std::ofstream(root / path) << text;
  }

  double amount(int which) const {
    cd_quota quotas[CD_QUOTAS];
    cd_read_quotas(root.c_str(), quotas);
    return quotas[which].amount;
  }

  std::filesystem::path root = testing::TempDir() + "confined-" + std::to_string(getpid());
};

TEST_F(Confined, ByTheTightestAncestorOfItsGroupInVersion2) {
  write("proc/self/cgroup", "0::/slurm/job_7/step_0\n");
  write("proc/meminfo", "MemTotal: 9000 kB\nMemFree: 10 kB\nMemAvailable:    2048 kB\n");
  write("sys/fs/cgroup/slurm/job_7/step_0/memory.max", "max\n");
  write("sys/fs/cgroup/slurm/job_7/step_0/cpu.max", "max 100000\n");
  EXPECT_EQ(amount(CD_MACHINE_BYTES), 2 << 20);
  EXPECT_TRUE(std::isinf(amount(CD_GROUP_BYTES)) && std::isinf(amount(CD_QUOTA_CORES)));
  write("sys/fs/cgroup/slurm/job_7/memory.max", "1000\n");
  write("sys/fs/cgroup/slurm/job_7/memory.current", "900\n");
  write("sys/fs/cgroup/slurm/job_7/memory.stat", "anon 400\ninactive_file 300\nactive_file 200\n");
  write("sys/fs/cgroup/slurm/cpu.max", "250000 100000\n");
  EXPECT_EQ(amount(CD_GROUP_BYTES), 600);
  EXPECT_EQ(amount(CD_QUOTA_CORES), 2.5);
  write("sys/fs/cgroup/slurm/job_7/memory.high", "700\n");
  EXPECT_EQ(amount(CD_GROUP_BYTES), 300);
}

TEST_F(Confined, InAContainerThatSeesOnlyItsOwnGroupOfVersion1) {
  write("proc/self/cgroup", "5:cpuset:/docker/a\n4:cpu,cpuacct:/docker/a\n3:memory:/docker/a\n");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
  write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "50000\n");
  EXPECT_TRUE(std::isinf(amount(CD_GROUP_BYTES)) && std::isinf(amount(CD_QUOTA_CORES)));
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "1000\n");
  write("sys/fs/cgroup/memory/memory.usage_in_bytes", "250\n");
  write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "200000\n");
  EXPECT_EQ(amount(CD_GROUP_BYTES), 750);
  EXPECT_EQ(amount(CD_QUOTA_CORES), 4);
}

TEST_F(Confined, ByItsCpuSet) {
  cpu_set_t all, one;
  sched_getaffinity(0, sizeof all, &all);
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  sched_setaffinity(0, sizeof one, &one);
  const double cores = amount(CD_SET_CORES);
  sched_setaffinity(0, sizeof all, &all);
  EXPECT_EQ(cores, 1);
}

class Ranks : public testing::Test {
protected:
  void SetUp() override { omp_set_num_threads(64); }
  void TearDown() override { omp_set_num_threads(before); }

  cd_node nodeOf(int rank, int threads = 0) const {
    return cd_share_node(tenants.data(), 5, rank, threads);
  }

  // Four on one machine, and one on another.
  static cd_rank_resources on(double machine) {
    return {machine,
            gibibyte,
            {{64, 0}, {64, 1}, {INFINITY, 0}, {100 * gibibyte, 0}, {INFINITY, 0}},
            1};
  }
  std::vector<cd_rank_resources> tenants{on(1), on(2), on(1), on(1), on(1)};
  int before = omp_get_max_threads();
};

TEST_F(Ranks, ShareTheirOwnMachineAlone) {
  const cd_node crowded = nodeOf(3), alone = nodeOf(1);
  EXPECT_EQ(crowded.rank, 2);
  EXPECT_EQ(crowded.threads, 16);
  EXPECT_EQ(crowded.free_bytes, 24 * gibibyte);
  EXPECT_EQ(crowded.gpu_sharers, 4);
  EXPECT_EQ(alone.threads, 64);
  EXPECT_EQ(alone.free_bytes, 99 * gibibyte);
  EXPECT_EQ(nodeOf(3, 40).threads, 40);
}

TEST_F(Ranks, ShareALimitOnlyWithThoseUnderIt) {
  for (int rank = 0; rank < 5; rank++) {
    tenants[rank].quotas[CD_SET_CORES] = {6, double(rank)};
    tenants[rank].quotas[CD_GROUP_BYTES] = {10 * gibibyte, rank < 3 ? 1.0 : 2.0};
    tenants[rank].gpu = rank;
  }
  EXPECT_EQ(nodeOf(0).threads, 6);
  EXPECT_EQ(nodeOf(0).free_bytes, 4 * gibibyte);
  EXPECT_EQ(nodeOf(0).gpu_sharers, 1);
  tenants[0].quotas[CD_QUOTA_CORES] = {0.5, 9};
  EXPECT_EQ(nodeOf(0).threads, 1);
}

} // namespace
