#include "physics/step/stage.hpp"

#include <algorithm>

#include "physics/forces/force_survey.hpp"
#include "physics/particles/group.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine {
namespace {

StageClock clock_of(const StageSpec& spec, const Stage* before, const Stage::Inputs& inputs) {
  const std::int64_t first = before != nullptr ? before->last_step : inputs.model.start_step;
  const double time = before != nullptr ? before->time_at(first) : static_cast<double>(first) * spec.dt;
  return {{first, first + spec.steps, time, spec.dt},
          {inputs.model.units, spec.dt, inputs.system.box.dimensions}};
}

IntegratorMemory& memory_for(const KernelType& type, std::size_t place, int stage,
                             const Stage::Inputs& inputs) {
  for (IntegratorMemory& memory : inputs.memories) {
    if (memory.serves(type, place)) return memory;
  }
  return inputs.memories.emplace_back(type, place, stage, inputs.registry, inputs.store);
}

void check_disjoint(const Stage& stage, const SystemView& system) {
  for (std::uint32_t id_index = 0; stage.integrators.size() > 1 && id_index < system.size(); ++id_index) {
    bool is_taken = false;
    for (std::size_t k = 0; k < stage.integrators.size(); ++k) {
      if (!is_moved(stage.integrators[k].group(), system, id_index)) continue;
      if (is_taken)
        stage.spec.integrators[k].refuse(fmt::format(
            "particle {} has an earlier integrator of this stage too; give each a `group` of its own",
            system.ids[id_index]));
      is_taken = true;
    }
  }
}

void check_whole_clusters(const Stage& stage, const Clusters& clusters, const SystemView& system) {
  for (const ClusterPlace& cluster : clusters.joined) {
    bool is_taken = false;
    for (std::size_t k = 0; k < stage.integrators.size(); ++k) {
      const auto moves = [&](std::uint32_t i) { return is_moved(stage.integrators[k].group(), system, i); };
      const auto members = clusters.members_of(cluster);
      if (std::ranges::none_of(members, moves)) continue;
      const bool drives_a_part =
          stage.integrators[k].type().integrator.prescribes_motion && !std::ranges::all_of(members, moves);
      if (is_taken || drives_a_part) {
        stage.spec.integrators[k].refuse(fmt::format(
            "constraints join {}, and its group has only some of them; give all to one integrator",
            clusters.describe(cluster, system.ids)));
      }
      is_taken = true;
    }
  }
}

void check_barostat(const Stage& stage, std::size_t place, const Box& box) {
  const Setting& setting = stage.spec.integrators[place];
  if (stage.box) setting.refuse("a barostat and the stage's `box` would both set the box; remove one");
  bool moves_an_axis = false;
  for (int axis = 0; axis < box.dimensions; ++axis) {
    if (!stage.integrators[place].scales_axis(axis)) continue;
    moves_an_axis = true;
    if (box.periodic[axis] == 0)
      setting.refuse(fmt::format(
          "a barostat cannot move the {} axis, which is not periodic; leave it out of `axes`", "xyz"[axis]));
  }
  if (!moves_an_axis) setting.refuse("this barostat moves none of the system's axes");

  for (std::size_t other = 0; other < stage.integrators.size(); ++other) {
    const auto& traits = stage.integrators[other].type().integrator;
    if (other == place || traits.prescribes_motion) continue;
    stage.spec.integrators[other].refuse(
        traits.scales_axis != nullptr ? "a stage can have only one barostat, since all groups share the box"
                                      : "the stage's barostat would miss this group's share of the pressure; "
                                        "beside a barostat, particles can only be frozen or driven");
  }
}

// The box carries the others along, and so would stretch a constraint between two of them.
void check_constraints_under(const Integrator& barostat, const Setting& setting, const Clusters& clusters,
                             const SystemView& system) {
  for (const ClusterPlace& cluster : clusters.joined) {
    const auto members = clusters.members_of(cluster);
    const auto is_carried = [&](std::uint32_t member) { return !is_moved(barostat.group(), system, member); };
    if (std::ranges::count_if(members, is_carried) < 2) continue;
    setting.refuse(fmt::format(
        "constraints join {}, of which several are frozen or driven, so the barostat would stretch them and "
        "measure a wrong pressure; hold them with restraints instead, or keep the volume fixed",
        clusters.describe(cluster, system.ids)));
  }
}

bool freezes_particles(const Stage& stage, const Stage::Inputs& inputs) {
  double moving = 0;
  for (const Integrator& integrator : stage.integrators) moving += integrator.particles();
  return moving < static_cast<double>(inputs.system.size() - inputs.sites);
}

// Walls, fields, frozen particles and non-reciprocal pairs all take up momentum.
bool conserves_momentum(const Stage& stage, const Stage::Inputs& inputs) {
  for (const Integrator& integrator : stage.integrators) {
    const auto& traits = integrator.type().integrator;
    if (!traits.conserves_momentum || (stage.integrators.size() > 1 && integrator.has_global_hooks()))
      return false;
  }
  for (const std::uint32_t index : stage.forces) {
    if (!inputs.field.forces()[index]->type().pair.is_reciprocal) return false;
  }
  return !freezes_particles(stage, inputs) && !inputs.field.has_external(stage.index);
}

bool can_end_early(const Stage& stage, const Stage::Inputs& inputs) {
  const auto can_say = [](const Integrator& integrator) {
    return integrator.type().integrator.stage_is_done != nullptr && !integrator.is_ramped();
  };
  const auto changes = [&](const auto& force) {
    return force->is_active(stage.index) &&
           ForceSurvey(*force, inputs.model, inputs.system, stage.index)
               .changes_between(stage.first_time, stage.time_at(stage.last_step));
  };
  return !stage.box && !stage.integrators.empty() && std::ranges::all_of(stage.integrators, can_say) &&
         std::ranges::none_of(inputs.field.forces(), changes);
}

}  // namespace

