#include <gtest/gtest.h>

#include <random>

#include "runtime/device/gpu.hpp"
#include "tests/runtime/device/expect_failure.hpp"

#if PERDURE_CUDA
#include "tests/runtime/device/fake_cuda/fake_runtime.hpp"
#endif

namespace perdure::engine {
namespace {

#if PERDURE_CUDA

class CudaDevice : public testing::Test {
  void SetUp() override { fake = {}; }
  void TearDown() override {
    unsetenv("PERDURE_INJECT_CUDA");
    EXPECT_EQ(fake.live, 0);
  }
};

void run_kernel(Gpu& gpu, const char* name, std::function<void()> body) {
  gpu.launching(name);
  fake.enqueue(std::move(body));
  gpu.launched();
}

void post(Gpu& gpu, std::uint32_t ticket, std::uint32_t message) {
  run_kernel(gpu, "post", [=, mailbox = gpu.mailbox()] { mailbox->post(ticket, {{message}}); });
}

TEST_F(CudaDevice, KnowsItsIdentity) {
  const GpuIdentity gpu = open_gpu({.index = 0})->identity();
  EXPECT_EQ(describe(gpu), "GPU 0 (Fake, GPU-00112233-4455-6677-8899-aabbccddeeff)");
  EXPECT_EQ(gpu.pci_id, "0000:3b:00.0");
  EXPECT_EQ(gpu.driver_version, "13.1");
  EXPECT_EQ(gpu.compute_mode, "exclusive");
  EXPECT_EQ(gpu.free_bytes, std::size_t{7} << 30);
}

TEST_F(CudaDevice, AfterAFailedStartAnotherGpuIsTaken) {
  setenv("PERDURE_INJECT_CUDA", "cudaSetDevice:46", 1);
  try {
    open_gpu({.index = 0});
    FAIL();
  } catch (const GpuUnavailable& failure) {
    unsetenv("PERDURE_INJECT_CUDA");
    EXPECT_EQ(open_gpu({.avoid = {failure.gpu.uuid}})->identity().index, 1);
  }
}

TEST_F(CudaDevice, AnUploadsSourceMayBeReusedAtOnce) {
  for (const bool can_pin : {true, false}) {
    fake.can_pin = can_pin;
    const auto gpu = open_gpu({});
    std::vector<char> expected(1 << 20), source(expected.size());
    auto* on_device = static_cast<char*>(gpu->allocate(expected.size()));
    std::mt19937 random(1);
    for (std::size_t at = 0, bytes = 0; at < expected.size(); at += bytes) {
      bytes = std::min<std::size_t>(random() % 18000, expected.size() - at);
      std::fill_n(source.data(), bytes, static_cast<char>(random()));
      std::copy_n(source.data(), bytes, &expected[at]);
      gpu->upload(on_device + at, source.data(), bytes);
    }
    auto* result = static_cast<char*>(gpu->allocate_host(expected.size()));
    gpu->download(result, on_device, expected.size());
    EXPECT_TRUE(std::equal(expected.begin(), expected.end(), result));
  }
}

TEST_F(CudaDevice, SteppingNeverWaitsForTheQueue) {
  const auto gpu = open_gpu({});
  const int value = 3;
  gpu->upload(gpu->allocate(sizeof value), &value, sizeof value);
  post(*gpu, 1, 42);
  run_kernel(*gpu, "later", [] {});
  EXPECT_EQ(gpu->await_mail(1).parts[0], 42U);
  EXPECT_EQ(fake.queue.size(), 1U);
  EXPECT_EQ(fake.waits, 0);
}

TEST_F(CudaDevice, MailThatNobodyPostedIsABug) {
  for (const bool can_pin : {true, false}) {
    fake.can_pin = can_pin;
    const auto gpu = open_gpu({});
    post(*gpu, 1, 42);
    EXPECT_EQ(gpu->await_mail(1).parts[0], 42U);
    expect_failure([&] { gpu->await_mail(2); }, Exit::bug, "ticket 2");
  }
}

std::vector<int> launched;
void note(const void* argument) { launched.push_back(*static_cast<const int*>(argument)); }
void note_negated(const void* argument) { launched.push_back(-*static_cast<const int*>(argument)); }

void launch_note(Gpu& gpu, int value, bool awaits_earlier = true) {
  const int argument = std::abs(value);
  const auto* kernel = reinterpret_cast<const void*>(value < 0 ? note_negated : note);
  gpu.launch({"note", kernel, 1, 1, awaits_earlier, std::as_bytes(std::span(&argument, 1))});
}

TEST_F(CudaDevice, ASeriesThatKeepsComingBecomesOneLaunch) {
  const auto gpu = open_gpu({});
  for (int series = 0; series < 100; ++series) {
    gpu->begin_series();
    for (const int value : {1, 2, -3, 4 + series % 2}) launch_note(*gpu, value);
    gpu->end_series();
  }
  EXPECT_EQ(fake.graph_launches, 95);
  EXPECT_EQ(fake.node_updates, 0);
}

// As when more threads share a particle, so that its launch no longer waits on the device.
TEST_F(CudaDevice, ALaunchThatDoesNotWaitGetsNoGraphThatStartsItEarly) {
  const auto gpu = open_gpu({});
  const auto queue = [&](bool awaits_earlier) {
    gpu->begin_series();
    for (const int value : {1, 2}) launch_note(*gpu, value, awaits_earlier);
    gpu->end_series();
  };
  for (int series = 0; series < 10; ++series) queue(true);
  ASSERT_EQ(fake.graph_launches, 5);
  queue(false);
  EXPECT_EQ(fake.graph_launches, 5);
}

TEST_F(CudaDevice, BranchesPartFromTheLatestMainLaunchAndMeetAtTheJoin) {
  const auto gpu = open_gpu({});
  const int argument = 1;
  using enum Branch;
  for (int series = 0; series < 6; ++series) {
    gpu->begin_series();
    for (const Branch branch : {main, side, side, background, main, joined, side, joined, main})
      gpu->launch({"note", reinterpret_cast<const void*>(note), 1, 1, true,
                   std::as_bytes(std::span(&argument, 1)), branch});
    gpu->end_series();
  }
  const decltype(fake.edges) edges{{0, 1}, {1, 2}, {0, 3}, {0, 4}, {2, 5}, {3, 5},
                                   {4, 5}, {5, 6}, {5, 7}, {6, 7}, {7, 8}};
  EXPECT_EQ(fake.edges, edges);
  EXPECT_EQ(fake.preferred, (std::set<std::size_t>{0, 1, 2, 4, 5, 6, 7, 8}));
}

TEST_F(CudaDevice, LaunchesOverlapOnlyWhereTheDriverKnowsHow) {
  for (const int driver : {12000, 12030}) {
    fake.driver = driver;
    fake.plain_edges = fake.overlapping_edges = 0;
    const auto gpu = open_gpu({});
    for (int series = 0; series < 6; ++series) {
      gpu->begin_series();
      for (const int value : {1, 2, 3}) launch_note(*gpu, value, value > 1);
      gpu->end_series();
    }
    EXPECT_EQ(fake.plain_edges, driver < 12030 ? 2 : 1);
    EXPECT_EQ(fake.overlapping_edges, driver < 12030 ? 0 : 1);
  }
}

TEST_F(CudaDevice, SeriesOfAnyShapeMakeTheirLaunchesInOrder) {
  const auto gpu = open_gpu({});
  std::mt19937 random(1);
  std::vector<int> expected;
  launched.clear();
  for (int series = 0; series < 5000; ++series) {
    gpu->begin_series();
    // More sequences of kernels than the cache holds, some of them often.
    for (auto shape = 2 + random() % (series % 2 == 0 ? 6 : 200); shape > 1; shape /= 2) {
      const int size = 1 + static_cast<int>(random() % 3);
      launch_note(*gpu, expected.emplace_back(shape % 2 == 0 ? size : -size));
      if (random() % 50 == 0)
        run_kernel(*gpu, "outside", [value = expected.emplace_back(9)] { note(&value); });
    }
    gpu->end_series();
  }
  gpu->synchronize();
  EXPECT_EQ(launched, expected);
  EXPECT_GT(fake.graph_launches, 2000);
}

TEST_F(CudaDevice, PinningThatFailsInADeadContextIsNotSurvived) {
  const auto gpu = open_gpu({});
  const auto pin = [&] {
    fake.can_pin = false;
    fake.sticky = cudaErrorUnknown;
    gpu->allocate_host(8);
  };
  EXPECT_EXIT(pin(), testing::ExitedWithCode(80), "cudaErrorUnknown");
}

TEST_F(CudaDevice, AFaultIsBlamedOnAKernelOnlyIfThatRanAlone) {
  const auto gpu = open_gpu({});
  gpu->set_step(41);
  const auto provoke = [&] { gpu->provoke(GpuFault::illegal_address); };
  const testing::ExitedWithCode sticky(80);
  EXPECT_EXIT((provoke(), gpu->await_mail(1)), sticky, "700. seen by cudaStreamQuery on");
  EXPECT_EXIT((provoke(), gpu->check_kernels(true)), sticky, "700. seen by cudaStreamSynchronize on");
  EXPECT_EXIT((gpu->check_kernels(true), provoke()), sticky, "in kernel 'faulty' at step 41");
}

TEST_F(CudaDevice, ARefusedLaunchNamesItsKernel) {
  const auto gpu = open_gpu({});
  fake.last = cudaErrorLaunchOutOfResources;
  expect_failure([&] { run_kernel(*gpu, "greedy", [] {}); }, Exit::bug, "kernel 'greedy'");
}

TEST_F(CudaDevice, TimesMoreLaunchesThanItHasEvents) {
  const auto gpu = open_gpu({});
  run_kernel(*gpu, "untimed", [] {});
  gpu->time_kernels(true);
  for (int step = 0; step < 700; ++step) {
    run_kernel(*gpu, "drift", [] { fake.clock_ms += 1; });
    run_kernel(*gpu, "pairs", [] { fake.clock_ms += 4; });
  }
  const std::vector<KernelTime> times = gpu->kernel_times();
  ASSERT_EQ(times.size(), 2U);
  EXPECT_EQ(times[0].kernel, "pairs");
  EXPECT_EQ(times[0].calls, 700);
  EXPECT_NEAR(times[0].seconds, 2.8, 1e-9);
}

#else

TEST(WithoutCuda, AGpuIsRefusedWithTheReason) {
  expect_failure([] { open_device(parse_device("gpu")); }, Exit::does_not_fit, "built without CUDA");
}

#endif

}  // namespace
}  // namespace perdure::engine
