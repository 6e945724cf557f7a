#pragma once

#include <random>

#include "io/formats/writers.hpp"
#include "tests/io/input/support.hpp"

namespace perdure::engine {

inline const std::string water_data = R"(Two molecules
6 atoms
2 atom types
2 bonds
1 bond types
1 angles
1 angle types

-5 5 xlo xhi
0 12 ylo yhi
0 8 zlo zhi
1 2 3 xy xz yz

Masses

1 16
2 1.5

Atoms # full

10 1 1 -0.5 1.0 2.0 3.0 0 0 0
20 1 2 0.25 1.5 2.0 3.0 0 0 0
30 1 2 0.25 1.0 2.5 3.0 0 0 0
40 2 1 -0.5 4.0 5.0 6.0 1 0 -2
50 2 2 0.25 4.5 5.0 6.0 1 0 -2
61 2 2 0.25 4.0 5.5 6.0 1 0 -2

Velocities

10 0.1 0 0
20 0.2 0 0
30 0.3 0 0
40 0.4 0 0
50 0.5 0 0
61 0.6 0 0

Bonds

1 1 10 20
2 1 61 40

Angles

1 1 20 10 30
)";

inline const std::string water_xyz = R"(1
an earlier frame
He 0 0 0
3
energy=-1.5 Lattice="10 0 0 1 12 0 2 3 8" flag Properties=species:S:1:pos:R:3:velo:R:3:id:I:1 pbc="T T F"
O 1.0 2.0 3.0 0.1 0 0 4
H 1.5 2.0 3.0 0.2 0 0 5
H 1.0 2.5 3.0 0.3 0 0 9
)";

inline std::string contents(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

inline void write_frame(const std::unique_ptr<FrameSink>& sink, const Configuration& system) {
  sink->add({.system = system});
  sink->publish([](const files::Path&) {});
}

// Every bit of it, but for the box, whose far corner a text file rounds.
inline std::string described(const Configuration& system) {
  const Box& box = system.box;
  std::string text = fmt::format("{}D", box.dimensions);
  for (const double value : {box.origin.x, box.origin.y, box.origin.z, box.lengths.x, box.lengths.y,
                             box.lengths.z, box.xy, box.xz, box.yz}) {
    text += fmt::format(" {:.9f}", value);
  }
  const auto add = [&](const auto& values) {
    text += fmt::format("\n{}:", values.size());
    const auto* bytes = reinterpret_cast<const unsigned char*>(values.data());
    for (std::size_t i = 0; i < values.size() * sizeof(values[0]); ++i)
      text += fmt::format("{:02x}", bytes[i]);
  };
  const auto add_all = [&](const auto&... arrays) { (add(arrays), ...); };
  add_all(std::array{box.periodic}, system.ids, system.masses, system.positions, system.images,
          system.velocities, system.charges, system.diameters, system.orientations, system.molecules);
  for (const std::uint32_t type : system.types) text += " " + system.type_names.at(type);
  for (const Terms& terms : system.topology) {
    add(terms.members);
    for (const std::uint32_t type : terms.types) text += " " + terms.type_names.at(type);
  }
  return text;
}

// A tilted box of particles that have everything a LAMMPS data file can hold.
inline Configuration random_system(unsigned seed) {
  std::mt19937 random(seed);
  const auto real = [&] { return static_cast<double>(random()) / 0x1p31 - 1; };
  const auto vector = [&] { return Vec3d{real(), real(), real()}; };
  const auto below = [&](std::size_t count) { return static_cast<std::uint32_t>(random() % count); };
  Configuration system{.box = {10.0 * vector(), Vec3d{9, 9, 9} + vector(), real(), real(), real()},
                       .type_names = {"A", "béta", "C"}};
  const std::size_t count = 4 + below(20);
  for (std::size_t i = 0; i < count; ++i) {
    system.ids.push_back((i == 0 ? 0 : system.ids.back()) + 1 + below(1000));
    system.masses.push_back(0.1F + static_cast<Real>(system.types.emplace_back(below(3))));
    system.positions.push_back(30.0 * vector());
    system.images.push_back((5.0 * vector()).as<std::int32_t>());
    system.velocities.push_back(vector().as<Real>());
    system.molecules.push_back(below(4));
    if (seed % 2 == 0) system.charges.push_back(static_cast<Real>(real()));
  }
  for (std::size_t kind = 0; kind < 3; ++kind) {
    Terms& terms = system.topology[kind] = {.type_names = {"1", "2"}};
    for (std::size_t term = below(5); term > 0; --term) {
      terms.types.push_back(below(2));
      const std::uint32_t first = below(count - 3);
      for (std::uint32_t k = 0; k < kind + 2; ++k) terms.members.push_back(first + k);
    }
  }
  return system;
}

}  // namespace perdure::engine
