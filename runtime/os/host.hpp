#pragma once

// The name of this machine, and how many of its cores and how much of its memory this process may use.

#include <cstdint>
#include <string>

namespace perdure::engine {

std::string host_name();

// Respects the affinity mask, and shares the cores of the node, the job and the control group among the
// ranks.
int usable_cores();

// The most memory that this process could have beside the other ranks of its node, and what sets that limit.
struct MemoryLimit {
  std::uint64_t bytes;
  std::string source;
};
// Tests give a `root` under which they have made up /proc and /sys.
MemoryLimit host_memory_limit(const std::string& root = "");

}  // namespace perdure::engine
