#include <utility>

#include "tools/run/leader.hpp"

#include "io/storage/mapped_state.hpp"

namespace perdure::engine {

void Leader::begin_attempt(const RankBrief& brief, const Snapshot& state, Journal& journal) {
  state_path_ = brief.state_path();
  if (ranks_.size() > 1) write_mapped_state(state_path_, state);
  is_with_other_ranks_ = false;
  RankBrief::from_leader(ranks_, brief);
  const std::vector<RankAnswer> answers = RankAnswer::to_leader(ranks_, {roster_.places[0]});
  is_with_other_ranks_ = are_in_attempt_ = true;

  for (const RankAnswer& answer : answers) {
    const RankPlace& place = roster_.places[answer.place.rank] = answer.place;
    JournalEntry entry("rank");
    journal.add(add_blame(entry, place).number("pid", place.pid));
  }
  for (const RankAnswer& answer : answers) {
    if (!answer.is_ready) throw RankFailure(answer.fault, answer.place);
  }
}

void Leader::drop_state() {
  std::error_code left_for_the_next_attempt;
  if (!state_path_.empty())
    std::filesystem::remove(std::exchange(state_path_, ""), left_for_the_next_attempt);
}

void Leader::end_attempt(const Simulation* simulation) noexcept {
  drop_state();
  if (simulation != nullptr && !simulation->is_with_other_ranks()) is_with_other_ranks_ = false;
  if (!std::exchange(are_in_attempt_, false) || !is_with_other_ranks_) return;
  try {
    give({Order::Kind::dismiss});
  } catch (const Failure&) {
    is_with_other_ranks_ = false;
  }
}

void Leader::end_job(Exit exit) {
  RankBrief::from_leader(ranks_, {.numbers = {.exit = static_cast<int>(exit)}});
}

}  // namespace perdure::engine
