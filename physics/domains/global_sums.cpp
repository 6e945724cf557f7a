#include "physics/domains/global_sums.hpp"

#include <algorithm>
#include <utility>

namespace perdure::engine {

void GlobalSums::reserve(std::size_t count) { bytes_ = std::max(bytes_, count * sizeof(std::int64_t)); }

void GlobalSums::plan(StateRegistry& registry) { registry.host_array("sums over domains", on_host_, bytes_); }

void GlobalSums::add_up(ExactSum* sums, std::size_t count) const {
  for (std::size_t first = 0; first < count; first += sums_at_once) {
    const std::span own(reinterpret_cast<ExactSum*>(on_host_), std::min(sums_at_once, count - first));
    device_->download(own.data(), sums + first, own.size_bytes());
    std::int64_t totals[sums_at_once * ExactSum::bins]{};
    const std::span bins(totals, own.size() * ExactSum::bins);
    for (std::size_t k = 0; k < bins.size(); ++k) {
      for (auto& copy : own[k / ExactSum::bins].open) bins[k] += std::exchange(copy[k % ExactSum::bins], 0);
    }
    ranks_.reduce(bins, Communicator::Reduction::sum);
    for (std::size_t k = 0; k < bins.size(); ++k)
      own[k / ExactSum::bins].open[0][k % ExactSum::bins] = bins[k];
    device_->upload(sums + first, own.data(), own.size_bytes());
  }
}

void GlobalSums::add_up(std::int64_t* values, std::size_t count) const {
  const std::span own(reinterpret_cast<std::int64_t*>(on_host_), count);
  device_->download(own.data(), values, own.size_bytes());
  ranks_.reduce(own, Communicator::Reduction::sum);
  device_->upload(values, own.data(), own.size_bytes());
}

}  // namespace perdure::engine
