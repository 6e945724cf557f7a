#include <gtest/gtest.h>

#include <cstdlib>
#include <map>
#include <vector>

#include "runtime/device/for_each.hpp"
#include "runtime/device/gpu.hpp"

namespace perdure::engine {
namespace {

struct Post {
  volatile Mailbox* mailbox;
  const std::uint32_t* message;
  std::uint32_t ticket;
  HD void operator()(std::uint32_t) const { mailbox->post(ticket, {{*message}}); }
};

// Each launch reads what other threads of the one before wrote.
struct Rotate {
  static constexpr std::uint32_t count = 50'000;
  const std::uint32_t* from;
  std::uint32_t* to;
  std::uint32_t added;
  HD void operator()(std::uint32_t i) const { to[i] = 3 * from[(i + 20'011) % count] + added + i; }
};

class RealGpu : public testing::Test {
 protected:
  void SetUp() override {
    GTEST_FLAG_SET(death_test_style, "threadsafe");  // CUDA does not survive a fork
    try {
      assigned_gpus();
    } catch (const GpuUnavailable& failure) {
      GTEST_SKIP() << failure.what();
    }
  }
};

void exchange_mail(Gpu& gpu) {
  auto* message = static_cast<std::uint32_t*>(gpu.allocate(4));
  for (std::uint32_t ticket = 1; ticket <= 100; ++ticket) {
    const std::uint32_t sent = 7 * ticket;
    gpu.upload(message, &sent, sizeof sent);
    for_each(gpu, "post", 1, Post{gpu.mailbox(), message, ticket});
    ASSERT_EQ(gpu.await_mail(ticket).parts[0], sent);
  }
  EXPECT_THROW(gpu.await_mail(1000), Failure);
}

TEST_F(RealGpu, MailArrivesAndIsTimed) {
  const auto gpu = open_gpu({});
  gpu->time_kernels(true);
  gpu->provoke(GpuFault::stall, 0.01);
  exchange_mail(*gpu);
  std::map<std::string, std::int64_t> calls;
  for (const KernelTime& time : gpu->kernel_times()) {
    calls[time.kernel] = time.calls;
    EXPECT_GT(time.seconds, 0);
  }
  EXPECT_EQ(calls, (std::map<std::string, std::int64_t>{{"injected_stall", 1}, {"post", 100}}));
}

TEST_F(RealGpu, MailArrivesWithoutPinnedMemory) {
  setenv("PERDURE_INJECT_CUDA", "cudaHostAlloc:999", 1);
  const auto gpu = open_gpu({});
  unsetenv("PERDURE_INJECT_CUDA");
  exchange_mail(*gpu);
}

std::vector<std::uint32_t> after_many_series(Device& device) {
  std::vector<std::uint32_t> values(Rotate::count);
  const std::size_t bytes = sizeof(values[0]) * values.size();
  auto* from = static_cast<std::uint32_t*>(device.allocate(bytes));
  auto* to = static_cast<std::uint32_t*>(device.allocate(bytes));
  device.fill(from, 1, bytes);
  for (std::uint32_t series = 0; series < 300; ++series) {
    device.begin_series();
    for (std::uint32_t launch = 0; launch < 4 + series % 3; ++launch, std::swap(from, to))
      for_each(device, "rotate", Rotate::count, Rotate{from, to, launch == 2 ? series / 7 : launch});
    device.end_series();
  }
  device.download(values.data(), from, bytes);
  return values;
}

TEST_F(RealGpu, ASeriesKeepsItsOrderAndTakesNewArguments) {
  EXPECT_TRUE(after_many_series(*open_gpu({})) == after_many_series(*open_cpu({})));
}

void commit(GpuFault fault, bool checked) {
  const auto gpu = open_gpu({});
  gpu->check_kernels(checked);
  gpu->set_step(41);
  gpu->provoke(fault);
  gpu->await_mail(1);
}

TEST_F(RealGpu, AnIllegalAddressEndsTheWaitForMail) {
  EXPECT_EXIT(commit(GpuFault::illegal_address, false), testing::ExitedWithCode(80),
              "IllegalAddress .700. seen by");
}

TEST_F(RealGpu, ACheckedFaultNamesItsKernelAndStep) {
  EXPECT_EXIT(commit(GpuFault::misaligned_address, true), testing::ExitedWithCode(80),
              "MisalignedAddress .716. in kernel 'injected_misaligned_address' at step 41");
}

TEST_F(RealGpu, ATrapIsSticky) {
  EXPECT_EXIT(commit(GpuFault::trap, true), testing::ExitedWithCode(80), "sticky.*'injected_trap'");
}

}  // namespace
}  // namespace perdure::engine
