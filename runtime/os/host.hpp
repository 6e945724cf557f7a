#pragma once

#include <cstdint>
#include <string>

namespace perdure::engine {

std::string host_name();

// Within the affinity mask, and this rank's share of the node, of the job and of the control group's quota.
int usable_cores();

// The most that this process could ever have beside the other ranks of its node, and what sets that bound.
struct MemoryLimit {
  std::uint64_t bytes;
  std::string source;
};
// `root` stands before /proc and /sys, for tests.
MemoryLimit host_memory_limit(const std::string& root = "");

}  // namespace perdure::engine
