#include "physics/forces/force_field.hpp"

#include <algorithm>
#include <bit>

#include "physics/loops/system_loops.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine {
namespace {

// Whether the step has still to be taken, on a new list.
bool must_repeat(const StepReport& report) {
  return report.is_stale && report.steps_done == 0 && !report.is_troubled;
}

// Above this many threads, the host queues the next launch before the GPU has finished one.
constexpr std::int64_t threads_that_hide_a_launch = 200'000;

}  // namespace

ForceField::ForceField(Arena& arena, const Model& model, const SystemView& system, DefaultKeys& defaults)
    : model_(model),
      has_one_type_(system.type_names().size() == 1),
      tails_(model.forces.size()),
      roundings_(model.forces.size()) {
  std::vector<std::string> names;
  for (const ForceSpec& spec : model.forces) {
    if (names.size() == Fault::sources_max)
      spec.settings.refuse(fmt::format("a config may have {} forces at most", Fault::sources_max));
    names.push_back(spec.name);
  }
  for (const StageSpec& stage : model.stages) stage.forces.allow_only(names);
  for (const ForceSpec& spec : model.forces)
    forces_.push_back(
        make_force({find_force(spec.settings, defaults), spec, model, system, arena, defaults}));
  active_.reserve(forces_.size());
  arena.array("sums", sums_, sum_count(), Lifetime::zeroed);
}

double ForceField::longest_cutoff(int stage) const {
  double longest = 0;
  for (const auto& force : forces_) longest = std::max(longest, force->cutoff(stage));
  return longest;
}

bool ForceField::has_external(int stage) const {
  return std::any_of(forces_.begin(), forces_.end(), [&](const auto& force) {
    return force->is_active(stage) && force->type().family == Family::external;
  });
}

bool ForceField::has_lasting_kicks(int stage) const {
  return has_external(stage) || std::ranges::any_of(forces_, [&](const auto& force) {
           return force->cutoff(stage) > 0 && !force->type().pair.distance_only;
         });
}

void ForceField::plan_list(Arena& arena, const SystemView& system, double compression, int neighbors_needed) {
  NeighborList::Needs needs{0,
                            compression,
                            0,
                            model_.tuning.max_neighbors.value_or(0),
                            neighbors_needed,
                            model_.tuning.skin,
                            model_.tuning.threads_per_particle};
  for (int stage = 0; stage < static_cast<int>(model_.stages.size()); ++stage)
    needs.longest_cutoff = std::max(needs.longest_cutoff, longest_cutoff(stage));
  for (const auto& force : forces_) {
    for (int distance = 1; distance <= 3; ++distance) {
      if (force->bonded_weights()[distance - 1] != 1) needs.bond_depth = std::max(needs.bond_depth, distance);
    }
  }
  if (needs.longest_cutoff == 0) return;
  list_.emplace(arena, system, needs);
  arena.array("status", stride_queues_, 2, Lifetime::zeroed);
  arena.array("sums", censuses_, forces_.size(), Lifetime::zeroed);
}

void ForceField::declare_state(ParticleStore& store) {
  if (forces_.empty()) return;
  store.add_on_host("stage/rounding", roundings_.data(), Scalar::f32,
                    roundings_.size() * sizeof(PairRounding) / sizeof(Real));
}

void ForceField::enter(Device& device, int stage, const Context& context) {
  stage_ = stage;
  cutoff_ = longest_cutoff(stage);
  must_rebuild_ = true;
  if (list_) list_->begin_stage();
  active_.clear();
  for (const bool reads_list : {false, true}) {
    leader_ = active_.size();
    for (std::size_t index = 0; index < forces_.size(); ++index) {
      if (forces_[index]->is_active(stage) && (forces_[index]->cutoff(stage) > 0) == reads_list)
        active_.push_back(index);
    }
  }
  std::fill(tails_.begin(), tails_.end(), Tail{});
  for (const std::size_t index : active_) {
    forces_[index]->enter(device, stage, context);
    tails_[index] = forces_[index]->tail();
  }
  choose_bonded_rules();
}

// Only the 32-bit loops can: see launch_pairs.
bool ForceField::allows_strides() const {
  if (leader_ + 1 != active_.size() || !forces_[active_.back()]->type().pair.distance_only) return false;
  return !is_weighted() && !model_.stages[stage_].force_limit &&
         roundings_[active_.back()].reads_fine_bits == 0;
}

bool ForceField::is_weighted() const { return std::ranges::count(rules_, Bonded::marked) > 0; }

void ForceField::choose_bonded_rules() {
  for (std::size_t k = 0; k < rules_.size(); ++k) {
    const auto all_weigh = [&](Real weight) {
      return std::all_of(active_.begin(), active_.end(), [&](std::size_t index) {
        return forces_[index]->cutoff(stage_) == 0 || forces_[index]->bonded_weights()[k] == weight;
      });
    };
    rules_[k] = all_weigh(1) ? Bonded::listed : all_weigh(0) ? Bonded::excluded : Bonded::marked;
  }
}

void ForceField::read_fine_bits() {
  for (const std::size_t index : active_) roundings_[index].reads_fine_bits = 1;
}

void ForceField::follow_census(Device& device, std::uint32_t particles, const Box& box) {
  for (const std::size_t index : std::span(active_).subspan(leader_)) {
    PairLaunch::Census census;
    device.download(&census, censuses_ + index, sizeof(census));
    device.fill(censuses_ + index, 0, sizeof(census));
    roundings_[index].follow(census, particles, box, forces_[index]->shortest_cutoff(stage_));
  }
}

