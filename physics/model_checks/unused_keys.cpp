// Keys that are valid but change nothing, so that a sweep over one would repeat a single run.

#include <algorithm>

#include "physics/forces/acted_on.hpp"
#include "physics/forces/force_survey.hpp"
#include "physics/forces/pair_parameters.hpp"
#include "physics/forces/tabulated/formula_kernels.hpp"
#include "physics/model_checks/model_checks.hpp"
#include "physics/particles/group.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine {
namespace {

[[noreturn]] void refuse_as_unused(const Setting& key, std::string_view why) {
  key.refuse(fmt::format("has no effect: {}. Remove it, or set allow_unused_keys = true at the top", why));
}

Setting params_in(const Setting& table) { return table.find("params").value_or(Setting()); }

bool is_mixed(const KernelType& type, const std::string& key) {
  const auto parameter = std::ranges::find(type.parameters, key, &Parameter::name);
  return key == "cutoff" || (parameter != type.parameters.end() && parameter->mix != Mix::never);
}

// The keys of one force, in its own table and in a stage's.
class ForceKeys {
 public:
  ForceKeys(const Force& force, const SystemView& system)
      : type_(force.type()),
        own_(force.spec().settings),
        by_pair_(type_.family == Family::pair && !type_.pair.serves_all_types),
        list_(own_list(type_, own_)) {
    if (list_) return;
    if (acts_on_neighbors(type_.family) || type_.family == Family::external) {
      const Group group = group_of(own_.find("group"), system);
      const std::vector<std::string> all = system.type_names();
      for (std::uint32_t type = 0; type < all.size(); ++type) {
        if (group.admits(type)) names_.push_back(all[type]);
      }
      return;
    }
    names_ = acted_terms(type_, own_, system).type_names;
  }

  // A key beside `kind`, or beside a stage's `params`, that no type falls back on.
  void refuse_overridden_everywhere(const Setting& table) const {
    for (const Setting& shared : table.entries()) {
      if (is_read(table, shared.name())) continue;
      if (list_)
        refuse_as_unused(shared, fmt::format("each of the `{}` has a value of its own", list_->name()));
      refuse_as_unused(shared, mixes() ? "`params` and `mixing` give every pair of types a value of its own"
                                       : "`params` gives every type a value of its own");
    }
  }

  void refuse_unused_mixing() const {
    if (!mixes()) return;
    std::vector<std::string> keys = with_parameters({}, type_);
    const auto has_own_cutoff = [&](const std::string& name) { return pair_has(own_, name, name, "cutoff"); };
    if (std::ranges::any_of(names_, has_own_cutoff)) keys.emplace_back("cutoff");
    for (const std::string& key : keys) {
      const auto takes_mean = [&](const std::string& a, const std::string& b) {
        return a != b && !pair_has(own_, a, b, key);
      };
      if (is_mixed(type_, key) && any_pair(takes_mean)) return;
    }
    refuse_as_unused(own_.at("mixing"), "no pair of unlike types takes a value from it");
  }

 private:
  bool mixes() const { return by_pair_ && mixing_of(own_) != Mixing::none; }

  bool pair_has(const Setting& table, const std::string& a, const std::string& b,
                const std::string& key) const {
    const auto pair = find_pair(type_, params_in(table), a, b);
    return pair && pair->find(key);
  }

  template <class Test>
  bool any_pair(const Test& test) const {
    for (std::size_t a = 0; a < names_.size(); ++a) {
      for (std::size_t b = type_.pair.is_reciprocal ? a : 0; b < names_.size(); ++b) {
        if (test(names_[a], names_[b])) return true;
      }
    }
    return false;
  }

