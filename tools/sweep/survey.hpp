#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/os/exit.hpp"
#include "runtime/os/files.hpp"
#include "tools/sweep/share.hpp"

// Reads from each point's journal how far it has got, and decides how it is to run.
namespace perdure::engine {

struct PointProgress {
  enum class State {
    finished,
    failed,       // in a way that would only come again
    ready,        // may share a process
    suspect,      // its process died twice without progress, so it runs alone to show whether it is the cause
    keeps_dying,  // it went on dying without proof of a bug, so it runs alone and last
  };

  const SweepPoint* point = nullptr;
  State state = State::ready;
  bool has_begun = false, is_running = false;
  bool config_differs = false;  // from that of its last attempt
  bool was_killed = false, has_finished_before = false;
  int attempts = 0, deaths = 0;  // the deaths are those since its last checkpoint
  std::int64_t steps_saved = 0;
  Exit exit = Exit::finished;  // if it has failed
  std::vector<std::string> gpus_to_avoid;

  bool is_settled() const { return state == State::finished || state == State::failed; }
};

std::vector<PointProgress> survey(const Sweep& sweep, const Points& points, const files::Path& directory);

// A number that grows whenever these points make progress. perdure-loop gives up when it stops growing.
std::int64_t progress_of(const std::vector<PointProgress>& surveyed);

// Makes a failed point ready until it fails again, also for the processes that come later.
void allow_retry(PointProgress& progress, const files::Path& directory);

}  // namespace perdure::engine
