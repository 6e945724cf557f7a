#include "physics/simulation/dynamics.hpp"

#include <algorithm>

#include "physics/simulation/box_checks.hpp"
#include "physics/step/check_status.hpp"
#include "physics/step/domain_pass.hpp"
#include "physics/step/fusion.hpp"
#include "physics/step/ramps.hpp"
#include "physics/system/array_names.hpp"
#include "runtime/recovery/stepper.hpp"

namespace perdure::engine {
namespace {

// The next step at which the stage is asked whether it is done. These count from its first step, so that
// batches do not matter.
std::int64_t next_done_check(const Stage& stage, std::int64_t step) {
  constexpr std::int64_t interval = 64;
  return stage.may_end_early ? step + interval - (step - stage.first_step) % interval : INT64_MAX;
}

void require_success(Stage& stage, Device& device) {
  for (Integrator& integrator : stage.integrators) {
    if (const std::string failure = integrator.failure(device); !failure.empty()) {
      throw StageFailure(fmt::format("the integrator \"{}\" of stage {} ended at step {}, but {}",
                                     integrator.type().name, stage.index, stage.last_step, failure));
    }
  }
}

}  // namespace

Dynamics::Dynamics(StateRegistry& registry, StateRegistry& of_analyses, const Model& model,
                   const SystemView& system, int neighbors_needed, const std::vector<AnalysisSpec>& analyses,
                   DefaultKeys& defaults, const Division& division)
    : registry_(registry),
      work_(registry, model, system, defaults, division),
      analyses_(analyses, model, system, of_analyses),
      stage_(std::max(system.snapshot.stage, 0)),
      step_(system.snapshot.stage < 0 ? model.start_step : system.snapshot.step) {
  for (int index = 0; index < static_cast<int>(model.stages.size()); ++index) {
    stages_.emplace_back(index, index == 0 ? nullptr : &stages_.back(),
                         Stage::Inputs{model, system, work_.field, memories_, registry, work_.store, defaults,
                                       work_.constraints ? &*work_.constraints : nullptr,
                                       work_.sites ? work_.sites->count() : 0});
  }
  if (stage_ >= static_cast<int>(stages_.size()) || step_ < stage().first_step || step_ > stage().last_step)
    refuse_input("the checkpoint is at step {} of stage {}, which this config does not have", step_, stage_);
  for (IntegratorMemory& memory : memories_) memory.plan_table(registry);
  work_.plan_list(registry, system, stages_, check_boxes(work_, stages_, system.snapshot.stage),
                  neighbors_needed);
  if (work_.domain && !analyses.empty()) gathered_ = std::make_unique<GatheredSystem>(of_analyses, work_);
}

void Dynamics::start(Device& device, const Snapshot& state) {
  work_.device = &device;
  device.set_step(step_);
  if (work_.domain) work_.domain->start(device);
  const Status clear;
  device.upload(work_.status, &clear, sizeof(clear));
  const Geometry geometry{work_.box};
  device.upload(work_.store.geometry(), &geometry, sizeof(geometry));

  if (state.stage < 0) {
    work_.store.load(device, analyses_.to_restore(state));
    begin_stage();
  } else {
    resume(state);
  }
  sample_analyses();
  if (stage().is_done != 0) run_now(plan_.forces, false);
  device.synchronize();
}

// Neither the sums nor the neighbour list are saved, and a sample may need them before the next step.
void Dynamics::resume(const Snapshot& state) {
  const auto load = [&] {
    set_up_stage(false);
    work_.store.load(*work_.device, analyses_.to_restore(state));
    work_.prepare_slots(stage());
  };
  load();
  if (work_.samples_virial && step_ == analyses_.next_due()) {
    run_now(plan_.forces, false);
    load();  // a friction has now seen other velocities than in the step
  }
  if (!work_.shares) return;
  run_now(plan_.before_forces, false);

  // Sorting has lost these.
  const ParticleArrays particles = work_.store.arrays(stage_);
  const auto restore = [&](const char* name, Vec3d* vectors) {
    const Array* saved = state.find(name);
    if (saved != nullptr && vectors != nullptr) work_.store.load_rows(DeviceRows::of(vectors), saved->data);
  };
  restore(array_names::force, particles.forces);
  restore(array_names::torque, particles.torques);
}

// Plans the stage and gives the device its settings, on beginning it and on resuming it.
void Dynamics::set_up_stage(bool is_new) {
  plan_ = plan_stage(stage(), work_);
  if (work_.model.tuning.fuse) schedule_ = fuse(plan_.step);
  if (work_.domain) divide(plan_, schedule_);

  Device& device = *work_.device;
  Geometry geometry;
  device.download(&geometry, work_.store.geometry(), sizeof(geometry));
  work_.box = geometry.box;
  if (const auto why = why_too_small(work_, stage(), work_.box)) refuse_input("at step {}, {}", step_, *why);
  set_to_stage(geometry, work_, stage());
  geometry.update();
  device.upload(work_.store.geometry(), &geometry, sizeof(geometry));

  if (work_.list) {
    const auto cutoff = [&](std::uint32_t a, std::uint32_t b) {
      return work_.field.cutoff_between(stage_, a, b);
    };
    work_.list->begin_stage(
        work_.list->classes().cutoffs(cutoff), stage().bonded_rules,
        device.is_gpu() && work_.field.takes_tiles(stage_) && !stage().always_needs_pressure());
  }
  for (std::size_t index = 0; index < work_.field.forces().size(); ++index) {
    Force& force = *work_.field.forces()[index];
    if (force.is_active(stage_)) force.enter(device, stage_, stage().context);
    work_.force_sums.tail(index) = force.is_active(stage_) ? force.tail() : Tail{};
  }
  work_.force_sums.total_tails().set_ramped(work_.field.is_ramped_in(stage_));
  work_.force_sums.write_total_tail(step_);
  work_.force_sums.total_tails().upload(device, step_, step_);
  for (Integrator& integrator : stage().integrators) integrator.install(device, step_, is_new);
}

void Dynamics::begin_stage() {
  set_up_stage(true);
  work_.prepare_slots(stage());
  work_.first_lengths = work_.box.lengths;
  work_.last_lengths = stage().box ? stage().box.value().lengths_from(work_.box) : work_.box.lengths;
  for (const std::uint32_t force : stage().forces) work_.roundings[force].reads_fine_bits = 1;
  run_now(plan_.start, true);
}

void Dynamics::run_now(const Phases& phases, bool updates_rounding) {
  Batch batch{work_, stage(), step_, step_, true, updates_rounding};
  begin(batch);
  run_phases(phases, batch);
  finish(batch);
}

void Dynamics::begin(const Batch& batch) {
  if (work_.domain) work_.domain->shares().begin_work();
  write_ramps(batch);
  work_.reports.begin_batch(*work_.device, work_.status, work_.store.geometry(), work_.list_schedule(stage()),
                            work_.domain.get(), batch.first_step, batch.last_step);
}

void Dynamics::finish(const Batch& batch) {
  step_ = batch.step;
  const Array* ids = registry_.host_copy().find(array_names::id);
  check_status(batch, ids != nullptr ? ids->as<const std::int64_t>() : std::span<const std::int64_t>());
  work_.reports.hear_all();
  if (work_.domain) work_.domain->shares().end_work();
  PERDURE_CHECK(step_ == batch.last_step);
}

void Dynamics::observe(const std::function<void(const Observed&)>& use) {
  const Observed own{*work_.device,
                     work_.store.arrays(stage_),
                     work_.current_box(stage()),
                     stage().step_at(step_),
                     stage().degrees_of_freedom,
                     {work_.force_sums.virial(), work_.force_sums.total_tail().virial},
                     [this](ShareUse wanted) { return work_.compute_shares(stage(), step_, wanted); }};
  gathered_ ? gathered_->show(own, use) : use(own);
}

void Dynamics::sample_analyses() {
  if (step_ != analyses_.next_due()) return;
  observe([this](const Observed& observed) { analyses_.sample(observed); });
  analyses_.count_sample(step_);
}

// A batch ends wherever the host has something to do.
void Dynamics::take_batch(std::int64_t to, bool measure) {
  Stage& now = stage();
  const std::int64_t rounding = now.cutoff > 0 ? PairRounding::next_update(step_, now.first_step) : INT64_MAX;
  const std::int64_t done_check = next_done_check(now, step_);
  std::int64_t steps = std::min(Fault::batch_steps_max, ramped_steps_max(now, work_));
  for (const Integrator& integrator : now.integrators) {
    if (integrator.coupling_interval() > 1) steps = std::min(steps, integrator.steps_to_coupling(step_));
  }
  const std::int64_t end =
      std::min({to, now.last_step, analyses_.next_due(), rounding, done_check, step_ + steps});

  const bool is_measured = (measure && end == to) || (work_.samples_virial && end == analyses_.next_due()) ||
                           (work_.shares && work_.shares->keeps_velocities);
  Batch batch{work_, now, step_, end, is_measured, end == rounding};
  begin(batch);
  work_.model.tuning.fuse ? take_steps(schedule_, batch) : take_steps(plan_.step, batch);
  finish(batch);
  sample_analyses();

  const auto is_done = [&](Integrator& integrator) { return integrator.is_done(*work_.device, end); };
  if (end == done_check && std::ranges::all_of(now.integrators, is_done)) {
    now.is_done = 1;
    run_now(plan_.forces, false);  // these energies serve for the rest of the stage
  }
  if (end == now.last_step && !work_.model.is_trial) require_success(now, *work_.device);
}

void Dynamics::advance(std::int64_t to, bool measure) {
  PERDURE_CHECK(to >= step_ && to <= stages_.back().last_step);
  while (step_ < to) {
    if (step_ == stage().last_step) {
      ++stage_;
      begin_stage();
    } else if (stage().is_done != 0) {
      step_ = std::min({to, stage().last_step, analyses_.next_due()});  // with nothing moving
      sample_analyses();
    } else {
      take_batch(to, measure);
    }
  }
}

}  // namespace perdure::engine
