#pragma once

#include <cstdint>

#include "physics/particles/geometry.hpp"

// The cells by which particles are sorted, and their neighbours found.
namespace perdure::engine {

struct SlotRange {
  std::uint32_t begin = 0, end = 0;
};

// The order of the slots. Space is cut into columns along x, each at least a list radius wide and high, and
// the columns into thin bins, so that neighbouring slots hold a compact cluster.
struct Grid {
  static constexpr int ranges = 18;  // nine columns, each of which may wrap round

  std::uint32_t bins = 1, rows_y = 1, rows_z = 1;
  Vector3<std::uint32_t> radius;  // the list radius, as a fraction of each period; at most half

  // At most `cells_max` cells.
  static Grid over(const Box& box, double radius, std::uint32_t cells_max);

  HD std::uint32_t cells() const { return bins * rows_y * rows_z; }
  HD std::uint32_t column(const PositionType& position) const {
    return bin_of(position.z, rows_z) * rows_y + bin_of(position.y, rows_y);
  }
  HD std::uint32_t cell(const PositionType& position) const {
    return column(position) * bins + bin_of(position.x, bins);
  }

  // One of the `ranges` of slots that may hold neighbours of the particles in this position's column, from
  // x_low to x_high. Together they hold each such neighbour once.
  HD SlotRange candidates(int range, const PositionType& position, std::uint32_t x_low, std::uint32_t x_high,
                          const std::uint32_t* cell_starts) const {
    const auto step_y = static_cast<std::uint32_t>(range / 2 % 3);
    const auto step_z = static_cast<std::uint32_t>(range / 6);
    if (step_y >= rows_y || step_z >= rows_z) return {};
    const std::uint32_t* starts =
        cell_starts +
        std::size_t{row(position.z, rows_z, step_z) * rows_y + row(position.y, rows_y, step_y)} * bins;

    const std::uint64_t span = std::uint64_t{x_high - x_low} + 2 * std::uint64_t{radius.x};
    const bool whole = (span * bins >> 32) + 2 > bins;
    const std::uint32_t first = whole ? 0 : bin_of(x_low - radius.x, bins);
    const std::uint32_t last = whole ? bins - 1 : bin_of(x_high + radius.x, bins);
    if (range % 2 == 0) return {starts[first], starts[first <= last ? last + 1 : bins]};
    return first <= last ? SlotRange{} : SlotRange{starts[0], starts[last + 1]};
  }

 private:
  HD static std::uint32_t bin_of(std::uint32_t fraction, std::uint32_t parts) {
    return static_cast<std::uint32_t>(std::uint64_t{fraction} * parts >> 32);
  }
  // The row before the fraction's, its own, or the one after.
  HD static std::uint32_t row(std::uint32_t fraction, std::uint32_t rows, std::uint32_t step) {
    const std::uint32_t unwrapped = bin_of(fraction, rows) + step;
    return unwrapped == 0 ? rows - 1 : unwrapped > rows ? 0 : unwrapped - 1;
  }
};

}  // namespace perdure::engine
