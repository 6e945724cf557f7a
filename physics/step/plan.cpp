// The order of the phases. docs/architecture.md says how to add one.
#include "physics/step/plan.hpp"

#include <algorithm>

#include "physics/step/force_phases.hpp"
#include "physics/step/integrator_phases.hpp"

namespace perdure::engine {
namespace {

void append(Phases& plan, const Phases& more) { plan.insert(plan.end(), more.begin(), more.end()); }

Phases plan_forces(const Stage& stage, const Workspace& work) {
  Phases plan;
  if (stage.cutoff > 0) plan.push_back(phases::update_neighbors());
  if (work.store.has_torques(stage.index) && work.field.may_give_torques(stage.index))
    plan.push_back(phases::clear_torques());
  append(plan, phases::forces(stage, work));
  plan.push_back(phases::sum_energies(stage));
  return plan;
}

// With an interval of 1 a phase runs in every step, and so can be queued and fused.
When at_interval(const Integrator& integrator, When when) {
  return integrator.coupling_interval() > 1 ? when : When::always;
}

// Sums over the group, a hook that sees them, and the scaling of velocities that the hook asks for.
Phases plan_global_hook(Integrator& integrator, Integrator::Operation hook) {
  const When when = hook == Integrator::end_step ? at_interval(integrator, When::coupling) : When::always;
  return {phases::launch_of(integrator, Integrator::measure, when), phases::launch_of(integrator, hook, when),
          phases::launch_of(integrator, Integrator::end_scale, when)};
}

Phases plan_step(Stage& stage, const Phases& forces) {
  Phases plan;
  if (stage.box) plan.push_back(phases::resize_box());
  for (Integrator& integrator : stage.integrators) {
    // This launch also brings ramped parameters to a struct that lives on the device.
    if (integrator.has_global_hooks() && integrator.is_ramped()) {
      plan.push_back(phases::launch_of(integrator, Integrator::begin_step));
    } else if (integrator.type().integrator.has_begin_step) {
      plan.push_back(phases::launch_of(integrator, Integrator::begin_step,
                                       at_interval(integrator, When::after_coupling)));
    }
  }
  for (Integrator& integrator : stage.integrators) {
    if (integrator.type().integrator.has_begin_step)
      plan.push_back(phases::launch_of(integrator, Integrator::begin_scale,
                                       at_interval(integrator, When::after_coupling)));
    plan.push_back(phases::launch_of(integrator, Integrator::before_forces));  // kick and drift
  }

  append(plan, forces);

  for (Integrator& integrator : stage.integrators) {
    plan.push_back(phases::launch_of(integrator, Integrator::after_forces));  // kick
    if (integrator.type().integrator.has_end_step)
      append(plan, plan_global_hook(integrator, Integrator::end_step));
  }
  if (stage.cutoff > 0) plan.push_back(phases::update_rounding());
  return plan;
}

Phases plan_start(Stage& stage, const Workspace& work, const Phases& forces) {
  Phases plan;
  if (work.store.has_held_velocities(stage.index)) plan.push_back(phases::freeze_unmoved());
  // Before `enter`, so that particles that only drift are at rest; and after, since it may draw velocities.
  if (stage.removes_drift) plan.push_back(phases::zero_total_momentum());
  for (Integrator& integrator : stage.integrators) {
    const auto& traits = integrator.type().integrator;
    if (traits.has_before_enter) append(plan, plan_global_hook(integrator, Integrator::before_enter));
    if (traits.has_enter) plan.push_back(phases::launch_of(integrator, Integrator::enter));
    if (traits.has_enter && stage.removes_drift) plan.push_back(phases::zero_total_momentum());
  }

  // An earlier stage may have left some.
  if (work.store.has_torques(stage.index) && !work.field.may_give_torques(stage.index))
    plan.push_back(phases::clear_torques());
  append(plan, forces);

  if (stage.cutoff > 0) plan.push_back(phases::update_rounding());
  for (Integrator& integrator : stage.integrators) {
    if (integrator.has_global_hooks()) append(plan, plan_global_hook(integrator, Integrator::start));
  }
  return plan;
}

}  // namespace

StagePlan plan_stage(Stage& stage, const Workspace& work) {
  const Phases forces = plan_forces(stage, work);
  return {plan_start(stage, work, forces), plan_step(stage, forces), forces};
}

}  // namespace perdure::engine
