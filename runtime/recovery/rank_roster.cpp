#include "runtime/recovery/rank_roster.hpp"

#include <unistd.h>

#include <set>

#include "runtime/recovery/fault_handler.hpp"

namespace perdure::engine {

void RankRoster::set_handler(FaultHandler* handler) {
  const std::lock_guard lock(mutex_);
  handler_ = handler;
}

// Several hosts seldom fall silent at once.
bool RankRoster::is_leader_cut_off() const {
  std::set<std::string_view> others;
  for (const RankPlace& place : places) {
    if (std::string_view(place.host.c_str()) == places[0].host.c_str()) continue;
    if (!watch->is_silent(place.rank)) return false;
    others.insert(place.host.c_str());
  }
  return others.size() > 1;
}

std::optional<int> RankRoster::laggard() const {
  if (watch == nullptr) return std::nullopt;
  return is_leader_cut_off() ? 0 : watch->laggard();
}

void RankRoster::end_for(int rank, const RankFault& fault) {
  mutex_.lock();  // for good, so that the handler lasts
  if (fault.kind == RankFault::Kind::silent && is_leader_cut_off()) rank = 0;
  if (handler_ != nullptr) handler_->end_for_rank(rank, fault);
  complain("error", describe(fault, places[rank]).view());
  if (watch != nullptr) watch->dismiss(exit_code_for(fault));
  _exit(exit_code_for(fault));
}

FixedText describe(const RankFault& fault, const RankPlace& place) {
  FixedText text;
  text.add("rank %d on host %s", place.rank, place.host.c_str());
  switch (fault.kind) {
    case RankFault::Kind::killed: return text.add(" was killed");
    case RankFault::Kind::silent:
      return text.add(" has been silent for ")
          .add_duration(fault.seconds)
          .add(": it is stopped, or its host is down or cut off");
    case RankFault::Kind::failure: return text.add(": %s", fault.message.c_str());
    default: return text.add(" has failed");
  }
}

JournalEntry& add_blame(JournalEntry& entry, const RankPlace& place) {
  return entry.number("rank", place.rank)
      .text("host", place.host.c_str())
      .text("node", place.node.c_str())
      .text("device", place.device.c_str())
      .text("uuid", place.uuid.c_str());
}

}  // namespace perdure::engine
