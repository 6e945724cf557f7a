#include <utility>

#include <set>

#include "tools/run/leader.hpp"

#include "io/storage/mapped_state.hpp"
#include "tools/run/witness.hpp"

namespace perdure::engine {

void Leader::begin_attempt(const RankBrief& brief, const Snapshot& state, Journal& journal,
                           Watchdog& watchdog) {
  watchdog.expect(Activity::unwatched);  // as the leader's own planning is
  state_path_ = mapped_state_path(brief.directory);
  if (ranks_.size() > 1) write_mapped_state(state_path_, state);
  is_with_other_ranks_ = false;
  RankBrief::from_leader(ranks_, brief);
  ranks_.meet();
  watchdog.expect(Activity::starting);
  const std::vector<RankAnswer> answers = RankAnswer::to_leader(ranks_, {roster_.places[0]});
  is_with_other_ranks_ = are_in_attempt_ = true;

  if (roster_.watch != nullptr && !std::exchange(has_witness_, true))
    start_witness(brief.directory, *roster_.watch);
  for (const RankAnswer& answer : answers) {
    const RankPlace& place = roster_.places[answer.place.rank] = answer.place;
    JournalEntry entry("rank");
    journal.add(add_blame(entry, place).number("pid", place.pid));
  }
  for (const RankAnswer& answer : answers) {
    if (!answer.is_ready) throw RankFailure(answer.fault, answer.place);
  }
}

std::string Leader::describe_ranks() const {
  std::set<std::string_view> hosts, gpus;
  for (const RankPlace& place : roster_.places) {
    hosts.insert(place.host.c_str());
    if (place.gpus > 0) gpus.insert(place.uuid.c_str());
  }
  std::string text = count_of(roster_.places.size(), "rank") + " on " + count_of(hosts.size(), "host");
  if (gpus.empty()) return text;
  return fmt::format(
      "{}, with {}; messages {}", text, count_of(gpus.size(), "GPU"),
      ranks_.needs_host_buffers() ? "go through the hosts' memory" : "stay in the GPUs' memory");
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

void report_load(const DomainLoad& first, const DomainLoad& last, double mean_owned, std::int64_t steps,
                 double seconds, Journal& journal) {
  if (steps == 0) return;
  const std::int64_t bytes = (last.bytes_sent - first.bytes_sent) / steps;
  const double waiting = (last.seconds_waiting - first.seconds_waiting) / seconds;
  journal.add(JournalEntry("domains")
                  .number("steps", steps)
                  .real("seconds", seconds)
                  .number("most_owned", last.owned)
                  .number("most_ghosts", last.ghosts)
                  .number("lists", last.lists - first.lists)
                  .number("balancings", last.balancings)
                  .number("bytes_a_step", bytes)
                  .real("waiting_share", waiting));
  say(
      fmt::format("the fullest domain has {} particles, {:.2f} times the mean, and {} ghosts; rank 0 sent {} "
                  "a step, and waited {:.0f}% of the time",
                  last.owned, static_cast<double>(last.owned) / mean_owned, last.ghosts,
                  size_text(static_cast<double>(bytes)), 100 * waiting));
}

}  // namespace perdure::engine
