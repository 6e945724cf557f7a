#include "runtime/device/nvml.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdio>

#include "runtime/os/format.hpp"

namespace perdure::engine {
namespace {

// Like a real driver, it lacks some functions and does not support others.
constexpr const char* mock_source = R"(
#include <string.h>
#include <unistd.h>
struct Process { unsigned pid; unsigned long long bytes; unsigned gpu, compute; };
int nvmlInit_v2(void) { return 0; }
int nvmlSystemGetDriverVersion(char* text, unsigned size) { strncpy(text, "580.1", size); return 0; }
int nvmlDeviceGetHandleByPciBusId_v2(const char* id, void** gpu) { return strcmp(id, "0000:3b:00.0") ? 6 : 0; }
int nvmlDeviceGetTotalEccErrors(void* gpu, int uncorrected, int lifetime, unsigned long long* count) {
  *count = lifetime ? 99 : uncorrected ? 2 : 17;
  return 0;
}
int nvmlDeviceGetRemappedRows(void* gpu, unsigned* a, unsigned* b, unsigned* pending, unsigned* failed) {
  *a = 4; *b = 3; *pending = 1; *failed = 0;
  return 0;
}
int nvmlDeviceGetRetiredPagesPendingStatus(void* gpu, int* pending) { return 3; }
int nvmlDeviceGetComputeRunningProcesses_v3(void* gpu, unsigned* count, struct Process* processes) {
  const struct Process all[] = {{5000001, ~0ULL}, {getpid(), 1}, {5000002, 300 << 20}};
  memcpy(processes, all, sizeof all);
  *count = 3;
  return 0;
}
)";

TEST(Nvml, ReportsWhatTheDriverKnows) {
  const std::string library = fmt::format("{}perdure-nvml-{}.so", testing::TempDir(), getpid());
  FILE* compiler = popen(fmt::format("cc -shared -fPIC -x c -o '{}' -", library).c_str(), "w");
  ASSERT_NE(compiler, nullptr);
  std::fputs(mock_source, compiler);
  ASSERT_EQ(pclose(compiler), 0);
  const GpuHealth health = read_gpu_health("0000:3b:00.0", library.c_str());
  const GpuHealth unknown = read_gpu_health("0000:3c:00.0", library.c_str());
  std::remove(library.c_str());

  EXPECT_EQ(health.problem, "");
  EXPECT_EQ(health.driver, "580.1");
  EXPECT_EQ(health.ecc_corrected, 17U);
  EXPECT_EQ(health.ecc_uncorrected, 2U);
  EXPECT_EQ(health.rows.value().uncorrectable, 3U);
  EXPECT_EQ(health.rows.value().pending, 1U);
  EXPECT_EQ(health.retirement_pending, std::nullopt);
  EXPECT_EQ(describe(health.holders), "process 5000002 (300 MiB), process 5000001");
  EXPECT_EQ(unknown.problem, "NVML cannot find the GPU at 0000:3c:00.0 (error 6)");
}

TEST(Nvml, MayBeAbsent) {
  EXPECT_EQ(read_gpu_health("", "libabsent.so").problem, "libabsent.so is not installed");
}

}  // namespace
}  // namespace perdure::engine
