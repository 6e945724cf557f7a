#pragma once

#include <string>

#include "physics/particles/grid.hpp"
#include "runtime/device/atomics.hpp"
#include "runtime/device/prefix_sum.hpp"

// A counting sort of particles by cell: one loop calls `add` for each, `CellList::finish_counting` follows,
// and a second loop puts each at its `index_of`.
namespace perdure::engine {

// What the loops see.
struct Cells {
  Grid grid;
  std::uint32_t* counts;
  const std::uint32_t* starts;  // by cell, and one more

  // Returns the particle's place within its cell.
  HD std::uint32_t add(const PositionType& position) const {
    return atomic_add(&counts[grid.cell(position)], 1);
  }
  HD std::uint32_t index_of(const PositionType& position, std::uint32_t place) const {
    return starts[grid.cell(position)] + place;
  }
  // See Grid::candidates.
  HD SlotRange candidates(int range, const PositionType& position, std::uint32_t x_low,
                          std::uint32_t x_high) const {
    return grid.candidates(range, position, x_low, x_high, starts);
  }
};

// Owns the memory of the cells.
class CellList {
 public:
  CellList(StateRegistry& registry, const std::string& label, std::uint32_t cells_max)
      : cells_max_(cells_max), sum_(registry, label, cells_max + 1) {}

  // Empty cells, in which particles within `radius` of each other are near.
  Cells over(const Box& box, double radius) const {
    return {Grid::over(box, radius, cells_max_), sum_.counts(), sum_.starts()};
  }
  void finish_counting(Device& device, const Cells& cells) const { sum_.run(device, cells.grid.cells() + 1); }

 private:
  std::uint32_t cells_max_;
  PrefixSum sum_;
};

}  // namespace perdure::engine
