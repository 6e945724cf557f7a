#include "physics/neighbors/neighbor_list.hpp"

#include <algorithm>

#include "physics/neighbors/crowding.hpp"
#include "physics/neighbors/tile_list.hpp"

namespace perdure::engine {
namespace {

double density_within(const SystemView& system, double radius) {
  return std::max(crowding(system.box, system.fractions, radius), 1.) /
         ball_volume(radius, system.box.dimensions);
}

double first_skin(const SystemView& system, double cutoff) {
  const double density = density_within(system, cutoff);
  const double spacing = system.box.dimensions == 2 ? 1 / math::sqrt(density) : 1 / math::cbrt(density);
  return std::clamp(0.28 * spacing, 0.12 * cutoff, cutoff);
}

// The smaller the system, the less memory matters, and the more the tuner gains from a wide skin.
bool is_small(std::size_t particles) { return particles <= 300'000; }
double skin_widening(std::size_t particles) {
  return particles > 4'000'000 ? 1 : particles <= 12'000 ? 4 : is_small(particles) ? 2.5 : 1.5;
}

// A sparse system's counts scatter widely, and it may yet condense.
double room_for(double expected, std::size_t particles) {
  return std::max({1.2 * expected + 8, std::min(expected + 7 * math::sqrt(expected), 64.),
                   is_small(particles) ? 128. : 32.});
}

// In a small, tilted cell a row may hold all that lies between the faces round its ball: see
// ignore_short_edges.
double excess_of_small_cell(const Box& box, double radius) {
  double volume = box.volume();
  for (int axis = 0; axis < box.dimensions; ++axis) volume *= std::min(2 * radius / box.widths()[axis], 1.);
  return std::max(volume / ball_volume(radius, box.dimensions), 1.);
}

// Of a class other than the last.
std::uint32_t cells_for(std::uint32_t population) { return std::min(population, 1U << 20) * 8 + 8; }

std::uint32_t planned_cells(const SystemView& system, const SizeClasses& classes, double cutoff) {
  const std::uint64_t particles = system.size();
  const std::uint64_t affordable =
      std::min(16 * particles + 4096, std::max<std::uint64_t>(particles, 1U << 22));
  const std::uint64_t wanted = Grid::over(system.box, cutoff, static_cast<std::uint32_t>(affordable)).cells();
  auto cells = static_cast<std::uint32_t>(std::min(affordable, std::max<std::uint64_t>(wanted, 1U << 20)));
  for (std::uint32_t own = 0; own + 1 < classes.size(); ++own) cells += cells_for(classes.populations[own]);
  return cells;
}

// Once the particles are sorted. Nearly all neighbours lie within one layer of columns and two more.
Chunks chunks_for(std::uint32_t particles, std::uint32_t threads, const Cells& cells) {
  if (threads == 1 || particles <= ThreadTeam::serial_count_max) return {particles, particles, particles};
  const Grid& grid = cells.grid;
  const std::uint32_t columns = grid.rows_y * grid.rows_z, span = (grid.rows_z > 1 ? grid.rows_y : 0) + 2;
  const auto start_of = [&](std::uint32_t column) {
    return cells.starts[std::size_t{std::min(column, columns)} * grid.bins];
  };
  std::uint32_t reach = 0;
  for (std::uint32_t column = 0; column < columns; ++column)
    reach = std::max(reach, start_of(column + span) - start_of(column));
  return {particles, std::max((particles + threads - 1) / threads, ThreadTeam::range_min),
          std::min({reach, (particles - 1) / 2, Chunks::reach_max})};
}

}  // namespace

NeighborList::NeighborList(StateRegistry& registry, const SystemView& system, const Needs& needs)
    : particles_(static_cast<std::uint32_t>(system.size())),
      room_(needs.room),
      has_ghosts_(needs.domains > 1),
      classes_(system, needs.cutoffs, density_within(system, needs.longest_cutoff)),
      cutoffs_(classes_.cutoffs(needs.cutoffs)),
      schedule_(system, needs.tuning, needs.domains,
                needs.tuning.skin ? *needs.tuning.skin : first_skin(system, shortest_of(cutoffs_))),
      cells_(registry, "cells",
             (has_ghosts_ ? 2 : 1) * planned_cells(system, classes_, shortest_of(cutoffs_))) {
  plan_rows(system, needs);
  const std::uint32_t groups = (room_.owned + NeighborView::group - 1) / NeighborView::group;
  registry.array("neighbour list", view_.entries, view_.entries_before(groups) + NeighborView::spare,
                 Lifetime::scratch);
  registry.array("neighbour list", view_.counts, room_.visible, Lifetime::scratch);
  registry.array("neighbour list", view_.half_counts, room_.owned, Lifetime::scratch);
  if (classes_.size() > 1) registry.constant<std::uint32_t>("cells", class_of_type_, classes_.of_type);

  has_exclusions_ = system.has_terms(term_kind::exclusions);
  if (needs.bond_depth > 0 || has_exclusions_) {
    distances_ = BondDistances(particles_, system.topology(), needs.bond_depth);
    registry.constant<std::uint32_t>("bonded pairs", bonded_.starts, distances_.starts);
    registry.constant<std::uint32_t>("bonded pairs", bonded_.partners, distances_.partners);
  }
  if (!has_ghosts_) plan_tiles(system, needs.longest_cutoff);
}

void NeighborList::plan_tiles(const SystemView& system, double cutoff) {
  const auto has_too_many = [](std::uint32_t start, std::uint32_t end) {
    return end - start > TileList::excluded_max;
  };
  if (classes_.size() > 1 || particles_ > TileList::particles_max ||
      view_.capacity < TileList::capacity_min || view_.capacity > TileList::capacity_max ||
      std::ranges::adjacent_find(distances_.starts, has_too_many) != distances_.starts.end())
    return;
  tile_width_ = math::cbrt(TileList::size / density_within(system, cutoff));
}

// The capacity is that of the last class. The others get multiples of it, so that one number says what did
// not fit.
void NeighborList::plan_rows(const SystemView& system, const Needs& needs) {
  const double skin = schedule_.tuned().skin * (needs.tuning.skin ? 1 : skin_widening(particles_));
  const double radius = shortest_of(cutoffs_) + skin;
  // A barostat may yet make the cell small.
  const bool may_be_small = 1.3 * needs.compression * needs.longest_cutoff > system.box.max_cutoff();
  const double excess = system.box.is_tilted() && may_be_small ? excess_of_small_cell(system.box, radius) : 1;
  const double density = excess * needs.compression * crowding(system.box, system.fractions, radius) /
                         ball_volume(radius, system.box.dimensions);
  const std::uint32_t last = classes_.size() - 1;
  std::vector<double> rooms;
  for (std::uint32_t own = 0; own <= last; ++own) {
    const double expected = classes_.neighbors(own, cutoffs_, skin, density) +
                            needs.compression * classes_.excess_of_clusters(system, own, cutoffs_, skin);
    rooms.push_back(std::min<double>(room_for(expected, particles_), particles_));
  }

  const std::optional<int>& given = needs.tuning.max_neighbors;
  const double capacity = std::max<double>(given ? *given : rooms[last], needs.neighbors_needed);
  view_.capacity = NeighborView::padded(static_cast<std::uint32_t>(std::min<double>(capacity, particles_)));

  std::uint32_t width = 1, end = particles_;
  for (std::uint32_t own = last; own-- > 0;) {
    end -= classes_.populations[own + 1];
    const auto wanted = std::max(static_cast<std::uint32_t>(std::ceil(rooms[own] / rooms[last])), width);
    view_.widenings[last - 1 - own] = {(end + NeighborView::group - 1) / NeighborView::group, wanted - width};
    width = wanted;
  }
}

void NeighborList::begin_stage(const ClassCutoffs& cutoffs, BondedRules rules, bool allows_tiles) {
  cutoffs_ = cutoffs;
  bonded_.rules = rules;
  view_.has_tiles = allows_tiles && tile_width_ > 0;
  schedule_.begin_stage(shortest_of(cutoffs), view_.capacity);
}

// Most searches come from the last class, so the cells suit those.
CellsByClass NeighborList::cells_over(const Box& box, double skin) const {
  CellsByClass cells = cells_.by_class();
  cells.classes = classes_.size();
  cells.class_of_type = class_of_type_;
  const std::uint32_t last = cells.classes - 1;
  for (std::uint32_t own = 0; own <= last; ++own) {
    const double radius = std::max<double>(cutoffs_.of[own][last], shortest_of(cutoffs_)) + skin;
    const std::uint32_t most = own == last
                                   ? cells_.cells_max() / (has_ghosts_ ? 2 : 1) - cells.first_cells[own]
                                   : cells_for(classes_.populations[own]);
    cells.grids[own] = Grid::over(box, view_.has_tiles ? tile_width_ : radius, most);
    cells.first_cells[own + 1] = cells.first_cells[own] + cells.grids[own].cells();
  }
  return cells;
}

void NeighborList::build_rows(Device& device, const BuildJob& job) const {
#if PERDURE_CUDA
  if (view_.has_tiles) return build_tiles(device, job, bonded_);
  if (device.is_gpu()) {
    const double load = schedule_.particles_on(device);
    const std::uint32_t count = job.particles.count;
    const std::uint32_t singly =
        load <= 6'000 ? count : std::min(view_.widenings[0].groups * NeighborView::group, count);
    build_single_rows(device, job, singly);
    build_groups_of_rows(device, job, singly, load <= 100'000);
    return;
  }
#endif
  build_on_cpu(device, job);
}

const std::uint32_t* NeighborList::sort(Device& device, ParticleStore& store, const Box& box,
                                        Status* status) {
  const double skin = schedule_.latest().skin;
  view_.has_images = schedule_.needs_images();
  job_ = {store.arrays(0), cells_over(box, skin), cutoffs_, static_cast<float>(skin), view_, status};
  latest_cells_ = job_.cells.of(0);
  count_cells(device, job_);
  if (view_.has_images && box.is_tilted()) ignore_short_edges(device, job_.particles.geometry);
  cells_.finish_counting(device, (has_ghosts_ ? 2 : 1) * job_.cells.first_cells[job_.cells.classes]);
  store.sort(device, job_.cells, view_.counts);
  return view_.counts;
}

void NeighborList::build(Device& device, const ParticleStore& store, const Region& inner) {
  job_.particles = store.arrays(0);
  job_.inner = inner;
  job_.list.chunks = view_.chunks =
      chunks_for(store.count(), device.team().size(), job_.cells.of(job_.cells.classes - 1));
  build_rows(device, job_);
  if (!view_.has_tiles && (has_exclusions_ || bonded_.rules != BondedRules{}))
    apply_bonded_rules(device, job_, bonded_);
}

}  // namespace perdure::engine
