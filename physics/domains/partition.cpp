#include "physics/domains/partition.hpp"

#include <algorithm>
#include <numeric>

namespace perdure::engine {
namespace {

// The longest way across the samples. Slots run along x, so among nearly equal ones the last axis is best.
int axis_to_cut(const Box& box, std::span<const std::int64_t> samples) {
  const Vec3d periods = product(box.widths(), FixedPoint::periods_in_edges(box));
  int best = 0;
  double longest = 0;
  for (int axis = 0; axis < box.dimensions; ++axis) {
    // Counting the slices that hold a sample measures a droplet that lies across a face of the box too.
    constexpr std::uint32_t slices = 256;
    bool is_taken[slices]{};
    for (const std::int64_t sample : samples) is_taken[Partition::position_of(sample)[axis] >> 24] = true;
    const double length = periods[axis] * static_cast<double>(std::ranges::count(is_taken, true));
    if (length >= 0.9 * longest) best = axis;
    longest = std::max(longest, length);
  }
  return best;
}

}  // namespace

PositionType Partition::position_of(std::int64_t sample) {
  const auto part = [sample](int axis) {
    return static_cast<std::uint32_t>(sample >> axis * kept_bits) << dropped_bits;
  };
  return {part(0), part(1), part(2), 0};
}

void Partition::divide(const Box& box, std::span<std::int64_t> samples, std::span<const double> shares) {
  shares_ = shares;
  divide(box, samples, Region{}, 0, static_cast<std::uint32_t>(cuts_.size()));
}

void Partition::divide(const Box& box, std::span<std::int64_t> samples, Region region, std::uint32_t begin,
                       std::uint32_t end) {
  if (end - begin == 1) {
    regions_[begin] = region;
    return;
  }
  const std::uint32_t middle = Cut::first_above(begin, end);
  const int axis = axis_to_cut(box, samples);
  if (box.periodic[axis] == 0 && region.span[axis] == Region::whole) region.span[axis] /= 2;
  const auto coordinate = [axis](std::int64_t sample) { return position_of(sample)[axis]; };

  std::uint32_t at = region.low[axis];
  if (!samples.empty()) {
    const auto share_before = [&](std::uint32_t domain) {
      return std::accumulate(shares_.begin() + begin, shares_.begin() + domain, 0.);
    };
    const auto median =
        samples.begin() + static_cast<std::ptrdiff_t>(static_cast<double>(samples.size()) *
                                                      share_before(middle) / share_before(end));
    std::ranges::nth_element(samples, median, {}, coordinate);
    at = coordinate(*median);
  }
  cuts_[middle] = {static_cast<std::uint32_t>(axis), at};

  Region below = region, above = region;
  below.is_empty |= at == region.low[axis];
  below.span[axis] = at - region.low[axis] - 1;
  above.low[axis] = at;
  above.span[axis] -= at - region.low[axis];
  const auto is_below = [&](std::int64_t sample) { return coordinate(sample) < at; };
  const std::size_t upper = samples.end() - std::partition(samples.begin(), samples.end(), is_below);
  divide(box, samples.first(samples.size() - upper), below, begin, middle);
  divide(box, samples.last(upper), above, middle, end);
}

}  // namespace perdure::engine
