#include "physics/domains/load_shares.hpp"

#include <algorithm>
#include <numeric>

namespace perdure::engine {

void LoadShares::update() {
  ranks_.all_gather(1 + static_cast<std::int64_t>(1e6 * std::max(busy_seconds_ + work_clock(), 0.)),
                    microseconds_);
  const double mean = std::accumulate(microseconds_.begin(), microseconds_.end(), 0.) / ranks_.size();
  // Shorter times, and smaller differences, are mostly noise.
  if (mean < 1e6) return;
  busy_seconds_ = -work_clock();
  if (static_cast<double>(std::ranges::max(microseconds_)) < 1.03 * mean) return;

  // Half of the way, lest it swing.
  for (int rank = 0; rank < ranks_.size(); ++rank)
    shares_[rank] *= 2 * mean / (mean + static_cast<double>(microseconds_[rank]));
  // What one may not take goes to the others.
  for (int round = 0; round < 20; ++round) {
    const double factor = ranks_.size() / std::accumulate(shares_.begin(), shares_.end(), 0.);
    for (double& share : shares_) share = std::clamp(factor * share, least, most);
  }
}

}  // namespace perdure::engine
