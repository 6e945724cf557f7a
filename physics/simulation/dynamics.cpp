#include "physics/simulation/dynamics.hpp"

#include <algorithm>

#include "physics/loops/system_loops.hpp"
#include "physics/step/check_status.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine {
namespace {

ParticleStore::Needs needs_of(const Model& model, const ForceField& field) {
  ParticleStore::Needs needs{false, std::nullopt, model.seed, model.units.mv2_to_energy};
  for (int stage = static_cast<int>(model.stages.size()) - 1; stage >= 0; --stage) {
    needs.neighbor_list |= field.longest_cutoff(stage) > 0;
    for (const Setting& integrator : model.stages[stage].integrators) {
      if (find_integrator(integrator).integrator.rotates) needs.first_rotating_stage = stage;
    }
  }
  return needs;
}

// Follows the box through the stages to come, as far as the config decides it. Returns its greatest
// compression.
double check_boxes(const std::deque<Stage>& stages, int current, const ForceField& field, Box box) {
  const double volume = box.volume();
  double compression = 1;
  bool is_known = true;
  for (int index = std::max(current, 0); index < static_cast<int>(stages.size()); ++index) {
    const Stage& stage = stages[index];
    if (stage.box) {
      const Vec3d lengths = stage.box->lengths_from(box);
      box.scale({lengths.x / box.lengths.x, lengths.y / box.lengths.y, lengths.z / box.lengths.z});
      if (is_known && field.longest_cutoff(index) > box.reach()) {
        stage.spec.box.value().refuse(
            fmt::format("the cutoff of {:g} would be over half this box, whose smallest width is {:g}",
                        field.longest_cutoff(index), 2 * box.reach()));
      }
    }
    // Further than this, neighbour lists cannot be made from PositionTypes.
    const double cutoff = field.longest_cutoff(index);
    if (current < 0 && is_known && cutoff > 0 && Geometry::resolution(box) > cutoff / 256) {
      refuse_input(
          "system.box is too large to resolve a cutoff of {:g}: an edge may be {:.1e} long, or half that if "
          "it is not periodic",
          cutoff, cutoff * 0x1p24);
    }
    is_known &= !stage.needs_pressure;
    compression = std::max(compression, volume / box.volume());
  }
  return compression;
}

}  // namespace

Dynamics::Dynamics(Arena& arena, const Model& model, const SystemView& system, int neighbors_needed,
                   const std::vector<AnalysisSpec>& analyses, DefaultKeys& defaults)
    : model_(model),
      field_(arena, model, system, defaults),
      store_(arena, system, needs_of(model, field_)),
      analyses_(analyses, model, system, arena, store_),
      box_(system.box),
      stage_(std::max(system.snapshot.stage, 0)),
      step_(system.snapshot.stage < 0 ? model.start_step : system.snapshot.step),
      batch_start_(step_) {
  for (int index = 0; index < static_cast<int>(model.stages.size()); ++index) {
    stages_.emplace_back(index, index == 0 ? nullptr : &stages_.back(),
                         Stage::Inputs{model, system, field_, memories_, arena, store_, defaults});
  }
  if (stage_ >= static_cast<int>(stages_.size()) || step_ < stage().first_step || step_ > stage().last_step) {
    refuse_input("the checkpoint is at step {} of stage {}, which this config does not have", step_, stage_);
  }
  field_.plan_list(arena, system, check_boxes(stages_, system.snapshot.stage, field_, box_),
                   neighbors_needed);
  arena.array("status", status_, 1, Lifetime::scratch);
  arena.array("sums", drift_sums_, 4, Lifetime::zeroed);
  field_.declare_state(store_);
  store_.add_on_host("stage/first_lengths", &saved_.first_lengths, Scalar::f64, 3);
  store_.add_on_host("stage/last_lengths", &saved_.last_lengths, Scalar::f64, 3);
  store_.finish_plan(system.snapshot);
}

void Dynamics::start(Device& device, const Snapshot& state) {
  device_ = &device;
  device.set_step(step_);
  const Status clear;
  device.upload(status_, &clear, sizeof(clear));
  const Geometry geometry{box_};
  device.upload(store_.arrays(0).geometry, &geometry, sizeof(geometry));

  if (state.stage >= 0) enter_stage(false);
  store_.restore(device, analyses_.to_restore(state));
  if (state.stage < 0) begin_stage();
  sample_if_due();
  device.synchronize();
}

Moment Dynamics::moment(std::int64_t step) {
  const Stage& now = stage();
  return {{step, now.time_at(step), static_cast<Real>(now.spec.dt), box_.dimensions,
           static_cast<Real>(model_.units.boltzmann)},
          now.spec.dt,
          now.progress_at(step),
          static_cast<std::uint32_t>(step - batch_start_)};
}

const Box& Dynamics::current_box() {
  if (stage().box_may_change) device_->download(&box_, store_.arrays(0).geometry, sizeof(Box));
  return box_;
}

