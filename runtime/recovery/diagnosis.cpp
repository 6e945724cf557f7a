#include "runtime/recovery/diagnosis.hpp"

#include <algorithm>
#include <map>

namespace perdure::engine {
namespace {

std::span<const PastAttempt> unsettled(const History& history) {
  return std::span(history.attempts).subspan(history.settled);
}

// A job that stopped in good order may come back to a mended node, so older failures do not count.
std::span<const PastAttempt> since_clean_ending(const History& history) {
  const auto clean =
      std::find_if(history.attempts.rbegin(), history.attempts.rend(), [](const PastAttempt& past) {
        return past.ending == Ending::finished || past.ending == Ending::stopped;
      });
  return {clean.base(), history.attempts.end()};
}

// Once a GPU's penalties add up to 2, the next attempt takes another GPU.
int penalty_for_gpu(const PastAttempt& attempt) {
  if (!attempt.knows_place()) return 0;
  if (attempt.outvoted && attempt.ranks() == 1) return 2;
  switch (attempt.ending) {
    case Ending::gpu_unavailable: return 2;
    case Ending::hang: return attempt.stepped ? 1 : 2;
    case Ending::gpu_error:
      if (attempt.site.hardware || !attempt.stepped) return 2;
      if (attempt.site.maybe_from_mps) return 1;
      // A kernel is suspected, and a replay on another GPU best shows whether it has a bug.
      return !attempt.site.kernel.empty() && !attempt.not_reproduced ? 2 : 1;
    case Ending::unstable:
    case Ending::corruption: return attempt.not_reproduced ? 1 : 0;
    default: return 0;
  }
}

bool is_evidence(const FaultSite& site) {
  return !site.kernel.empty() && !site.hardware && !site.maybe_from_mps;
}

}  // namespace

std::optional<Replay> replay_needed(const History& history) {
  std::optional<Replay> replay;
  int gpu_errors = 0;
  for (const PastAttempt& attempt : unsettled(history)) {
    if (!is_replayed(attempt.ending)) continue;
    if (!replay) replay.emplace();
    replay->until = std::max(replay->until, attempt.site.last_step);
    if (attempt.ending != Ending::gpu_error) continue;
    // Checking needs the GPU alone, which costs too much for every run that merely shared one error.
    replay->check_kernels = ++gpu_errors > 1 || !attempt.shared;
    replay->separate_buffers = attempt.separate_buffers;
    replay->neighbor_capacity = attempt.neighbor_capacity;
    replay->tuning = attempt.tuning;
  }
  return replay;
}

std::vector<std::string> gpus_to_avoid(const History& history) {
  std::vector<std::string> avoid;
  std::map<std::string, int> penalties;
  for (const PastAttempt& attempt : since_clean_ending(history)) {
    const std::string& uuid = attempt.device.uuid;
    const int more = penalty_for_gpu(attempt);
    if (uuid.empty() || more == 0 || (penalties[uuid] += more) < 2) continue;
    std::erase(avoid, uuid);
    avoid.push_back(uuid);
  }
  return avoid;
}

bool blames_kernel(const History& history, const FaultSite& site, std::string_view uuid, bool has_other_gpu) {
  if (!is_evidence(site)) return false;
  int times_before = 0;
  for (const PastAttempt& attempt : unsettled(history)) {
    const FaultSite& past = attempt.site;
    if (attempt.ending != Ending::gpu_error || !is_evidence(past)) continue;
    if (past.kernel != site.kernel || past.last_step != site.last_step) continue;
    if (!has_other_gpu || attempt.device.uuid != uuid) return true;
    ++times_before;
  }
  return times_before >= 2;  // the other GPUs would not start
}

bool repeats(const History& history, Ending ending, std::int64_t step) {
  int times_before = 0;
  for (const PastAttempt& attempt : unsettled(history)) {
    if (attempt.ending != ending || attempt.shared) continue;
    // Only a blow-up is known to the step. One that moves about is given a third try.
    if (ending != Ending::unstable || attempt.site.last_step == step) return true;
    ++times_before;
  }
  return times_before >= 2;
}

int deaths_without_progress(const History& history) {
  int deaths = 0;
  for (const PastAttempt& attempt : history.attempts) {
    const bool died = attempt.ending == Ending::none || attempt.ending == Ending::gpu_error ||
                      attempt.ending == Ending::hang || attempt.ending == Ending::crash;
    if (attempt.saved > attempt.first_step) deaths = 0;
    if (died) ++deaths;
  }
  return deaths;
}

double watchdog_patience(const History& history) {
  double patience = 1;
  for (auto past = history.attempts.rbegin(); past != history.attempts.rend() && patience < 16; ++past) {
    if (past->ending != Ending::hang || past->saved > past->first_step) break;
    patience *= 2;
  }
  return patience;
}

Agreement compare(std::span<const PastFingerprint> earlier, std::uint64_t value) {
  const auto has = [](std::uint64_t wanted) {
    return [wanted](const PastFingerprint& past) { return past.value == wanted; };
  };
  if (earlier.empty() || std::any_of(earlier.begin(), earlier.end(), has(value))) return Agreement::agrees;
  return std::all_of(earlier.begin(), earlier.end(), has(earlier[0].value)) ? Agreement::disputed
                                                                            : Agreement::all_differ;
}

}  // namespace perdure::engine
