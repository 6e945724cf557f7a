#include "tools/doctor/checks.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <csignal>

#include "runtime/device/cuda_seam.hpp"
#include "tools/doctor/isolate.hpp"

namespace perdure::engine::doctor {
namespace {

void expect(const Finding& finding, Verdict verdict, const char* words) {
  EXPECT_EQ(finding.verdict, verdict) << finding.message;
  EXPECT_PRED_FORMAT2(testing::IsSubstring, words, finding.message);
}

TEST(Health, IsJudgedByItsWorstSign) {
  expect(check_health({}), Verdict::ok, "ECC is off");
  expect(check_health({.ecc_corrected = 5, .ecc_uncorrected = 0, .rows = {{2, 1, 0, 0}}}), Verdict::ok,
         "3 remapped rows");
  expect(check_health({.holders = {{12, "python", 1 << 20}}}), Verdict::ok, "process 12 (python, 1 MiB)");
  expect(check_health({.problem = "no NVML"}), Verdict::warning, "nvidia-smi");
  expect(check_health({.rows = {{0, 1, 1, 0}}}), Verdict::warning, "reset");
  expect(check_health({.retirement_pending = true}), Verdict::warning, "reset");
  expect(check_health({.ecc_uncorrected = 1, .rows = {{0, 1, 1, 0}}}), Verdict::failed, "another GPU");
  expect(check_health({.ecc_uncorrected = 1, .rows = {{0, 1, 0, 1}}}), Verdict::failed, "replace");
}

TEST(Card, ModeMpsAndMemoryAreJudged) {
  expect(check_device({.mps = true, .compute_mode = "exclusive"}), Verdict::ok, "MPS on");
  expect(check_device({.compute_mode = "prohibited"}), Verdict::failed, "nvidia-smi -c");
  expect(check_memory({.total_bytes = 8 << 20, .free_bytes = 7 << 20}), Verdict::ok, "7 MiB of 8 MiB");
  expect(check_memory({.total_bytes = 8 << 20, .free_bytes = 1 << 20}), Verdict::warning, "wait");
}

// Runs a probe that tells one finding and then meets its end.
Finding last_words(const std::function<void()>& end, double seconds = 60) {
  const Finding first{
      "first", Verdict::warning, "two\nlines", {{"a", 1}, {"b", 2.0}, {"c", true}, {"d", "text"}}, 3};
  const auto body = [&](const OnFinding& on_finding) {
    on_finding(first);
    end();
  };
  const Findings findings = isolate({"probe", "Do this", body}, seconds);
  EXPECT_EQ(encode(findings.at(0)), encode(first));
  return findings.back();
}

TEST(Isolation, KeepsWhatWasToldHoweverAProbeEnds) {
  expect(last_words([] {}), Verdict::warning, "two");
  expect(last_words([] { fail(Exit::gpu_unavailable, "no GPU"); }), Verdict::failed, "no GPU");
  expect(last_words([] { std::raise(SIGKILL); }), Verdict::failed, "signal 9. Do this");
  expect(last_words([] { pause(); }, 2), Verdict::failed, "no answer within 2 s");
  const auto sticky = [] {
    CudaSeam seam("");
    seam.gpu.uuid = "GPU-a";
    seam.started = true;
    seam.stop("cudaCall", 700);
  };
  expect(last_words(sticky), Verdict::failed, "cudaErrorIllegalAddress");
}

}  // namespace
}  // namespace perdure::engine::doctor
