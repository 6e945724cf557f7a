#include "physics/forces/force_field.hpp"

#include <algorithm>
#include <cmath>

#include "physics/neighbors/crowding.hpp"
#include "physics/particles/system_loops.hpp"
#include "runtime/failure.hpp"

namespace perdure {
namespace {

double power_of_two_below(double value) { return std::ldexp(1., std::clamp(std::ilogb(value), -90, 90)); }

// Enough threads to fill a large GPU, however few the particles.
int lanes_log2_for(std::uint32_t particles) {
  return particles < 12'000 ? 3 : particles < 50'000 ? 2 : particles < 150'000 ? 1 : 0;
}

}  // namespace

ForceField::ForceField(Arena& arena, const Model& model, const SystemView& system)
    : model_(model), tails_(model.forces.size()) {
  std::vector<std::string> names;
  for (const ForceSpec& spec : model.forces) {
    if (names.size() == Fault::sources_max)
      spec.settings.refuse(fmt::format("a config may have {} forces at most", Fault::sources_max));
    names.push_back(spec.name);
  }
  for (const StageSpec& stage : model.stages) stage.forces.allow_only(names);
  for (const ForceSpec& spec : model.forces)
    forces_.push_back(make_force({find_force(spec.settings), spec, model, system, arena}));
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

void ForceField::plan_list(Arena& arena, const SystemView& system, double compression, int neighbors_needed) {
  NeighborList::Needs needs{
      0, compression, 0, model_.tuning.max_neighbors.value_or(0), neighbors_needed, model_.tuning.skin};
  for (int stage = 0; stage < static_cast<int>(model_.stages.size()); ++stage)
    needs.longest_cutoff = std::max(needs.longest_cutoff, longest_cutoff(stage));
  for (const auto& force : forces_) {
    for (int distance = 1; distance <= 3; ++distance) {
      if (force->bonded_weights()[distance - 1] != 1) needs.bond_depth = std::max(needs.bond_depth, distance);
    }
  }
  if (needs.longest_cutoff > 0) list_.emplace(arena, system, needs);
}

void ForceField::enter(Device& device, int stage, const Context& context) {
  stage_ = stage;
  cutoff_ = longest_cutoff(stage);
  must_rebuild_ = true;
  active_.clear();
  for (const bool reads_list : {true, false}) {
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

// Fine enough for the weakest force, yet with room for the strongest. Between 2^-20 of the typical force and
// the 2^56 quanta that a contribution may have lie 36 binary orders for collisions and overlaps.
Quanta ForceField::choose_quanta(const Box& box, std::size_t particles) {
  const double spacing = mean_spacing(box, particles);
  double weakest = 0;
  double strongest = 0;
  double strongest_pair = 0;
  for (const std::size_t index : active_) {
    const double typical = forces_[index]->typical_force(box, spacing);
    if (typical > 0) weakest = weakest == 0 ? typical : std::min(weakest, typical);
    strongest = std::max(strongest, typical);
    if (forces_[index]->cutoff(stage_) > 0) strongest_pair = std::max(strongest_pair, typical);
  }
  const double fine = strongest == 0 ? 1 : std::max(weakest, strongest / 256);
  // A weak angle or field must not push the pair sums out of 32 bits, and so off the fast loop.
  const double force = 0x1p-20 * power_of_two_below(std::max(fine, strongest_pair / 32));
  const double length = power_of_two_below(cutoff_ > 0 ? std::min(cutoff_, spacing) : spacing);
  return {force, std::clamp(0x1p-26 * power_of_two_below(fine) * length, 0x1p-120, 0x1p120)};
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

void ForceField::launch(Device& device, const Evaluation& evaluation, std::size_t force,
                        const PairLaunch& pairs) {
  const auto index = static_cast<std::uint32_t>(force);
  ForceJob job{.particles = evaluation.store.arrays(stage_),
               .step = evaluation.step,
               .noise_key = noise_key(model_.seed, Stream::force, stage_, index),
               .report = {evaluation.status, evaluation.step_in_batch, Phase::forces, index},
               .force_scale = static_cast<Real>(1 / evaluation.quanta.force),
               .energy_scale = static_cast<Real>(1 / evaluation.quanta.energy),
               .force_limit = static_cast<Real>(model_.stages[stage_].force_limit.value_or(0))};
  if (evaluation.measure) {
    job.virial = sums_;
    job.energy = sums_ + virial_parts + force;
  }
  forces_[force]->launch(device, job, pairs);
}

void ForceField::rebuild(Device& device, const Evaluation& evaluation) {
  if (evaluation.box_may_change)
    device.download(&evaluation.box, evaluation.store.arrays(stage_).geometry, sizeof(Box));
  list_.value().rebuild(device, evaluation.store, {evaluation.box, cutoff_, rules_, evaluation.status});
  must_rebuild_ = false;
}

// The launch itself says whether the list is stale, as it starts. So the host learns that while the GPU is
// busy, and can queue the next step behind it.
bool ForceField::launch_leader(Device& device, const Evaluation& evaluation, PairLaunch pairs) {
  pairs.overwrite = true;
  if (!must_rebuild_) {
    PairLaunch guarded = pairs;
    guarded.mailbox = device.mailbox();
    guarded.ticket = ++ticket_;
    launch(device, evaluation, active_.front(), guarded);
    const std::uint32_t news = device.await_mail(guarded.ticket);
    list_.value().stepped(news >> Status::peak_shift);
    const bool is_sound = (news & Status::trouble) == 0;
    if ((news & Status::list_is_stale) == 0 || !is_sound) return is_sound;
    list_.value().expired(device, cutoff_, evaluation.box.dimensions);
  }
  rebuild(device, evaluation);
  launch(device, evaluation, active_.front(), pairs);
  return true;
}

bool ForceField::evaluate(Device& device, const Evaluation& evaluation) {
  const ParticleArrays particles = evaluation.store.arrays(stage_);
  if (particles.torques != nullptr) device.fill(particles.torques, 0, particles.count * sizeof(Quanta3));

  PairLaunch pairs;
  bool is_sound = true;
  if (cutoff_ > 0) {
    pairs.list = list_.value().view();
    pairs.tilted = evaluation.box.is_tilted();
    pairs.weighted = std::find(rules_.begin(), rules_.end(), Bonded::marked) != rules_.end();
    pairs.lanes_log2 = lanes_log2_for(particles.count);
    is_sound = launch_leader(device, evaluation, pairs);
  } else {
    device.fill(particles.forces, 0, particles.count * sizeof(Quanta3));
  }
  // Even after trouble, so that the blow-up reported is the same whenever the host hears of it.
  for (std::size_t k = cutoff_ > 0 ? 1 : 0; k < active_.size(); ++k)
    launch(device, evaluation, active_[k], pairs);
  if (evaluation.measure) close_sums(device, sums_, sum_count());
  return is_sound;
}

void ForceField::pause() {
  if (list_) list_->pause();
}

}  // namespace perdure
