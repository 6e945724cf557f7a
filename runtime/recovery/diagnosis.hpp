#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtime/recovery/history.hpp"

// Decides whether a fault was the hardware's or a bug. Runs are deterministic, so a bug comes back at the
// same step and a hardware fault does not. These are pure functions of the history, and all but the first two
// allocate nothing.
namespace perdure::engine {

// How the next attempt computes the steps of an earlier fault again, to see whether the fault comes back.
struct Replay {
  std::int64_t until = 0;
  bool check_kernels = false;
  // The memory layout and the tuning of the attempt that met a GPU error.
  bool separate_buffers = false;
  int neighbor_capacity = 0;
  std::optional<Tuned> tuning;
};
std::optional<Replay> replay_needed(const History& history);

// The UUIDs of the GPUs that have failed this run, for DeviceRequest::avoid.
std::vector<std::string> gpus_to_avoid(const History& history);

// Whether this GPU error, met before the replay was through, proves a bug in its kernel.
bool blames_kernel(const History& history, const FaultSite& site, std::string_view uuid, bool has_other_gpu);

// Whether this crash, blow-up or corruption, met before the replay was through, has been seen before.
bool repeats(const History& history, Ending ending, std::int64_t step);

// How often the process has died, by a GPU error, a crash, a hang or a kill, since the newest checkpoint.
int deaths_without_progress(const History& history);

// A factor for the watchdog's adaptive timeout, since work that timed out again and again may just be slow.
double watchdog_patience(const History& history);

enum class Agreement {
  agrees,      // with some earlier attempt, or there is none
  disputed,    // by one earlier result, so a third computation decides
  all_differ,  // with two earlier results, which differ from each other too
};
// `earlier` holds the fingerprints of one step.
Agreement compare(std::span<const PastFingerprint> earlier, std::uint64_t value);

}  // namespace perdure::engine
