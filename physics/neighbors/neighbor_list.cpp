#include "physics/neighbors/neighbor_list.hpp"

#include <algorithm>
#include <numeric>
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
  const double widening = needs.skin || system.size() > 4'000'000 ? 1
                          : system.size() <= 12'000               ? 4
                          : is_small                              ? 2.5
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

}  // namespace

void scan(Device& device, const ScanJob& job) {
#if PERDURE_CUDA
  if (device.is_gpu()) return scan_on_gpu(device, job);
#endif
  std::exclusive_scan(job.counts, job.counts + job.size, job.starts, 0U);
  device.fill(job.counts, 0, job.size * sizeof(std::uint32_t));
}

NeighborList::NeighborList(Arena& arena, const SystemView& system, const Needs& needs)
    : particles_(static_cast<std::uint32_t>(system.size())),
      fixed_skin_(needs.skin),
      fixed_lanes_(needs.lanes),
      tuner_(needs.skin ? *needs.skin : first_skin(system, needs)) {
  const double wanted_capacity =
      needs.capacity > 0 ? needs.capacity : planned_capacity(system, needs, tuned().skin);
  const double capacity = std::max<double>(wanted_capacity, needs.outgrown_at);
  view_.capacity = NeighborView::padded(static_cast<std::uint32_t>(std::min<double>(capacity, particles_)));
  arena.array("neighbour list", view_.entries, NeighborView::entries_for(particles_, view_.capacity),
              Lifetime::scratch);
  arena.array("neighbour list", view_.counts, particles_, Lifetime::scratch);

  const std::uint64_t affordable =
      std::min(16 * std::uint64_t{particles_} + 4096, std::max<std::uint64_t>(particles_, 1U << 22));
  const std::uint64_t wanted =
      Grid::over(system.box, needs.longest_cutoff, static_cast<std::uint32_t>(affordable)).cells();
  cells_max_ = static_cast<std::uint32_t>(std::min(affordable, std::max<std::uint64_t>(wanted, 1U << 20)));
  arena.array("cells", cells_.counts, cells_max_ + 1, Lifetime::zeroed);
  arena.array("cells", cells_.starts, cells_max_ + 1, Lifetime::scratch);
  arena.array("cells", cells_.scratch, ScanJob::scratch_bytes(cells_max_ + 1), Lifetime::scratch);

  if (needs.bond_depth == 0) return;
  distances_ = BondDistances(particles_, system.topology()[0], needs.bond_depth);
  arena.constant<std::uint32_t>("bonded pairs", distance_starts_, distances_.starts);
  arena.constant<std::uint32_t>("bonded pairs", distance_partners_, distances_.partners);
}

void NeighborList::hold(std::optional<Tuned> held) {
  if (held) held = {fixed_skin_.value_or(held->skin), fixed_lanes_.value_or(held->lanes)};
  tuner_.hold(held);
}

void NeighborList::heard(const StepReport& report) {
  clock_.heard(report.steps_done + (has_step_under_way_ ? 1 : 0), report.neighbors_peak);
  has_step_under_way_ = !report.is_stale;
}

void NeighborList::expired(const Device& device, double cutoff, int dimensions) {
  // A GPU with little to do spends its time waiting, whatever the lists hold.
  const double idle = device.is_gpu() ? 30'000 / (30'000 + particles_on(device)) : 0;
  // On a shared GPU times say little, and more threads would speed one simulation at the others' cost.
  const bool is_alone = device.sharers() == 1;
  tuner_.expired(clock_.close(), {.cutoff = cutoff,
                                  .dimensions = dimensions,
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

void NeighborList::rebuild(Device& device, ParticleStore& store, const Build& build) {
  plan_lanes(device);
  double radius = build.cutoff + tuned().skin;
  // Beyond this, wrapping the fractions of a tilted box no longer finds the nearest image.
  if (build.box.is_tilted()) radius = std::min(radius, build.box.reach());
  radius *= 1 + 1e-6;

  BuildJob job{store.arrays(0),
               Grid::over(build.box, radius, cells_max_),
               cells_.starts,
               view_,
               static_cast<float>(radius),
               build.status};
  count_cells(device, job, cells_.counts);
  cells_.size = job.grid.cells() + 1;
  scan(device, cells_);
  store.sort(device, job.grid, cells_.starts, view_.counts);
  job.particles = store.arrays(0);
  build_lists(device, job);
  if (build.rules != BondedRules{})
    apply_bonded_rules(device, job, distance_starts_, distance_partners_, build.rules);
}

}  // namespace perdure::engine
