#include "physics/neighbors/neighbor_list.hpp"

#include <algorithm>
#include <utility>

#include "physics/neighbors/crowding.hpp"

namespace perdure::engine {
namespace {

double first_skin(const SystemView& system, const NeighborList::Needs& needs) {
  const double cutoff = needs.longest_cutoff;
  const double density = std::max(crowding(system, cutoff), 1.) / ball_volume(cutoff, system.box.dimensions);
  const double spacing = system.box.dimensions == 2 ? 1 / math::sqrt(density) : 1 / math::cbrt(density);
  return std::clamp(0.28 * spacing, 0.12 * cutoff, cutoff);
}

// The smaller the system, the less memory matters, and the more the tuner gains from a wide skin.
double planned_capacity(const SystemView& system, const NeighborList::Needs& needs, double skin) {
  const bool is_small = system.size() <= 300'000;
  const double widening = needs.tuning.skin || system.size() > 4'000'000 ? 1
                          : system.size() <= 12'000                      ? 4
                          : is_small                                     ? 2.5
                                                                         : 1.5;
  const double expected = needs.compression * crowding(system, needs.longest_cutoff + widening * skin);
  // A sparse system's counts scatter widely, and it may yet condense.
  return std::max(
      {1.2 * expected + 8, std::min(expected + 7 * math::sqrt(expected), 64.), is_small ? 128. : 32.});
}

// Enough threads to fill a large GPU, however few the particles.
int first_lanes(double particles) {
  return particles < 12'000 ? 8 : particles < 50'000 ? 4 : particles < 150'000 ? 2 : 1;
}

void build_lists(Device& device, const BuildJob& job) {
#if PERDURE_CUDA
  if (device.is_gpu()) return build_on_gpu(device, job);
#endif
  build_on_cpu(device, job);
}

std::uint32_t planned_cells(const SystemView& system, double cutoff) {
  const std::uint64_t particles = system.size();
  const std::uint64_t affordable =
      std::min(16 * particles + 4096, std::max<std::uint64_t>(particles, 1U << 22));
  const std::uint64_t wanted = Grid::over(system.box, cutoff, static_cast<std::uint32_t>(affordable)).cells();
  return static_cast<std::uint32_t>(std::min(affordable, std::max<std::uint64_t>(wanted, 1U << 20)));
}

}  // namespace

NeighborList::NeighborList(StateRegistry& registry, const SystemView& system, const Needs& needs)
    : particles_(static_cast<std::uint32_t>(system.size())),
      dimensions_(system.box.dimensions),
      fixed_skin_(needs.tuning.skin),
      fixed_lanes_(needs.tuning.threads_per_particle),
      tuner_(fixed_skin_ ? *fixed_skin_ : first_skin(system, needs)),
      cells_(registry, "cells", planned_cells(system, needs.longest_cutoff)) {
  const std::optional<int>& given = needs.tuning.max_neighbors;
  const double wanted = given ? *given : planned_capacity(system, needs, tuned().skin);
  const double capacity = std::max<double>(wanted, needs.neighbors_needed);
  view_.capacity = NeighborView::padded(static_cast<std::uint32_t>(std::min<double>(capacity, particles_)));
  registry.array("neighbour list", view_.entries, NeighborView::entries_for(particles_, view_.capacity),
                 Lifetime::scratch);
  registry.array("neighbour list", view_.counts, particles_, Lifetime::scratch);

  if (needs.bond_depth == 0) return;
  distances_ = BondDistances(particles_, system.topology()[0], needs.bond_depth);
  registry.constant<std::uint32_t>("bonded pairs", distance_starts_, distances_.starts);
  registry.constant<std::uint32_t>("bonded pairs", distance_partners_, distances_.partners);
}

void NeighborList::begin_stage(double cutoff, BondedRules rules) {
  cutoff_ = cutoff;
  rules_ = rules;
  age_ = Age::stale;
  tuner_.reset_timings();
}

void NeighborList::hold_tuning(std::optional<Tuned> held) {
  if (held) held = {fixed_skin_.value_or(held->skin), fixed_lanes_.value_or(held->lanes)};
  tuner_.hold(held);
}

void NeighborList::record(const Device& device, const StepReport& report) {
  // The step that the last report came from has ended too.
  timer_.record(report.steps_done + (age_ == Age::in_use ? 1 : 0), report.neighbors_peak);
  age_ = report.is_stale ? Age::stale : Age::in_use;
  if (report.is_stale) tune(device);
}

void NeighborList::tune(const Device& device) {
  // A GPU with little to do spends its time waiting, whatever the lists hold.
  const double idle = device.is_gpu() ? 30'000 / (30'000 + particles_on(device)) : 0;
  // On a shared GPU times say little, and more threads would speed one simulation at the others' cost.
  const bool is_alone = device.sharers() == 1;
  tuner_.on_list_expired(timer_.close(), {.cutoff = cutoff_,
                                          .dimensions = dimensions_,
                                          .capacity = view_.capacity,
                                          .likely_list_share = 0.75 - 0.7 * idle,
                                          .tunes_skin = !fixed_skin_,
                                          .tries_skins = !fixed_skin_ && is_alone,
                                          .tries_lanes = !fixed_lanes_ && device.is_gpu() && is_alone});
}

void NeighborList::plan_lanes(const Device& device) {
  const int lanes = device.is_gpu() ? fixed_lanes_.value_or(first_lanes(particles_on(device))) : 1;
  if (lanes != std::exchange(planned_lanes_, lanes) && !tuner_.is_held()) tuner_.set_lanes(lanes);
}

void NeighborList::rebuild(Device& device, ParticleStore& store, const Box& box, Status* status) {
  plan_lanes(device);
  // The list is made from the top 32 bits of the positions, and a force may read all of them.
  double radius = cutoff_ + 4 * Geometry::resolution(box) + tuned().skin;
  // Beyond this, wrapping the fractions of a tilted box no longer finds the nearest image.
  if (box.is_tilted()) radius = std::min(radius, box.max_cutoff());
  radius *= 1 + 1e-6;

  BuildJob job{store.arrays(0), cells_.over(box, radius), view_, static_cast<float>(radius), status};
  count_cells(device, job);
  cells_.finish_counting(device, job.cells);
  store.sort(device, job.cells, view_.counts);
  job.particles = store.arrays(0);
  build_lists(device, job);
  if (rules_ != BondedRules{}) apply_bonded_rules(device, job, distance_starts_, distance_partners_, rules_);
  age_ = Age::just_built;
}

}  // namespace perdure::engine
