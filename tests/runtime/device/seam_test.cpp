#include <gtest/gtest.h>

#include <cstdio>
#include <cstdlib>
#include <thread>

#include "runtime/device/cuda_seam.hpp"
#include "tests/runtime/device/expect_failure.hpp"

namespace perdure::engine {
namespace {

using testing::ExitedWithCode;

CudaSeam seam_of(bool started, const char* injections = "") {
  CudaSeam seam(injections);
  seam.gpu = {.index = 1, .name = "Card", .uuid = "GPU-b", .architecture = 86};
  seam.started = started;
  return seam;
}

void returns(CudaSeam seam, int code) {
  seam.check("cudaCall", [code] { return code; });
}

class SeamDeathTest : public testing::Test {
  void SetUp() override { GTEST_FLAG_SET(death_test_style, "threadsafe"); }
};

TEST(Seam, EveryErrorAtStartIs69AndNamesTheGpu) {
  for (int code = 1; code < 1000; ++code) {
    if (code == 600) continue;  // "not ready" is an answer
    try {
      returns(seam_of(false), code);
      FAIL() << code;
    } catch (const GpuUnavailable& failure) {
      ASSERT_EQ(failure.gpu.uuid, "GPU-b");
      ASSERT_PRED_FORMAT2(testing::IsSubstring, fmt::format("({}). ", code), failure.what());
    }
  }
}

TEST(Seam, ErrorsThatLeaveTheContextSoundThrow) {
  expect_failure([] { returns(seam_of(true), 2); }, Exit::gpu_unavailable, "cudaErrorMemoryAllocation");
  for (const int code : {209, 218, 222}) {
    for (const bool started : {false, true})
      expect_failure([=] { returns(seam_of(started), code); }, Exit::does_not_fit,
                     "-DCMAKE_CUDA_ARCHITECTURES=86");
  }
  expect_failure([] { seam_of(true).stop("cudaFuncGetAttributes", 400); }, Exit::does_not_fit, "sm_86");
  for (const int code : {1, 9, 400, 701})
    expect_failure([=] { returns(seam_of(true), code); }, Exit::bug, "GPU-b");
}

TEST_F(SeamDeathTest, AStickyErrorIs80EvenWhereFailureIsAllowed) {
  for (const int code : {226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721, 810, 911}) {
    EXPECT_EXIT(seam_of(true).attempt("cudaCall", [=] { return code; }), ExitedWithCode(80),
                fmt::format("sticky GPU error cudaError.*{}.*seen by cudaCall on GPU 1", code));
  }
}

TEST_F(SeamDeathTest, ADoubtfulContextIs80Too) {
  for (const int code : {214, 220, 999, 806, 12345}) {
    EXPECT_EXIT(returns(seam_of(true), code), ExitedWithCode(80), fmt::format("fatal GPU error.*{}", code));
  }
}

TEST_F(SeamDeathTest, MpsIsSuspectedUnlessTheHardwareIs) {
  CudaSeam shared = seam_of(true);
  shared.gpu.mps = true;
  EXPECT_EXIT(returns(shared, 700), ExitedWithCode(80), "MPS may have");
  EXPECT_EXIT(returns(shared, 214), ExitedWithCode(80), "from the hardware\n$");
  EXPECT_EXIT(returns(seam_of(true), 700), ExitedWithCode(80), "GPU-b.\n$");
}

TEST_F(SeamDeathTest, TheHandlerRunsAndNothingUnwinds) {
  const auto die = [] {
    const std::shared_ptr<void> unwound(nullptr, [](void*) { std::abort(); });
    std::atexit(std::abort);
    on_fatal_gpu_error([](const FatalGpuError& error) { std::fprintf(stderr, "handled %d", error.code); });
    returns(seam_of(true), 719);
  };
  EXPECT_EXIT(die(), ExitedWithCode(80), "handled 719$");
}

TEST_F(SeamDeathTest, AfterAFatalErrorNoOtherThreadCallsCuda) {
  const auto die = [] {
    on_fatal_gpu_error([](const FatalGpuError&) {
      std::thread([] { seam_of(true).attempt("cudaFree", []() -> int { std::abort(); }); }).detach();
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
    });
    returns(seam_of(true), 700);
  };
  EXPECT_EXIT(die(), ExitedWithCode(80), "");
}

TEST(Injection, ReplacesTheNamedCallsOnly) {
  CudaSeam seam = seam_of(true, "cudaMalloc:2@2,cudaHostAlloc:999");
  int made = 0;
  const auto attempt = [&](const char* name) { return seam.attempt(name, [&] { return ++made * 0; }); };
  for (const int expected : {0, 2, 0}) {
    EXPECT_EQ(attempt("cudaMalloc"), expected);
    EXPECT_EQ(attempt("cudaHostAlloc"), 999);
    EXPECT_EQ(attempt("cudaMallocHost"), 0);
  }
  EXPECT_EQ(made, 5);
}

TEST(Injection, AMalformedRuleIsRefused) {
  for (const char* rule : {"cudaMalloc", "cudaMalloc:", "cudaMalloc:0", "cudaMalloc:x", "cudaMalloc:2@",
                           "cudaMalloc:2@0", "cudaMalloc@1:2", "malloc:2", ",", "cudaMalloc:2:3"}) {
    expect_failure([=] { CudaSeam{rule}; }, Exit::bad_input, "CALL:CODE");
  }
}

TEST(KernelTimes, ShowMeansAndShares) {
  const std::string table = format_kernel_times({{"pairs", 4, 0.003}, {"drift", 2, 0.001}});
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "750.00  75.0%", table);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "500.00  25.0%", table);
}

}  // namespace
}  // namespace perdure::engine
