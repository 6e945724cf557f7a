#include "runtime/recovery/fingerprints.hpp"

#include <algorithm>

#include "runtime/os/console.hpp"
#include "runtime/recovery/diagnosis.hpp"

namespace perdure::engine {

Fingerprints::Fingerprints(Stepper& stepper, Journal& journal, const History& history, std::string place)
    : stepper_(stepper),
      journal_(journal),
      history_(history),
      place_(std::move(place)),
      earlier_(history.fingerprints),
      last_step_(stepper.step()) {
  std::ranges::stable_sort(earlier_, {}, &PastFingerprint::step);
}

std::int64_t Fingerprints::next_stop(std::int64_t step) const {
  const auto next = std::ranges::upper_bound(earlier_, step, {}, &PastFingerprint::step);
  return next == earlier_.end() ? never : next->step;
}

std::span<const PastFingerprint> Fingerprints::earlier_at(std::int64_t step) const {
  return {std::ranges::lower_bound(earlier_, step, {}, &PastFingerprint::step),
          std::ranges::upper_bound(earlier_, step, {}, &PastFingerprint::step)};
}

void Fingerprints::after_batch(std::int64_t step, bool checkpoint) {
  // They are frequent early in an attempt, so that even a short one leaves some, and cost under 1% of the
  // time.
  const bool due =
      step - last_step_ >= 200 && since_last_.seconds() >= std::clamp(age_.seconds() / 8, 0.25, 60.0);
  if (due || checkpoint || !earlier_at(step).empty()) take();
}

void Fingerprints::take() {
  const std::int64_t step = stepper_.step();
  if (step == last_step_) return;
  last_step_ = step;
  since_last_.restart();
  const std::uint64_t value = stepper_.fingerprint();
  journal_.add(JournalEntry("fingerprint").number("step", step).hex("value", value));

  const Agreement agreement = compare(earlier_at(step), value);
  if (agreement == Agreement::agrees) return outvote_others(step, value);
  const PastAttempt& other = history_.attempts[earlier_at(step).back().attempt - 1];
  const bool all_differ = agreement == Agreement::all_differ;
  throw FingerprintMismatch(
      fmt::format("mismatch at step {}: {} computes other bits than attempt {} did on {}{}", step, place_,
                  other.number, other.place(),
                  all_differ
                      ? ", and three computations give three results. A kernel is not a pure function of "
                        "its declared state (try \"perdure test-kernels\"), or the hardware is broken"
                      : ""),
      all_differ);
}

void Fingerprints::outvote_others(std::int64_t step, std::uint64_t value) {
  while (true) {
    const auto earlier = earlier_at(step);
    const auto wrong = std::ranges::find_if(earlier, [&](const auto& past) { return past.value != value; });
    if (wrong == earlier.end()) return;
    const PastAttempt& outvoted = history_.attempts[wrong->attempt - 1];
    const std::string message = fmt::format(
        "silent corruption: the mismatch at step {} is that of attempt {} on {}; two others agree, "
        "the last on {}, and the run goes on from their result",
        step, outvoted.number, outvoted.place(), place_);
    journal_.add(JournalEntry("outvoted").number("attempt", outvoted.number).text("message", message));
    complain("warning", message);
    std::erase_if(earlier_, [&](const PastFingerprint& past) { return past.attempt == outvoted.number; });
  }
}

}  // namespace perdure::engine
