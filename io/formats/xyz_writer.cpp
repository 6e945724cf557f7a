#include <algorithm>

#include "io/formats/elements.hpp"
#include "io/formats/writers.hpp"

namespace perdure {
namespace {

void write_comment(TextOutput& out, const Configuration& system, bool all_elements) {
  const Box box = with_thickness(system.box);
  out.print(R"(Lattice="{} 0 0 {} {} 0 {} {} {}" Origin="{} {} {}")", box.lengths.x, box.xy, box.lengths.y,
            box.xz, box.yz, box.lengths.z, box.origin.x, box.origin.y, box.origin.z);
  const auto flag = [&](int axis) { return axis < box.dimensions && box.periodic[axis] != 0 ? 'T' : 'F'; };
  out.print(R"( pbc="{} {} {}" Properties=species:S:1:pos:R:3:id:I:1:masses:R:1)", flag(0), flag(1), flag(2));
  if (!all_elements) out.print(":type_name:S:1");
  if (!system.images.empty()) out.print(":image:I:3");
  if (!system.velocities.empty()) out.print(":velo:R:3");
  if (!system.charges.empty()) out.print(":initial_charges:R:1");
  if (!system.diameters.empty()) out.print(":diameter:R:1");
  if (!system.molecules.empty()) out.print(":molecule:I:1");
  if (!system.orientations.empty()) out.print(":quaternion:R:4");
  if (box.dimensions == 2) out.print(" dimensions=2");
}

void write_extras(TextOutput& out, const Configuration& system, std::size_t i) {
  if (!system.images.empty()) out.print_vector(system.images[i]);
  if (!system.velocities.empty()) out.print_vector(system.velocities[i]);
  if (!system.charges.empty()) out.print(" {}", system.charges[i]);
  if (!system.diameters.empty()) out.print(" {}", system.diameters[i]);
  if (!system.molecules.empty()) out.print(" {}", system.molecules[i]);
  if (!system.orientations.empty()) {
    const Quaternion q = system.orientations[i];
    out.print(" {} {} {} {}", q.w, q.x, q.y, q.z);
  }
}

}  // namespace

void write_xyz(const files::Path& path, const Configuration& system, std::int64_t step, double time) {
  // ASE takes only elements, or X, as species; other names get a column of their own.
  const std::vector<std::string> names = as_words(system.type_names, false);
  const bool all_elements =
      std::ranges::all_of(names, [](const auto& name) { return atomic_weight(name).has_value(); });
  TextOutput out(path);
  out.print("{}\n", system.size());
  write_comment(out, system, all_elements);
  out.print(" step={} time={}\n", step, time);
  for (std::size_t i = 0; i < system.size(); ++i) {
    const std::string_view name = names[system.types[i]];
    out.print("{}", all_elements ? name : "X");
    out.print_vector(system.positions[i]);
    out.print(" {} {}", system.ids[i], system.masses[i]);
    if (!all_elements) out.print(" {}", name);
    write_extras(out, system, i);
    out.print("\n");
  }
  out.publish();

  std::vector<std::string> left_out;
  for (std::size_t kind = 0; kind < system.topology.size(); ++kind) {
    if (!system.topology[kind].types.empty()) left_out.emplace_back(term_names[kind]);
  }
  say_left_out(path, left_out);
}

}  // namespace perdure
