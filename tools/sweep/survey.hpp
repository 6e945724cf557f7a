#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/os/exit.hpp"
#include "runtime/os/files.hpp"
#include "tools/sweep/share.hpp"

// What is left to do for each point, by its journal.
namespace perdure::engine {

struct Prospect {
  enum class Standing {
    finished,
    failed,    // in a way that would only come again
    ready,     // may share a process
    suspect,   // its process died twice while it got nowhere, so it runs alone to show whether it is to blame
    hopeless,  // and went on dying without proof of a bug, so it runs alone and last
  };

  const SweepPoint* point = nullptr;
  Standing standing = Standing::ready;
  bool has_begun = false, is_running = false;
  bool config_differs = false;  // from that of its last attempt
  bool was_killed = false, has_finished_before = false;
  int attempts = 0, deaths = 0;  // the deaths are those since its last checkpoint
  std::int64_t steps_saved = 0;
  Exit exit = Exit::finished;  // if it has failed
  std::vector<std::string> gpus_to_avoid;

  bool is_settled() const { return standing == Standing::finished || standing == Standing::failed; }
};

std::vector<Prospect> survey(const Sweep& sweep, const Points& points, const files::Path& directory);

// A number that grows whenever these points get anywhere: perdure-loop gives up when it stands still.
std::int64_t progress_of(const std::vector<Prospect>& prospects);

// Makes a failed point ready until it fails again, also for the processes that come later.
void allow_retry(Prospect& prospect, const files::Path& directory);

}  // namespace perdure::engine
