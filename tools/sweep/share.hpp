#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/sweep/sweep.hpp"

// Which of a sweep's points a process takes. They go round-robin by index, so processes need not communicate.
namespace perdure::engine {

using Points = std::vector<const SweepPoint*>;

struct Share {
  int index = 0, count = 1;
};

// "2/8"; anything else is exit 2.
Share parse_share(const std::string& text);

// This process's rank, if srun or mpirun started several. `ranks` overrides the launcher's own count.
std::optional<Share> share_of_rank(std::optional<int> ranks);

Points points_in_share(const Points& points, Share share);

// Those whose name matches one of the shell patterns; with none, all. One that matches nothing is exit 2.
Points matching(const Points& points, const std::vector<std::string>& patterns, const char* option);

Points all_points(const Sweep& sweep);

// The points that a file names, a line each, in its order.
Points points_in_file(const Sweep& sweep, const std::string& path);

}  // namespace perdure::engine
