// What all builders share: ids, the types of a mixture, and thermal velocities.

#include <algorithm>
#include <limits>
#include <numeric>

#include "physics/builders/builders.hpp"
#include "physics/constraints/host_solver.hpp"
#include "runtime/exact/noise.hpp"
#include "runtime/os/console.hpp"
#include "runtime/os/failure.hpp"
#include "runtime/os/host.hpp"
#include "runtime/os/paged_memory.hpp"

namespace perdure::engine {
namespace {

// Returns the degrees of freedom that the constraints take.
double project_on_constraints(Configuration& system) {
  const Terms& constraints = system.topology[term_kind::constraints];
  if (constraints.types.empty()) return 0;
  const Clusters clusters(constraints, system.masses, system.ids);
  HostSolver solver(clusters, system.box, system.masses);
  double lost = 0;
  for (const ClusterPlace& cluster : clusters.joined)
    lost +=
        solver.load(cluster, [&](std::uint32_t i) { return system.positions[i]; }).project(system.velocities);
  return lost;
}

}  // namespace

void check_count(double particles) {
  if (particles > particles_max) {
    refuse_input("{:.0f} particles are more than the limit of {}", particles, particles_max);
  }
  constexpr double bytes_each = 112;  // as built, and again as the first snapshot
  const MemoryLimit limit = host_memory_limit();
  if (!paged::has_budget() && particles * bytes_each > static_cast<double>(limit.bytes)) {
    refuse_as_too_large("{:.0f} particles do not fit: building them needs {} of host memory, but {} is {}",
                        particles, size_text(particles * bytes_each), limit.source,
                        size_text(static_cast<double>(limit.bytes)));
  }
}

Configuration numbered_particles(const Box& box, std::size_t count) {
  check_count(static_cast<double>(count));
  Configuration system{.box = box};
  system.ids.resize(count);
  std::iota(system.ids.begin(), system.ids.end(), 1);
  system.types.resize(count);
  system.positions.reserve(count);
  return system;
}

std::vector<std::uint32_t> mixture(std::size_t count, std::span<const double> fractions, std::uint64_t seed) {
  // The largest remainders get the places that rounding down leaves over.
  const double total = std::accumulate(fractions.begin(), fractions.end(), 0.0);
  std::vector<std::uint32_t> types;
  std::vector<double> remainders;
  types.reserve(count);
  for (std::uint32_t type = 0; type < fractions.size(); ++type) {
    const double share = fractions[type] / total * static_cast<double>(count);
    types.insert(types.end(), static_cast<std::size_t>(share), type);
    remainders.push_back(share - math::floor(share));
  }
  while (types.size() < count) {
    const auto largest = std::ranges::max_element(remainders);
    types.push_back(static_cast<std::uint32_t>(largest - remainders.begin()));
    *largest = -1;
  }
  if (fractions.size() == 1) return types;
  const std::uint64_t key = noise_key(seed, Stream::builder, 0, 1);
  for (std::uint32_t i = 1; i < count; ++i) {
    std::swap(types[i], types[static_cast<std::size_t>(Noise(key, 0, i).uniform_double(0) * (i + 1))]);
  }
  return types;
}

void draw_velocities(Configuration& system, double temperature, const Units& units, std::uint64_t seed) {
  const std::size_t count = system.size();
  system.velocities.assign(count, {});
  const auto massive = static_cast<double>(count - std::ranges::count(system.masses, 0.F));
  // Particles without a mass that are no virtual sites are frozen, and take up momentum.
  const bool is_free =
      massive + static_cast<double>(system.topology[term_kind::virtual_sites].types.size()) ==
      static_cast<double>(count);
  if (massive < (is_free ? 2 : 1) || temperature == 0) return;

  const std::uint64_t key = noise_key(seed, Stream::velocities);
  for (std::uint32_t i = 0; i < count; ++i) {
    if (system.masses[i] == 0) continue;
    Vec3& velocity = system.velocities[i] = Noise(key, 0, i).normal3(0) / math::sqrt(system.masses[i]);
    if (system.box.dimensions == 2) velocity.z = 0;
  }
  const double lost = project_on_constraints(system);

  Vec3d momentum;
  double total_mass = 0;
  for (std::uint32_t i = 0; i < count; ++i) {
    momentum += system.masses[i] * system.velocities[i].as<double>();
    total_mass += system.masses[i];
  }
  const Vec3d drift = is_free ? momentum / total_mass : Vec3d{};
  const auto thermal = [&](std::size_t i) { return system.velocities[i].as<double>() - drift; };

  double mv2 = 0;
  for (std::size_t i = 0; i < count; ++i) mv2 += system.masses[i] * dot(thermal(i), thermal(i));
  const double freedom = system.box.dimensions * (massive - (is_free ? 1 : 0)) - lost;
  if (freedom <= 0) return system.velocities.assign(count, {});
  const double scale = math::sqrt(freedom * units.boltzmann * temperature / (mv2 * units.mv2_to_energy));
  for (std::size_t i = 0; i < count; ++i) {
    if (system.masses[i] == 0) continue;
    const Vec3d velocity = scale * thermal(i);
    if (!(dot(velocity, velocity) < std::numeric_limits<Real>::max())) {
      refuse_input("a temperature of {} gives speeds too large to hold", temperature);
    }
    system.velocities[i] = velocity.as<Real>();
  }
}

}  // namespace perdure::engine
