#include "runtime/device/gpu_choice.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>

#include "runtime/device/memory_fit.hpp"
#include "tests/runtime/device/expect_failure.hpp"

namespace perdure::engine {
namespace {

using namespace std::chrono_literals;
namespace fs = std::filesystem;

TEST(DeviceOption, TakesTheFourFormsAndNothingElse) {
  EXPECT_EQ(parse_device("auto").kind, DeviceRequest::Kind::automatic);
  EXPECT_FALSE(wants_gpu(parse_device("cpu")));
  EXPECT_TRUE(wants_gpu(parse_device("gpu")));
  EXPECT_EQ(parse_device("gpu").index, std::nullopt);
  EXPECT_EQ(parse_device("gpu:12").index, 12);
  for (const char* text :
       {"", "GPU", "cuda", "gpu:", "gpu:-0", "gpu:+1", "gpu:1x", "gpu:99999999999", "cpu:0"}) {
    expect_failure([&] { parse_device(text); }, Exit::bad_input, "gpu:N");
  }
}

TEST(LocalRank, AnMpiLaunchersOutranksTheBatchShells) {
  EXPECT_EQ(local_rank({}), std::nullopt);
  EXPECT_EQ(local_rank({{"SLURM_LOCALID", "2"}, {"MPI_LOCALRANKID", "none"}}), 2);
  for (const char* name :
       {"OMPI_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "PALS_LOCAL_RANKID"}) {
    EXPECT_EQ(local_rank({{"SLURM_LOCALID", "0"}, {name, "3"}}), 3) << name;
  }
}

int chosen(int rank, const DeviceRequest& request = {}) {
  const GpuIdentity gpus[] = {
      {.index = 0, .uuid = "a"}, {.index = 1, .uuid = "b"}, {.index = 2, .uuid = "c"}};
  return choose_gpu(gpus, request, rank).index;
}

TEST(GpuChoice, RanksSpreadOverTheGpus) {
  for (int rank = 0; rank < 7; ++rank) EXPECT_EQ(chosen(rank), rank % 3);
}

TEST(GpuChoice, AFailedGpuGivesWayToASpareBeforeANeighbours) {
  EXPECT_EQ(chosen(0, {.avoid = {"a"}}), 2);
  EXPECT_EQ(chosen(0, {.avoid = {"a", "c"}}), 1);
  EXPECT_EQ(chosen(1, {.avoid = {"a", "on another node"}}), 1);
}

TEST(GpuChoice, WhenAllFailTheyAreTriedInTurn) {
  DeviceRequest request;
  for (const int expected : {0, 2, 1, 0, 2, 1, 0}) {
    ASSERT_EQ(chosen(0, request), expected);
    request.avoid.emplace_back(1, 'a' + expected);
  }
}

TEST(GpuChoice, ANamedGpuIsTakenOrRefused) {
  EXPECT_EQ(chosen(0, {.index = 1, .avoid = {"b"}}), 1);
  expect_failure([] { chosen(0, {.index = 3}); }, Exit::gpu_unavailable, "no gpu:3: this process has 3");
}

class SignOfGpu : public testing::Test {
 protected:
  void TearDown() override { fs::remove_all(root_); }
  void put(const fs::path& file, const char* text = "") const {
    fs::create_directories((root_ / file).parent_path());
    std::ofstream(root_ / file) << text << '\n';
  }
  bool expected(const Environment& environment = {}) const {
    return sign_of_gpu(environment, root_).has_value();
  }
  void take(const char* device, const Environment& environment) const {
    require_own_gpu(parse_device(device), environment, root_);
  }

 private:
  fs::path root_ = fs::path(testing::TempDir()) / fmt::format("perdure-root-{}", getpid());
};

TEST_F(SignOfGpu, AnAssignedGpuCountsEvenIfItHasVanished) {
  EXPECT_FALSE(expected({{"SLURM_JOB_ID", "5"}, {"SLURM_GPUS_ON_NODE", "0"}}));
  for (const char* name :
       {"SLURM_JOB_GPUS", "SLURM_STEP_GPUS", "SLURM_GPUS_ON_NODE", "CUDA_VISIBLE_DEVICES"}) {
    EXPECT_TRUE(expected({{name, "1"}})) << name;
  }
  EXPECT_TRUE(expected({{"CUDA_VISIBLE_DEVICES", "GPU-12ab"}}));
  EXPECT_TRUE(expected({{"SLURM_JOB_GPUS", "0"}, {"CUDA_VISIBLE_DEVICES", ""}}));
}

TEST_F(SignOfGpu, ADeviceNodeCountsUnlessItIsHidden) {
  put("dev/nvidiactl");
  EXPECT_FALSE(expected());
  put("dev/nvidia3");
  EXPECT_TRUE(expected());
  for (const char* none : {"", "-1", "NoDevFiles"}) EXPECT_FALSE(expected({{"CUDA_VISIBLE_DEVICES", none}}));
}

TEST_F(SignOfGpu, AJobTakesOnlyWhatItsSchedulerNames) {
  put("dev/nvidia0");
  put("dev/nvidia1");
  for (const char* job : {"SLURM_JOB_ID", "LSB_JOBID"}) {
    EXPECT_FALSE(expected({{job, "5"}})) << job;
    expect_failure([&] { take("gpu", {{job, "5"}}); }, Exit::bad_input, "other jobs'");
    EXPECT_TRUE(expected({{job, "5"}, {"CUDA_VISIBLE_DEVICES", "1"}})) << job;
    EXPECT_NO_THROW(take("auto", {{job, "5"}, {"CUDA_VISIBLE_DEVICES", "1"}}));
  }
  expect_failure(
      [&] {
        take("auto", {{"SLURM_JOB_ID", "5"}, {"SLURM_JOB_GPUS", "1"}});
      },
      Exit::bad_input, "other jobs'");
  EXPECT_NO_THROW(take("auto", {{"SLURM_JOB_ID", "5"}, {"SLURM_JOB_GPUS", "0,1"}}));
  expect_failure([&] { take("auto", {{"PBS_JOBID", "5"}}); }, Exit::bad_input, "--device gpu");
  EXPECT_NO_THROW(take("gpu", {{"PBS_JOBID", "5"}}));
}

TEST_F(SignOfGpu, TheHostsDriverDoesNotCountInAContainer) {
  put("proc/driver/nvidia/gpus/0000:3b:00.0/information");
  EXPECT_TRUE(expected());
  put(".dockerenv");
  EXPECT_FALSE(expected());
}

TEST_F(SignOfGpu, ACardCountsIfItLostItsDriverButNotIfAnotherHasIt) {
  const fs::path card = "sys/bus/pci/devices/0000:3b:00.0";
  put(card / "vendor", "0x10de");
  put(card / "class", "0x040300");
  EXPECT_FALSE(expected());
  put(card / "class", "0x030200");
  EXPECT_TRUE(expected());
  put(card / "driver");
  EXPECT_FALSE(expected());
}

constexpr std::size_t gib = std::size_t{1} << 30;

void require(std::size_t bytes, std::size_t free) {
  await_gpu_memory(
      {.total_bytes = 80 * gib}, bytes, [&] { return free; }, 1ms);
}

TEST(GpuMemory, APlanThatCouldNeverFitIs71WhoeverHoldsTheCard) {
  for (const std::size_t free : {gib, 79 * gib + gib / 2}) {
    for (const std::size_t bytes : {79 * gib, 100 * gib, ~std::size_t{0}}) {
      expect_failure([&] { require(bytes, free); }, Exit::does_not_fit, "of its 81920 MiB");
    }
  }
  EXPECT_NO_THROW(require(78 * gib, 79 * gib + gib / 2));
}

TEST(GpuMemory, HeldMemoryIs69) {
  expect_failure([] { require(78 * gib, 40 * gib); }, Exit::gpu_unavailable, "only 40960 MiB");
  expect_failure([] { require(1, 0); }, Exit::gpu_unavailable, "held by");
}

TEST(GpuMemory, ADyingProcessIsWaitedFor) {
  int looks = 0;
  await_gpu_memory(
      {.total_bytes = 80 * gib}, 40 * gib, [&] { return ++looks < 3 ? gib : 79 * gib; }, 1min);
  EXPECT_EQ(looks, 3);
}

}  // namespace
}  // namespace perdure::engine
