#pragma once

#include <optional>

#include "runtime/os/environment.hpp"

// What srun, mpirun and their like tell a process through its environment.
namespace perdure::engine {

struct LauncherRank {
  int index;
  std::optional<int> count;  // PALS does not say
};

// The variables may be inherited, so the other ranks need not exist. Exit 2 if they contradict each other.
std::optional<LauncherRank> launcher_rank(const Environment& environment);

// How many ranks share this node, this one included.
int ranks_on_node(const Environment& environment);

}  // namespace perdure::engine
