// Builds a larger system from copies of a smaller one.

#include <algorithm>
#include <numeric>

#include "physics/builders/builders.hpp"
#include "physics/neighbors/crowding.hpp"
#include "physics/system/molecule_links.hpp"
#include "physics/system/nearest_image.hpp"
#include "runtime/exact/noise.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine {
namespace {

// Positions with every bonded cluster in one piece, even where the image flags are missing or wrong.
std::vector<Vec3d> unwrapped(const Configuration& cell) {
  std::vector<Vec3d> positions = cell.positions;
  for (std::size_t i = 0; i < cell.images.size(); ++i)
    positions[i] += cell.box.to_cartesian(cell.images[i].as<double>());

  std::vector<std::pair<std::uint32_t, std::uint32_t>> links;
  const std::vector<std::uint32_t> members = molecule_links(cell.topology, cell.size(), true);
  for (std::size_t k = 0; k < members.size(); ++k) links.emplace_back(members[k], members[k ^ 1]);
  std::ranges::sort(links);

  std::vector<bool> placed(cell.size());
  std::vector<std::uint32_t> frontier;
  for (std::uint32_t root = 0; root < cell.size(); ++root) {
    if (!placed[root]) frontier.push_back(root);
    placed[root] = true;
    while (!frontier.empty()) {
      const std::uint32_t from = frontier.back();
      frontier.pop_back();
      for (auto link = std::ranges::lower_bound(links, std::pair{from, 0U});
           link != links.end() && link->first == from; ++link) {
        const std::uint32_t to = link->second;
        if (placed[to]) continue;
        positions[to] -= cell.box.to_cartesian(whole_cells(cell.box, positions[to] - positions[from]));
        placed[to] = true;
        frontier.push_back(to);
      }
    }
  }
  return positions;
}

// Copies are counted with x fastest.
struct Tiling {
  Vector3<std::int64_t> copies;

  std::int64_t count() const { return copies.x * copies.y * copies.z; }
  Vec3d place(std::int64_t copy) const {
    return Vector3<std::int64_t>{copy % copies.x, copy / copies.x % copies.y, copy / copies.x / copies.y}
        .as<double>();
  }
  std::int64_t copy_at(Vec3d place) const {
    auto cell = place.as<std::int64_t>();
    for (int axis = 0; axis < 3; ++axis)
      cell[axis] = (cell[axis] % copies[axis] + copies[axis]) % copies[axis];
    return cell.x + copies.x * (cell.y + copies.y * cell.z);
  }
};

template <class T>
std::vector<T> repeated(const std::vector<T>& values, const Tiling& tiling) {
  std::vector<T> result;
  result.reserve(values.size() * static_cast<std::size_t>(tiling.count()));
  for (std::int64_t copy = 0; copy < tiling.count(); ++copy)
    result.insert(result.end(), values.begin(), values.end());
  return result;
}

// Each copy's numbers follow the last one's.
std::vector<std::int64_t> renumbered(const std::vector<std::int64_t>& numbers, const Tiling& tiling) {
  if (numbers.empty()) return {};
  const auto [least, most] = std::ranges::minmax(numbers);
  if (least < 0 || most >= INT64_MAX / tiling.count()) {
    refuse_input("ids from {} to {} leave no room for those of {} copies", least, most, tiling.count());
  }
  const std::int64_t span = least == 0 ? most + 1 : most;
  std::vector<std::int64_t> result = repeated(numbers, tiling);
  for (std::size_t i = 0; i < result.size(); ++i)
    result[i] += span * static_cast<std::int64_t>(i / numbers.size());
  return result;
}

// The terms of all copies. One that wraps round the cell joins neighbouring copies.
Terms joined(const Terms& terms, const Box& box, const std::vector<Vec3d>& positions, const Tiling& tiling) {
  Terms result{terms.type_names, repeated(terms.types, tiling), {}, terms.values};
  if (terms.types.empty()) return result;
  const std::size_t members = terms.members.size() / terms.types.size();
  for (std::int64_t copy = 0; copy < tiling.count(); ++copy) {
    Vec3d place;
    for (std::size_t k = 0; k < terms.members.size(); ++k) {
      const std::uint32_t member = terms.members[k];
      place = k % members == 0
                  ? tiling.place(copy)
                  : place - whole_cells(box, positions[member] - positions[terms.members[k - 1]]);
      result.members.push_back(
          static_cast<std::uint32_t>(tiling.copy_at(place) * std::ssize(positions) + member));
    }
  }
  return result;
}

}  // namespace

Configuration replicated(const Configuration& cell, Vector3<std::int32_t> copies) {
  const Vec3d factors = copies.as<double>();
  check_count(factors.x * factors.y * factors.z * static_cast<double>(cell.size()));
  const Tiling tiling{copies.as<std::int64_t>()};
  const std::vector<Vec3d> positions = unwrapped(cell);

  Configuration system{.box = cell.box,
                       .type_names = cell.type_names,
                       .ids = renumbered(cell.ids, tiling),
                       .types = repeated(cell.types, tiling),
                       .masses = repeated(cell.masses, tiling),
                       .positions = repeated(positions, tiling),
                       .velocities = repeated(cell.velocities, tiling),
                       .charges = repeated(cell.charges, tiling),
                       .diameters = repeated(cell.diameters, tiling),
                       .orientations = repeated(cell.orientations, tiling),
                       .molecules = renumbered(cell.molecules, tiling),
                       .labels = repeated(cell.labels, tiling),
                       .force_field = cell.force_field,
                       .noise_salt = cell.noise_salt};
  for (const Array& array : cell.particle_state.arrays) {
    std::byte* rows = system.particle_state.add(array.name, array.scalar, system.size(), array.columns).data;
    for (std::int64_t copy = 0; copy < tiling.count(); ++copy)
      rows = std::ranges::copy(array.bytes(), rows).out;
  }
  system.box.lengths = product(factors, cell.box.lengths);
  system.box.xy *= factors.y;
  system.box.xz *= factors.z;
  system.box.yz *= factors.z;
  for (std::size_t i = 0; i < system.size(); ++i) {
    system.positions[i] += cell.box.to_cartesian(tiling.place(static_cast<std::int64_t>(i / cell.size())));
    // Molecule 0 means none.
    if (!cell.molecules.empty() && cell.molecules[i % cell.size()] == 0) system.molecules[i] = 0;
  }
  for (std::size_t kind = 0; kind < cell.topology.size(); ++kind) {
    system.topology[kind] = joined(cell.topology[kind], cell.box, positions, tiling);
  }
  return system;
}

void perturb_copies(Configuration& system, std::size_t cell_size, std::uint64_t seed) {
  const Box& box = system.box;
  const double step = 1e-6 * math::min(mean_spacing(box, system.size()), 1.0);
  const std::uint64_t key = noise_key(seed, Stream::builder, 0, 2);
  const auto noise = [&](std::size_t i) {
    return Noise(key, 0, static_cast<std::uint32_t>(i % system.size())).normal3(0).as<double>();
  };
  for (std::size_t i = 0; i < system.size(); ++i) {
    const Vec3d change = (noise(i) - noise(i + cell_size)) / 2.0;  // these cancel among a particle's copies
    Vec3d shares = box.to_fractions(step * change);
    for (int axis = 0; axis < 3; ++axis) shares[axis] *= axis < box.dimensions ? box.periodic[axis] : 0;
    system.positions[i] += box.to_cartesian(shares);
    if (!system.velocities.empty())
      system.velocities[i] += (1e-4 * product(change, system.velocities[i].as<double>())).as<Real>();
  }
}

}  // namespace perdure::engine
