#include "io/input/system_forces.hpp"

#include <algorithm>

#include "io/config/toml.hpp"
#include "io/input/coeffs.hpp"
#include "io/openmm/mesh_points.hpp"
#include "physics/system/system_view.hpp"
#include "runtime/os/failure.hpp"
#include "runtime/os/quote.hpp"

namespace perdure::engine {
namespace {

const auto source = std::make_shared<const SettingSource>(SettingSource{"the system's forces"});

// The lines of this text mean nothing to a user.
void forget_lines(Draft& draft) {
  draft.line = 0;
  for (Draft& child : draft.children) forget_lines(child);
}

Draft parsed(std::string_view text) {
  Draft root = parse_toml(text, source);
  forget_lines(root);
  return root;
}

std::vector<Draft>& forces_in(Draft& root) {
  return (root.find("force") != nullptr ? *root.find("force") : root.set("force", Draft::list({}))).children;
}

const std::string& force_name(Draft& force) { return force.find("name")->text; }

std::string text_of(const Draft& root) {
  std::string text;
  for (const Draft& entry : root.children)
    text += fmt::format("{} = {}\n", entry.name, toml_text(entry.finish()));
  return text;
}

void remove(Draft& table, std::string_view name) {
  std::erase_if(table.children, [&](const Draft& entry) { return entry.name == name; });
}

void scale_grid(Draft& force, Vec3d factors) {
  Draft* grid = force.find("grid");
  for (int axis = 0; grid != nullptr && axis < 3 && grid->children.size() == 3; ++axis) {
    Draft& points = grid->children[axis];
    points = openmm::mesh_points(points.finish().real() * factors[axis]);
  }
}

// A mesh that was chosen for one cutoff keeps its accuracy at another.
void adapt_mesh(Draft& force, const Setting& changes) {
  if (force.find("alpha") == nullptr) return;
  if (changes.find("grid")) remove(force, "grid_lengths");
  if (changes.find("accuracy")) {
    for (const char* key : {"alpha", "grid", "grid_lengths", "order"}) remove(force, key);
  } else if (const auto cutoff = changes.find("cutoff"); cutoff && !changes.find("alpha")) {
    const double ratio = force.find("cutoff")->finish().real() / cutoff->positive();
    force.set("alpha", ratio * force.find("alpha")->finish().real());
    scale_grid(force, {ratio, ratio, ratio});
  }
}

void merge(Draft& table, const Setting& changes) {
  for (const Setting& change : changes.entries()) {
    Draft* own = table.find(change.name());
    if (own != nullptr && own->kind == Setting::Kind::table && change.kind() == Setting::Kind::table) {
      merge(*own, change);
    } else {
      table.set(change.name(), parsed("value = " + toml_text(change)).children.front());
    }
  }
}

}  // namespace

Model with_system_forces(Model model, const Snapshot& state) {
  const SystemView system(state);
  model = lammps::with_coeffs(std::move(model), system);
  Draft root = parsed(system.force_field());
  std::vector<ForceSpec> forces;
  for (Draft& force : forces_in(root)) {
    force.source = source;
    const std::string& name = force_name(force);
    if (const auto same = std::ranges::find(model.forces, name, &ForceSpec::name);
        same != model.forces.end()) {
      same->settings.refuse(
          fmt::format("the system comes with a force named {}; give this one another name, or "
                      "change that one in system.forces",
                      in_quotes(name)));
    }
    forces.push_back({name, force.finish(child_key("", name))});
  }
  model.forces.insert(model.forces.begin(), forces.begin(), forces.end());
  return model;
}

void change_system_forces(Configuration& system, const Setting& changes) {
  Draft root = parsed(system.force_field);
  std::vector<Draft>& forces = forces_in(root);
  std::vector<std::string> names;
  for (Draft& force : forces) names.push_back(force_name(force));
  if (names.empty()) changes.refuse("the system's file brings no forces");
  changes.allow_only(names);
  for (const Setting& change : changes.entries()) {
    const auto force = std::ranges::find(forces, change.name(), force_name);
    if (change.kind() != Setting::Kind::table) {
      if (!change.boolean()) forces.erase(force);
      continue;
    }
    for (const char* key : {"name", "kind", "file"}) {
      if (change.find(key))
        change.at(key).refuse("cannot be set here; set the force to false, and add a [[force]]");
    }
    adapt_mesh(*force, change);
    merge(*force, change);
  }
  system.force_field = text_of(root);
}

bool brings_forces(const Configuration& system) {
  Draft root = parsed(system.force_field);
  return !forces_in(root).empty();
}

void refuse_unwrapped_forces(const Configuration& system, const Setting& file) {
  Draft root = parsed(system.force_field);
  for (Draft& force : forces_in(root)) {
    const Draft* unwrapped = force.find("unwrapped");
    if (unwrapped == nullptr || !unwrapped->finish().boolean()) continue;
    file.refuse(
        fmt::format("its frames have no `image`, and the force {} acts on unwrapped positions; start from a "
                    "checkpoint, or set that force to false in system.forces",
                    in_quotes(force_name(force))));
  }
}

void replicate_system_forces(Configuration& system, Vector3<std::int32_t> copies, const Setting& cause) {
  if (system.force_field.empty()) return;
  Draft root = parsed(system.force_field);
  for (Draft& force : forces_in(root)) {
    if (force.find("particles") != nullptr)
      cause.refuse(
          fmt::format("the force {} acts on single particles at their places, and cannot be copied; "
                      "set it to false in system.forces",
                      in_quotes(force_name(force))));
    if (system.box.periodic == Vector3<std::int32_t>{0, 0, 0}) cause.refuse("the system is not periodic");
    scale_grid(force, copies.as<double>());
    Draft* lengths = force.find("grid_lengths");
    for (int axis = 0; lengths != nullptr && axis < 3 && lengths->children.size() == 3; ++axis)
      lengths->children[axis] = lengths->children[axis].finish().real() * copies[axis];
  }
  system.force_field = text_of(root);
}

}  // namespace perdure::engine
