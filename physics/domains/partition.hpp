#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "physics/particles/region.hpp"

namespace perdure::engine {

// Of a block of space with several domains, those from `first_above` on lie beyond `at` on the axis.
struct Cut {
  std::uint32_t axis, at;

  HD static std::uint32_t first_above(std::uint32_t begin, std::uint32_t end) { return (begin + end) / 2; }

  // Each cut stands at its `first_above`.
  HD static std::uint32_t domain_of(const PositionType& position, const Cut* cuts, std::uint32_t domains) {
    std::uint32_t begin = 0, end = domains;
    while (end - begin > 1) {
      const std::uint32_t middle = first_above(begin, end);
      (position[static_cast<int>(cuts[middle].axis)] >= cuts[middle].at ? begin : end) = middle;
    }
    return begin;
  }
};

// Divides space among the domains by recursive bisection, so that each has its share of the particles. No
// result depends on it, so a sample of the particles will do.
class Partition {
 public:
  static constexpr std::uint32_t samples_max = 1U << 18;

  // A position, coarsely, in one word.
  HD static std::int64_t sample_of(const PositionType& p) {
    return std::int64_t{p.x >> dropped_bits} | std::int64_t{p.y >> dropped_bits} << kept_bits |
           std::int64_t{p.z >> dropped_bits} << 2 * kept_bits;
  }
  static PositionType position_of(std::int64_t sample);

  explicit Partition(int domains) : cuts_(domains), regions_(domains) {}

  // Reorders the samples, and allocates nothing.
  void divide(const Box& box, std::span<std::int64_t> samples, std::span<const double> shares);

  std::span<const Cut> cuts() const { return cuts_; }
  const Region& region(int domain) const { return regions_[domain]; }
  int domain_of(const PositionType& position) const {
    return static_cast<int>(Cut::domain_of(position, cuts_.data(), static_cast<std::uint32_t>(cuts_.size())));
  }

 private:
  static constexpr int kept_bits = 21, dropped_bits = 32 - kept_bits;

  void divide(const Box& box, std::span<std::int64_t> samples, Region region, std::uint32_t begin,
              std::uint32_t end);

  std::span<const double> shares_;
  std::vector<Cut> cuts_;
  std::vector<Region> regions_;
};

}  // namespace perdure::engine