void Dynamics::set_cutoff() {
  Geometry geometry;
  device_->download(&geometry, store_.arrays(0).geometry, sizeof(geometry));
  box_ = geometry.box;
  geometry.cutoff = field_.longest_cutoff(stage_);
  if (!geometry.is_sound()) {
    refuse_input("at step {}, the cutoff of {:g} is over half the box, whose smallest width is {:g}", step_,
                 geometry.cutoff, 2 * box_.reach());
  }
  geometry.update();
  device_->upload(store_.arrays(0).geometry, &geometry, sizeof(geometry));
}

void Dynamics::enter_stage(bool is_new) {
  set_cutoff();
  field_.enter(*device_, stage_, {model_.units, stage().spec.dt, box_.dimensions});
  for (Integrator& integrator : stage().integrators)
    integrator.install(*device_, stage().progress_at(step_), is_new);
}

void Dynamics::begin_stage() {
  batch_start_ = step_;
  enter_stage(true);
  saved_ = {box_.lengths, stage().box ? stage().box.value().lengths_from(box_) : box_.lengths};
  field_.read_fine_bits();

  const Moment now = moment(step_);
  stage().enter(tools(), now, drift_sums_);
  field_.evaluate(*device_, prepare_forces(now, true, true));
  field_.follow_census(*device_, store_.count(), box_);
  for (Integrator& integrator : stage().integrators) integrator.start(tools(), now);
  check_batch();
}

ForceField::Evaluation Dynamics::prepare_forces(const Moment& moment, bool measure, bool takes_census) {
  field_.set_progress(*device_, moment.progress);
  return {store_,
          moment.step,
          moment.step_in_batch,
          status_,
          measure || takes_census,
          box_,
          stage().box_may_change,
          takes_census};
}

bool Dynamics::allows_strides() {
  const Stage& now = stage();
  return field_.allows_strides() && !now.box_may_change && now.integrators.size() == 1 &&
         now.integrators.front().allows_strides();
}

// Stops short of `end`, since a stride leaves the particles half-way through a step.
bool Dynamics::stride(const Moment& now, std::int64_t end) {
  Integrator& integrator = stage().integrators.front();
  const FusedStep stride = integrator.hand_over(tools(), now, moment(step_ + 1));
  const auto [taken, is_sound] =
      field_.stride(*device_, prepare_forces(now, false), stride, integrator.is_ramped() ? 1 : end - step_);
  step_ += std::max(taken, 1U) - 1;
  return is_sound;
}

bool Dynamics::take_steps(std::int64_t end, bool measure_at_end, bool census_at_end) {
  Stage& now = stage();
  const Moment next = moment(++step_);
  const Integrator::Tools kit = tools();
  device_->set_step(step_);

  if (now.box) {
    const Vec3d lengths = saved_.first_lengths + next.progress * (saved_.last_lengths - saved_.first_lengths);
    resize_box(*device_, store_.arrays(0).geometry, lengths, {status_, next.step_in_batch, StepPart::box, 0});
  }
  for (Integrator& integrator : now.integrators) integrator.begin_step(kit, next);
  for (Integrator& integrator : now.integrators) integrator.before_forces(kit, next);
  const bool is_last = step_ == end;
  if (!is_last && allows_strides()) return stride(next, end);
  const bool measure = (is_last && measure_at_end) || now.needs_pressure;
  const bool is_sound = field_.evaluate(*device_, prepare_forces(next, measure, is_last && census_at_end));
  for (Integrator& integrator : now.integrators) {
    // A hook that waited for the next step would see that step's box.
    integrator.after_forces(kit, next,
                            !is_last && is_sound && (integrator.is_resident() || !now.box_may_change));
  }
  return is_sound;
}

void Dynamics::check_batch() {
  field_.pause();
  Status status;
  device_->download(&status, status_, sizeof(status));
  check_status(status, {stage(), field_, store_.constants(), batch_start_, step_});
  batch_start_ = step_;
}

void Dynamics::sample_if_due() {
  if (step_ == analyses_.next_due()) analyses_.sample(*device_, store_, current_box(), step_);
}

void Dynamics::measure_again() {
  field_.evaluate(*device_, prepare_forces(moment(step_), true));
  check_batch();
}

void Dynamics::skip_to(std::int64_t to) {
  while (step_ < to) {
    step_ = batch_start_ = std::min(to, analyses_.next_due());
    sample_if_due();
  }
}

void Dynamics::advance(std::int64_t to, bool measure) {
  PERDURE_CHECK(to >= step_ && to <= stages_.back().last_step);
  while (step_ < to) {
    if (step_ == stage().last_step) {
      ++stage_;
      begin_stage();
      continue;
    }
    const std::int64_t census =
        field_.has_list_readers() ? PairRounding::next_census(step_, stage().first_step) : INT64_MAX;
    const std::int64_t end =
        std::min({to, stage().last_step, analyses_.next_due(), census, step_ + Fault::batch_steps_max});
    bool is_sound = true;
    while (is_sound && step_ < end) is_sound = take_steps(end, measure && end == to, end == census);
    check_batch();
    PERDURE_CHECK(is_sound);
    if (end == census) field_.follow_census(*device_, store_.count(), current_box());
    sample_if_due();
  }
}

}  // namespace perdure::engine
