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
  // Often while the attempt is young, since a short one loses little, and at under 1% of the time.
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
  if (agreement == Agreement::agrees) return outvote_dissenters(step, value);
  const PastAttempt& other = history_.attempts[earlier_at(step).back().attempt - 1];
  const bool hopeless = agreement == Agreement::hopeless;
  throw FingerprintMismatch(
      fmt::format("mismatch at step {}: {} computes other bits than attempt {} did on {}{}", step, place_,
                  other.number, other.place(),
                  hopeless
                      ? ", and three computations give three results. A kernel is not a pure function of "
                        "its declared state (try \"perdure test-kernels\"), or the hardware is broken"
                      : ""),
      hopeless);
}

void Fingerprints::outvote_dissenters(std::int64_t step, std::uint64_t value) {
  while (true) {
    const auto earlier = earlier_at(step);
    const auto wrong = std::ranges::find_if(earlier, [&](const auto& past) { return past.value != value; });
    if (wrong == earlier.end()) return;
    const PastAttempt& loser = history_.attempts[wrong->attempt - 1];
    const std::string message = fmt::format(
        "silent corruption: the mismatch at step {} is that of attempt {} on {}; two others agree, "
        "the last on {}, and the run goes on from their result",
        step, loser.number, loser.place(), place_);
    journal_.add(JournalEntry("outvoted").number("attempt", loser.number).text("message", message));
    complain("warning", message);
    std::erase_if(earlier_, [&](const PastFingerprint& past) { return past.attempt == loser.number; });
  }
}

}  // namespace perdure::engine
