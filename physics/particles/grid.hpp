#pragma once

#include <cstdint>

#include "physics/particles/geometry.hpp"

// The cells by which particles are sorted, and their neighbours found.
namespace perdure::engine {

struct SlotRange {
  std::uint32_t begin = 0, end = 0;
};

// A box round some positions, by their lowest and highest fractions.
struct Bounds {
  Vector3<std::uint32_t> low, high;

  HD static Bounds of(const PositionType& p) { return {{p.x, p.y, p.z}, {p.x, p.y, p.z}}; }
};

// The order of the slots. Space is cut into columns along x, each about a list radius wide and high, and the
// columns into thin bins, so that neighbouring slots hold a compact cluster.
struct Grid {
  std::uint32_t bins = 1, rows_y = 1, rows_z = 1;

  // At most `cells_max` cells. A search may have any radius, but is quickest with this one.
  static Grid over(const Box& box, double radius, std::uint32_t cells_max);

  HD std::uint32_t cells() const { return bins * rows_y * rows_z; }
  HD std::uint32_t column(const PositionType& position) const {
    return bin_of(position.z, rows_z) * rows_y + bin_of(position.y, rows_y);
  }
  HD std::uint32_t cell(const PositionType& position) const {
    return column(position) * bins + bin_of(position.x, bins);
  }

  HD static std::uint32_t bin_of(std::uint32_t fraction, std::uint32_t parts) {
    return static_cast<std::uint32_t>(std::uint64_t{fraction} * parts >> 32);
  }
};

// The ranges of slots that may lie within reach of some bounds. Together they hold each such slot once.
class Candidates {
 public:
  // See Geometry::reach.
  HD Candidates(const Grid& grid, const std::uint32_t* cell_starts, const Bounds& bounds,
                Vector3<std::uint32_t> reach)
      : starts_(cell_starts),
        x_(bounds.low.x, bounds.high.x, reach.x, grid.bins),
        y_(bounds.low.y, bounds.high.y, reach.y, grid.rows_y),
        z_(bounds.low.z, bounds.high.z, reach.z, grid.rows_z),
        wraps_(x_.first + x_.count > x_.parts ? 1 : 0) {}

  // One for each column, or two if the bins wrap round.
  HD std::uint32_t size() const { return y_.count * z_.count << wraps_; }

  HD SlotRange operator[](std::uint32_t range) const {
    const std::uint32_t column = range >> wraps_;
    const std::uint32_t* starts =
        starts_ + std::size_t{z_[column / y_.count] * y_.parts + y_[column % y_.count]} * x_.parts;
    const std::uint32_t end = x_.first + x_.count;
    if ((range & wraps_) != 0) return {starts[0], starts[end - x_.parts]};
    return {starts[x_.first], starts[math::min(end, x_.parts)]};
  }

 private:
  // Consecutive rows or bins of one axis.
  struct Span {
    std::uint32_t parts, first, count;

    HD Span(std::uint32_t low, std::uint32_t high, std::uint32_t reach, std::uint32_t parts)
        : parts(parts), first(Grid::bin_of(low - reach, parts)) {
      const std::uint64_t last = std::uint64_t{low - reach} + (high - low) + 2 * std::uint64_t{reach};
      count = math::min(static_cast<std::uint32_t>(last * parts >> 32) - first + 1, parts);
      if (count == parts) first = 0;
    }
    HD std::uint32_t operator[](std::uint32_t k) const { return first + k - (first + k < parts ? 0 : parts); }
  };

  const std::uint32_t* starts_;
  Span x_, y_, z_;
  std::uint32_t wraps_;
};

}  // namespace perdure::engine