  bool is_read(const Setting& table, const std::string& key) const {
    if (list_) {
      const auto lacks_it = [&](const Setting& listed) { return !listed.find(key); };
      return table.key() != own_.key() || std::ranges::any_of(list_->list(), lacks_it);
    }
    if (!by_pair_) {
      return std::ranges::any_of(names_, [&](const std::string& name) {
        return !params_in(table).find(name).value_or(Setting()).find(key);
      });
    }
    const bool is_derived = mixes() && is_mixed(type_, key);
    return any_pair([&](const std::string& a, const std::string& b) {
      return !pair_has(table, a, b, key) && !(is_derived && a != b && !pair_has(own_, a, b, key));
    });
  }

  const KernelType& type_;
  const Setting& own_;
  bool by_pair_;
  std::optional<Setting> list_;     // its own terms or particles
  std::vector<std::string> names_;  // of the types that it has parameters for
};

// In two dimensions, built-in kernels ignore a vector's z. A user's may read it, as for a magnetic field.
void refuse_z_components(const KernelType& type, const Setting& table) {
  if (!type.is_built_in() || table.kind() != Setting::Kind::table) return;
  for (const Parameter& parameter : type.parameters) {
    const auto given = table.find(parameter.name);
    if (!given ||
        (parameter.type != Parameter::Type::vector32 && parameter.type != Parameter::Type::vector64))
      continue;
    for (const Setting& vector :
         given->kind() == Setting::Kind::table ? given->entries() : std::vector{*given}) {
      const auto& parts = vector.list();
      if (parts.size() == 3 && parts[2].real() != 0 && parts[2].real() != parameter.fallback)
        refuse_as_unused(parts[2], "a system in two dimensions has no z axis");
    }
  }
  const Setting params = params_in(table);
  for (const Setting& own : params.entries()) refuse_z_components(type, own);
}

// A charge of 0 that is written out counts, so that a sweep may begin there.
bool has_charges(const Model& model, const SystemView& system) {
  const Setting types = model.system.find("types").value_or(Setting());
  return std::ranges::any_of(system.charges, [](Real charge) { return charge != 0; }) ||
         std::ranges::any_of(types.entries(),
                             [](const Setting& type) { return type.find("charge").has_value(); });
}

void refuse_force_without_effect(Force& force, const Model& model, const SystemView& system,
                                 const DefaultKeys& defaults) {
  const Setting& settings = force.spec().settings;
  if (!has_charges(model, system) && force.type().is_built_in() &&
      holds_in_a_stage(force, model, system, &ForceSurvey::reads_charges))
    refuse_as_unused(settings, "no particle has a charge, from the file or from system.types.NAME.charge");
  if (const auto weights = settings.find("bonded_weights");
      weights && !defaults.contains(*weights) && !has_bonds(system))
    refuse_as_unused(*weights, "the system has no bonds");
}

// `tables` are those of the force and of its stages, any of whose formulas may do the look-up.
void refuse_unused_look_ups(const KernelType& type, const std::vector<Setting>& tables) {
  if (!type.is_built_in() || type.name != "formula") return;
  for (const Setting& table : tables) {
    const Setting look_ups = table.find("tables").value_or(Setting());
    for (const Setting& look_up : look_ups.entries()) {
      const auto uses_it = [&](const Setting& user) {
        return formula::has_formula_with(user, look_up.name());
      };
      if (std::ranges::none_of(tables, uses_it))
        refuse_as_unused(look_up, "no formula of this force looks it up");
    }
  }
}

void refuse_pressure_on_fixed_axis(const Integrator& integrator, const Setting& settings) {
  const auto extra = settings.find("extra_pressure");
  if (integrator.type().integrator.scales_axis == nullptr || !extra || extra->kind() != Setting::Kind::list)
    return;
  for (int axis = 0; axis < std::ssize(extra->list()); ++axis) {
    if (extra->list()[axis].real() != 0 && !integrator.scales_axis(axis))
      refuse_as_unused(extra->list()[axis], "the barostat does not move this axis");
  }
}

// Orientations are floats, so a very small turn does not change them.
void refuse_rotation_below_precision(const Setting& integrator, double dt) {
  const auto given = integrator.find("rotational_diffusion");
  if (!given) return;
  const bool is_ramp = given->kind() == Setting::Kind::table;
  const double most = is_ramp ? std::max(given->at("from").real(), given->at("to").real()) : given->real();
  if (most > 0 && most * dt < 1e-12)
    refuse_as_unused(*given, "times dt it is below 1e-12, and so small a turn is lost in single precision");
}

void refuse_friction_without_inertia(const Stage& stage, const Model& model, const SystemView& system,
                                     const ForceField& field) {
  const auto is_overdamped = [](const Integrator& one) { return one.type().integrator.is_overdamped; };
  if (stage.spec.steps == 0 || std::ranges::none_of(stage.integrators, is_overdamped)) return;
  for (const auto& force : field.forces()) {
    if (!force->is_active(stage.index) || !ForceSurvey(*force, model, system, stage.index).reads_velocities())
      continue;
    force->spec().settings.refuse(
        fmt::format("this force reads velocities, and those of the overdamped integrator in stage {} are not "
                    "the motion, so its friction slows nothing. Switch it off in that stage's `forces`, use "
                    "\"nve\", or set allow_unused_keys = true at the top",
                    stage.index));
  }
}

// A minimiser brings the particles to rest, and plain dynamics would go on from there.
void refuse_discarded_temperature(const Model& model, const SystemView& system, const ForceField& field,
                                  const std::deque<Stage>& stages) {
  const auto temperature = model.system.find("temperature");
  if (!temperature || temperature->real() == 0 || stages.size() < 2 || system.snapshot.stage >= 1) return;
  const auto minimises = [](const Integrator& one) { return one.type().integrator.stage_is_done != nullptr; };
  const auto keeps_energy = [](const Integrator& one) {
    return one.type().integrator.conserves_momentum && !one.has_global_hooks();
  };
  const auto is_bath = [&](const auto& force) {
    return force->is_active(1) && ForceSurvey(*force, model, system, 1).reads_velocities();
  };
  if (std::ranges::all_of(stages[0].integrators, minimises) &&
      std::ranges::all_of(stages[1].integrators, keeps_energy) &&
      std::ranges::none_of(field.forces(), is_bath))
    refuse_as_unused(*temperature,
                     "stage 0 brings the particles to rest, and stage 1 has no thermostat to warm them");
}

}  // namespace