void ForceField::set_progress(Device& device, double progress) {
  for (const std::size_t index : active_) {
    if (!forces_[index]->is_ramped()) continue;
    forces_[index]->set_progress(device, progress);
    tails_[index] = forces_[index]->tail();
  }
}

Tail ForceField::tail() const {
  Tail total;
  for (const Tail& part : tails_) total = {total.energy + part.energy, total.virial + part.virial};
  return total;
}

PairLaunch ForceField::pair_launch(const Evaluation& evaluation) const {
  if (cutoff_ == 0) return {};
  return {.list = list_.value().view(),
          .tilted = evaluation.box.is_tilted(),
          .weighted = is_weighted(),
          .lanes_log2 = std::countr_zero(static_cast<unsigned>(tuned().lanes))};
}

void ForceField::launch(Device& device, const Evaluation& evaluation, std::size_t place, PairLaunch pairs) {
  const auto force = static_cast<std::uint32_t>(active_[place]);
  ForceJob job{.particles = evaluation.store.arrays(stage_),
               .step = evaluation.step,
               .noise_key = noise_key(model_.seed, Stream::force, stage_, force),
               .report = {evaluation.status, evaluation.step_in_batch, StepPart::forces, force},
               .force_limit = static_cast<Real>(model_.stages[stage_].force_limit.value_or(0)),
               .overwrite = place == 0,
               .precedes_leader = place < leader_ && has_list_readers()};
  if (evaluation.measure) {
    job.virial = sums_;
    job.energy = sums_ + virial_parts + force;
  }
  if (place >= leader_) roundings_[force].apply_to(pairs, forces_[force]->cutoff(stage_), has_one_type_);
  if (place >= leader_ && evaluation.takes_census) {
    pairs.census = censuses_ + force;
    pairs.census_interval = PairRounding::census_interval(job.particles.count);
  }
  forces_[force]->launch(device, job, pairs);
}

void ForceField::rebuild_if_due(Device& device, const Evaluation& evaluation) {
  if (!must_rebuild_) return;
  if (evaluation.box_may_change)
    device.download(&evaluation.box, evaluation.store.arrays(stage_).geometry, sizeof(Box));
  // The list is made from PositionTypes, and a force may read finer positions.
  const double cutoff = cutoff_ + 4 * Geometry::resolution(evaluation.box);
  list_.value().rebuild(device, evaluation.store, {evaluation.box, cutoff, rules_, evaluation.status});
  must_rebuild_ = false;
}

// The launch itself says whether the list is stale, as it starts. So the host learns that while the GPU is
// busy, and can queue the next step behind it.
StepReport ForceField::launch_to_leader(Device& device, const Evaluation& evaluation, PairLaunch pairs) {
  for (std::size_t place = 0; place < leader_; ++place) launch(device, evaluation, place, {});
  pairs.mailbox = device.mailbox();
  pairs.ticket = ++ticket_;
  launch(device, evaluation, leader_, pairs);
  const auto report = std::bit_cast<StepReport>(device.await_mail(pairs.ticket));
  list_.value().heard(report);
  must_rebuild_ = report.is_stale;
  if (must_rebuild_) list_.value().expired(device, cutoff_, evaluation.box.dimensions);
  return report;
}

bool ForceField::evaluate(Device& device, const Evaluation& evaluation) {
  const ParticleArrays particles = evaluation.store.arrays(stage_);
  if (particles.torques != nullptr) device.fill(particles.torques, 0, particles.count * sizeof(Vec3d));
  if (active_.empty()) device.fill(particles.forces, 0, particles.count * sizeof(Vec3d));

  StepReport report{};
  for (bool is_due = has_list_readers(); is_due; is_due = must_repeat(report)) {
    rebuild_if_due(device, evaluation);
    report = launch_to_leader(device, evaluation, pair_launch(evaluation));
  }
  // Even after trouble, so that the blow-up reported is the same whenever the host hears of it.
  for (std::size_t place = has_list_readers() ? leader_ + 1 : 0; place < active_.size(); ++place)
    launch(device, evaluation, place, pair_launch(evaluation));
  if (evaluation.measure) close_sums(device, sums_, sum_count());
  return !report.is_troubled;
}

std::uint32_t ForceField::strides_at_once(const Device& device, std::uint32_t particles) const {
  const bool host_must_act = active_.size() > 1 || forces_[active_.front()]->is_ramped();
  const bool fills_gpu =
      device.is_gpu() && std::int64_t{particles} * tuned().lanes > threads_that_hide_a_launch;
  return host_must_act || fills_gpu || device.checks_kernels() ? 1 : StepReport::steps_max;
}

ForceField::Strides ForceField::stride(Device& device, const Evaluation& evaluation, FusedStep stride,
                                       std::int64_t steps_max) {
  ParticleStore& store = evaluation.store;
  StepReport report{};
  do {
    // One step on a new list, whose report tells the tuner how long the build took.
    const std::int64_t steps =
        must_rebuild_ ? 1 : std::min<std::int64_t>(steps_max, strides_at_once(device, store.count()));
    rebuild_if_due(device, evaluation);
    stride.other_positions = store.other_positions();
    stride.queues = stride_queues_;
    stride.queue = stride_queue_ ^= 1;
    PairLaunch pairs = pair_launch(evaluation);
    pairs.stride = &stride;
    pairs.strides = static_cast<std::uint32_t>(steps);
    report = launch_to_leader(device, evaluation, pairs);
  } while (must_repeat(report));
  const std::uint32_t taken = report.steps_done + (report.is_stale ? 0 : 1);
  if (taken % 2 == 1) store.swap_positions();
  return {taken, !report.is_troubled};
}

void ForceField::pause() {
  if (list_) list_->pause();
}

}  // namespace perdure::engine