Stage::Stage(int index, const Stage* before, const Inputs& inputs)
    : StageClock(clock_of(inputs.model.stages[index], before, inputs)),
      index(index),
      spec(inputs.model.stages[index]),
      forces(inputs.field.in_order(index)),
      cutoff(inputs.field.longest_cutoff(index)),
      bonded_rules(inputs.field.bonded_rules(index)),
      weighs_pairs(std::ranges::count(bonded_rules, Bonded::marked) > 0) {
  if (spec.box) box.emplace(*spec.box, inputs.system);
  box_may_change = box.has_value();
  for (std::uint32_t place = 0; place < spec.integrators.size(); ++place) {
    if (place == Fault::sources_max) spec.integrators[place].refuse("too many integrators");
    const KernelType& type = find_integrator(spec.integrators[place]);
    integrators.emplace_back(
        type,
        Integrator::Inputs{inputs.model, index, place, *this, inputs.field.needs_dithered_kicks(index),
                           inputs.field.may_give_torques(index), inputs.constraints},
        inputs.system, memory_for(type, place, index, inputs), inputs.registry, inputs.defaults);
    needs_pressure |= type.integrator.needs_pressure;
    box_may_change |= integrators.back().has_global_hooks();
  }
  check_disjoint(*this, inputs.system);
  if (inputs.constraints != nullptr)
    check_whole_clusters(*this, inputs.constraints->clusters(), inputs.system);
  for (std::size_t place = 0; place < integrators.size(); ++place) {
    if (integrators[place].type().integrator.scales_axis == nullptr) continue;
    check_barostat(*this, place, inputs.system.box);
    if (inputs.constraints != nullptr)
      check_constraints_under(integrators[place], spec.integrators[place], inputs.constraints->clusters(),
                              inputs.system);
  }

  const int dimensions = inputs.system.box.dimensions;
  const auto massive = static_cast<double>(count_moved({}, inputs.system));
  if (integrators.empty()) {
    degrees_of_freedom = dimensions * (massive - 1);
    if (inputs.constraints != nullptr)
      degrees_of_freedom -= static_cast<double>(inputs.constraints->count_in({}, inputs.system));
  }
  if (!integrators.empty() && massive > 1 && conserves_momentum(*this, inputs)) {
    integrators.front().remove_degrees_of_freedom(dimensions);
    removes_drift = integrators.size() == 1 && integrators.front().type().integrator.removes_drift;
  }
  for (const Integrator& integrator : integrators) degrees_of_freedom += integrator.degrees_of_freedom();

  if (!integrators.empty() && freezes_particles(*this, inputs)) inputs.store.add_held_velocities(index);
  may_end_early = can_end_early(*this, inputs);
  if (may_end_early)
    inputs.registry.saved_on_host(&is_done,
                                  {fmt::format("stage/{}/is_done", index), Scalar::i32, 1, 0, index});
}

bool Stage::always_needs_pressure() const {
  return std::ranges::any_of(integrators, [](const Integrator& integrator) {
    return integrator.type().integrator.needs_pressure && integrator.coupling_interval() == 1;
  });
}

bool Stage::needs_pressure_at(std::int64_t step) const {
  return std::ranges::any_of(integrators, [step](const Integrator& integrator) {
    return integrator.type().integrator.needs_pressure && integrator.is_coupled_at(step);
  });
}

}  // namespace perdure::engine