void refuse_unused_keys(const Model& model, const SystemView& system, const ForceField& field,
                        const std::deque<Stage>& stages, const DefaultKeys& defaults) {
  const bool checks_z = system.box.dimensions == 2 && !model.is_trial;
  for (const auto& force : field.forces()) {
    std::vector<Setting> tables{force->spec().settings};
    for (const StageSpec& stage : model.stages) {
      if (const auto table = stage_override(stage, force->spec())) tables.push_back(*table);
    }
    const ForceKeys keys(*force, system);
    for (const Setting& table : tables) {
      keys.refuse_overridden_everywhere(table);
      if (checks_z) refuse_z_components(force->type(), table);
    }
    if (const auto list = own_list(force->type(), force->spec().settings); list && checks_z) {
      for (const Setting& table : list->list()) refuse_z_components(force->type(), table);
    }
    if (model.is_trial) continue;
    keys.refuse_unused_mixing();
    refuse_unused_look_ups(force->type(), tables);
    refuse_force_without_effect(*force, model, system, defaults);
  }
  if (model.is_trial) return;
  for (const Stage& stage : stages) {
    for (std::size_t place = 0; place < stage.integrators.size(); ++place) {
      if (checks_z) refuse_z_components(stage.integrators[place].type(), stage.spec.integrators[place]);
      refuse_pressure_on_fixed_axis(stage.integrators[place], stage.spec.integrators[place]);
      if (stage.integrators[place].type().is_built_in())
        refuse_rotation_below_precision(stage.spec.integrators[place], stage.spec.dt);
    }
    refuse_friction_without_inertia(stage, model, system, field);
  }
  refuse_discarded_temperature(model, system, field, stages);
}

}  // namespace perdure::engine
