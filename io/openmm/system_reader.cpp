#include "io/openmm/system_reader.hpp"

#include <algorithm>

#include "io/formats/reader_support.hpp"
#include "io/openmm/couplings.hpp"
#include "io/openmm/forces.hpp"
#include "io/openmm/particles.hpp"
#include "physics/forces/tabulated/formula.hpp"
#include "physics/particles/status.hpp"
#include "physics/system/units.hpp"
#include "runtime/settings/toml_text.hpp"

namespace perdure::engine::openmm {
namespace {

// On each side of a system that is not periodic, in nm. A molecule may drift for microseconds, and in
// so large a box pair forces read all bits of the positions.
constexpr double room = 2500;

struct ForceClass {
  std::string_view name;
  void (*read)(Import&, const Element&);
  void (*split_types)(Import&, const Element&) = nullptr;  // only a pair force has one
};

// Thermostats that keep the momentum remove the drift themselves.
void read_drift_remover(Import& /*import*/, const Element& force) { allow_in_force(force, {"frequency"}); }

constexpr ForceClass force_classes[] = {
    {"HarmonicBondForce", read_harmonic_bonds},
    {"HarmonicAngleForce", read_harmonic_angles},
    {"PeriodicTorsionForce", read_periodic_torsions},
    {"RBTorsionForce", read_rb_torsions},
    {"CMAPTorsionForce", read_cmap_torsions},
    {"NonbondedForce", read_nonbonded, split_by_nonbonded},
    {"CustomNonbondedForce", read_custom_nonbonded, split_by_custom_nonbonded},
    {"CustomBondForce", read_custom_bonds},
    {"CustomAngleForce", read_custom_angles},
    {"CustomTorsionForce", read_custom_torsions},
    {"CustomExternalForce", read_custom_external},
    {"CMMotionRemover", read_drift_remover}};

const ForceClass& class_of(const Element& force) {
  const auto* found = std::ranges::find(force_classes, force.text("type"), &ForceClass::name);
  if (found == std::end(force_classes)) force.refuse("this class of Force is not supported");
  return *found;
}

bool is_periodic(const Element& force) {
  if (class_of(force).split_types != nullptr) return force.real("method") >= 2;
  return force.flag("usesPeriodic") ||
         formula::mentions(force.find("energy").value_or(""), "periodicdistance");
}

void set_box(Import& import, const Element& root, const std::vector<Element>& forces, const State& state,
             const std::optional<Vec3d>& open_lengths) {
  Configuration& system = import.system;
  if (std::ranges::any_of(forces, is_periodic)) {
    for (const Element& force : forces) {
      if (class_of(force).split_types != nullptr && !is_periodic(force))
        force.refuse("its method is not periodic, and another Force is");
    }
    if (open_lengths) root.refuse("the System is periodic, so its box is the State's; remove system.box");
    const std::optional<Box> own = box_in(root);
    if (!own) root.refuse("the System has no PeriodicBoxVectors");
    system.box = state.box.value_or(*own);
    import.default_lengths = own->lengths;
    return;
  }
  Box box{.periodic = {0, 0, 0}};
  for (int axis = 0; axis < 3; ++axis) {
    const auto [low, high] = fractional_extent(system, axis);  // the box is still the unit cube
    box.lengths[axis] = open_lengths ? (*open_lengths)[axis] : high - low + 2 * room;
    box.origin[axis] = (low + high - box.lengths[axis]) / 2;
  }
  system.box = box;
}

// The file does not say which of its bonded terms are chemical bonds, but its angles show that.
void survey_terms(Import& import, const std::vector<Element>& forces) {
  for (const Element& force : forces) {
    if (const auto bonds = force.child("Bonds"); bonds && force.text("type") == "HarmonicBondForce")
      import.has_harmonic_bonds |= !bonds->children().empty();
    const auto angles = force.child("Angles");
    for (const Element& row : angles ? angles->children() : std::vector<Element>()) {
      const Members members = import.particles(row, angle_members);
      import.angle_arms.add(members[0], members[1]);
      import.angle_arms.add(members[1], members[2]);
      import.angle_ends.add(members[0], members[2]);
    }
  }
  import.angle_arms.finish();
  import.angle_ends.finish();
}

void read_forces(Import& import, const std::vector<Element>& forces) {
  for (const Element& force : forces) {
    if (const auto split = class_of(force).split_types) split(import, force);
    if (import.first_of_type.size() > types_max)
      force.refuse(fmt::format("the particles have over {} distinct sets of pair parameters", types_max));
  }
  name_types(import);
  survey_terms(import, forces);
  for (const Element& force : forces) {
    class_of(force).read(import, force);
    if (import.forces.children.size() > Fault::sources_max)
      force.refuse(fmt::format("a system may have {} forces at most", Fault::sources_max));
  }
  import.system.force_field = "force = " + toml_text(import.forces.finish()) + "\n";
}

}  // namespace

System read_system(const std::string& path, const std::function<State(std::size_t)>& state_for,
                   const std::optional<Vec3d>& open_lengths) {
  const Document document(path);
  const Element root = root_of(document, "System");
  root.allow_only({"openmmVersion", "type", "version"},
                  {"PeriodicBoxVectors", "Particles", "Constraints", "Forces"});
  System result{{.units = md_units.name, .states_dimensions = true}, {}};
  Import import;
  read_particles(import, root);
  read_constraints(import, root);

  State state = state_for(import.system.size());
  import.system.positions = std::move(state.positions);
  import.system.velocities = std::move(state.velocities);
  import.parameters = std::move(state.parameters);

  std::vector<Element> forces;
  const auto list = root.child("Forces");
  for (const Element& force : list ? list->children() : std::vector<Element>()) {
    if (const auto coupling = coupling_of(force, import.parameters)) {
      if (force.real_or("frequency", 1) != 0) result.couplings.push_back(*coupling);  // 0 switches it off
    } else {
      class_of(forces.emplace_back(force));
    }
  }
  set_box(import, root, forces, state, open_lengths);
  read_forces(import, forces);
  join_molecules(import, state.may_split_molecules);
  result.contents.system = std::move(import.system);
  return result;
}

}  // namespace perdure::engine::openmm
