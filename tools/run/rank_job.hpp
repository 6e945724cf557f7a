#pragma once

#include <functional>
#include <optional>

#include "tools/run/leader.hpp"
#include "tools/run/run_options.hpp"

namespace perdure::engine {

// The options that share one run among ranks, and the job that they ask for.
struct RankOptions {
  bool mpi = false;
  std::optional<std::int64_t> domains;

  void declare(Options& options);

  // Calls `lead` on rank 0, with the request's `leader` set if the run is shared. `request` needs no config
  // yet. Under MPI, every process returns the same code, and failures have been printed.
  using Lead = std::function<Exit(const RunRequest& request)>;
  Exit run(const RunRequest& request, const Lead& lead) const;
};

// The value of --domains.
int checked_domains(std::int64_t domains, int most);

}  // namespace perdure::engine
