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
  std::uint32_t* counts = nullptr;
  const std::uint32_t* starts = nullptr;  // by cell, and one more

  // Returns the particle's place within its cell.
  HD std::uint32_t add(const PositionType& position) const {
    return atomic_fetch_add(&counts[grid.cell(position)], 1);
  }
  HD std::uint32_t index_of(const PositionType& position, std::uint32_t place) const {
    return starts[grid.cell(position)] + place;
  }
  HD Candidates near(const Bounds& bounds, Vector3<std::uint32_t> reach) const {
    return {grid, starts, bounds, reach};
  }
};

// Cells for each class of types: see SizeClasses. In a domain the same cells follow once more, for the
// ghosts.
struct CellsByClass {
  static constexpr std::uint32_t classes_max = 4;

  Grid grids[classes_max];
  std::uint32_t first_cells[classes_max + 1]{};
  std::uint32_t classes = 1;
  const std::uint32_t* class_of_type = nullptr;  // if there are several
  std::uint32_t* counts = nullptr;
  const std::uint32_t* starts = nullptr;

  HD Cells of(std::uint32_t own, bool of_ghosts = false) const {
    const std::uint32_t first = first_cells[own] + (of_ghosts ? first_cells[classes] : 0);
    return {grids[own], counts + first, starts + first};
  }
  HD std::uint32_t class_of(const PositionType& position) const {
    return classes == 1 ? 0 : class_of_type[position.type];
  }
  HD Cells holding(const PositionType& position, bool is_ghost = false) const {
    return of(class_of(position), is_ghost);
  }
};

// Owns the memory of the cells.
class CellList {
 public:
  CellList(StateRegistry& registry, const std::string& label, std::uint32_t cells_max)
      : cells_max_(cells_max), sum_(registry, label, cells_max + 1) {}

  std::uint32_t cells_max() const { return cells_max_; }
  // Empty cells.
  Cells over(const Box& box, double radius) const {
    return {Grid::over(box, radius, cells_max_), sum_.counts(), sum_.starts()};
  }
  // The caller fills in the classes.
  CellsByClass by_class() const { return {.counts = sum_.counts(), .starts = sum_.starts()}; }

  void finish_counting(Device& device, std::uint32_t cells) const { sum_.run(device, cells + 1); }

 private:
  std::uint32_t cells_max_;
  PrefixSum sum_;
};

}  // namespace perdure::engine
