#include "physics/forces/pair_force.hpp"

#include <algorithm>
#include <utility>

#include "physics/domains/domain.hpp"
#include "physics/forces/tabulated/formula_kernels.hpp"
#include "physics/loops/pair_terms.hpp"
#include "physics/loops/system_loops.hpp"
#include "runtime/os/failure.hpp"
#include "runtime/os/stopwatch.hpp"

namespace perdure::engine {

PairKernelForce::PairKernelForce(const ForceInputs& inputs)
    : Force(inputs),
      stages_(inputs.model.stages),
      names_(inputs.system.type_names()),
      populations_(names_.size()),
      particles_(static_cast<double>(inputs.system.size())),
      probe_(inputs.system, inputs.model.units) {
  // A kernel that serves all types brings its own cutoff, and takes none of a pair force's keys.
  type().pair.serves_all_types ? bind_once(inputs) : read_pair_keys(inputs);
}

void PairKernelForce::read_pair_keys(const ForceInputs& inputs) {
  const Setting& settings = spec().settings;
  std::vector<std::string> keys = common_force_keys();
  keys.insert(keys.end(), {"params", "cutoff", "shift", "tail_correction", "mixing", "bonded_weights",
                           "switch", "switch_from"});
  allow_only(settings, keys);
  mixing_ = mixing_of(settings);
  if (settings.find("mixing") && mixing_ == Mixing::none) inputs.defaults.add(settings.at("mixing"));
  weights_ = bonded_weights_of(settings, has_bonds(inputs.system), inputs.defaults);
  switch_ = switch_of(settings, type(), inputs.defaults);
  for (const std::uint32_t type : inputs.system.types) ++populations_[type];
  bind_variants(inputs, [&](const Sources& sources, Variant& variant) { bind(inputs, sources, variant); });
  if (type().pair.ewald != nullptr) {
    mesh_.emplace(EwaldMesh::Inputs{spec(), inputs.model, inputs.system, inputs.registry, inputs.defaults,
                                    settings.at("cutoff").real(), weights_});
  }
  tail_ = tail_weights_of(settings, inputs.defaults);
  if (tail_ != TailWeights::none) check_tail(inputs);
}

double PairKernelForce::cutoff(int stage) const {
  return is_active(stage) ? variant(stage).longest_cutoff : 0;
}

double PairKernelForce::cutoff_between(int stage, std::uint32_t a, std::uint32_t b) const {
  if (!is_active(stage)) return 0;
  const Variant& own = variant(stage);
  return std::max(own.bindings[own.binding_of[a * names_.size() + b]].cutoff,
                  own.bindings[own.binding_of[b * names_.size() + a]].cutoff);
}

double PairKernelForce::shortest_cutoff(int stage) const { return variant(stage).shortest_cutoff; }

std::array<Real, 3> PairKernelForce::bonded_weights() const { return weights_; }

double PairKernelForce::typical_force(const Box& box, double spacing) {
  probe_.set_box(box);
  probe_.step.dt = static_cast<Real>(context().dt);
  return largest_over_stage([&](std::size_t index) {
    return typical_force_of([&](double r) { return radial(index, r); }, cut(index).cutoff, spacing);
  });
}

void PairKernelForce::for_each_tail(const std::function<void(std::size_t type, Tail part)>& visit) {
  for (std::size_t index = 0; tail_ != TailWeights::none && index < entry_count(); ++index) {
    const double pairs =
        pairs_in_tail(tail_, populations_, index / names_.size(), index % names_.size(), particles_);
    const Tail one =
        tail_of(uncharged(index), cut(index).cutoff, context().dimensions, switching(), switch_.from);
    visit(index / names_.size(), {pairs * one.energy, pairs * one.virial});
  }
}

Tail PairKernelForce::tail() {
  Tail total;
  for_each_tail([&](std::size_t, Tail part) { total.energy += part.energy, total.virial += part.virial; });
  return total;
}

void PairKernelForce::add_tails_by_type(std::span<Tail> tails) {
  for_each_tail([&](std::size_t type, Tail part) {
    const double count = std::max(populations_[type], 1.);
    tails[type].energy += part.energy / count, tails[type].virial += part.virial / count;
  });
}

void PairKernelForce::enter(Device& device, int stage, const Context& context) {
  Force::enter(device, stage, context);
  if (mesh_) mesh_->enter(stage);
  loop_choice_ = {};
  has_one_entry_ = has_one_entry();
  is_piecewise_ = false;
  for (std::size_t index = 0; type().pair.is_piecewise != nullptr && index < entry_count(); ++index)
    is_piecewise_ |= type().pair.is_piecewise(kernel(index));
}

bool PairKernelForce::takes_tiles(int stage) const {
  return type().pair.takes_tiles && !stages_[stage].force_limit &&
         (!mesh_ || variant(stage).shift != Shift::force);
}

void PairKernelForce::plan_tiles(StateRegistry& registry, std::size_t particles) {
  if (type().pair.takes_tiles) registry.array("sums", tile_totals_, 2 * particles, Lifetime::zeroed);
  if (mesh_) mesh_->plan_kept_forces(registry, particles);
}

void PairKernelForce::plan_slots(StateRegistry& /*registry*/, SlotRoom /*room*/, Domain* domain) {
  domain_ = domain;
  if (mesh_ && domain != nullptr) mesh_->share_among(*domain);
}

void PairKernelForce::request_ghosts(Device& device, const ParticleArrays& particles,
                                     const Requests& requests) {
  if (mesh_) mesh_->request_partners(device, particles, requests);
}

double PairKernelForce::negligible_force() const { return mesh_ ? mesh_->negligible_force() : 0; }

std::string PairKernelForce::early_work(int stage) const {
  return mesh_ ? fmt::format("mesh of {} ({})", spec().name, mesh_->describe(stage)) : "";
}

void PairKernelForce::launch_early(Device& device, const ForceJob& job, PairLaunch pairs) {
  if (mesh_) mesh_->compute_potential(device, job, pairs.list.has_tiles);
  pairs.tiles.is_first_pass = true;
  if (pairs.list.has_tiles && variant().longest_cutoff > 0) launch_pairs(device, job, pairs, {});
}

void PairKernelForce::launch(Device& device, const ForceJob& job, PairLaunch pairs, const FusedStep& fused) {
  if (domain_ != nullptr) {
    Halo& halo = domain_->halo();
    if (halo.is_under_way() && device.is_gpu() && !pairs.list.has_images && type().pair.launch != nullptr) {
      pairs.borders = halo.borders();
      launch_pairs(device, job, pairs, fused);
      pairs.takes_border = 1;
    }
    halo.finish_sharing();
  }
  ForceJob own = job;
  if (mesh_ && mesh_->correct_weighted_pairs(device, job)) own.sets_forces = false;
  if (mesh_) pairs.tiles.later_forces = mesh_->kept_forces();
  launch_pairs(device, own, pairs, fused);
  if (mesh_ && !pairs.list.has_tiles) mesh_->add_forces(device, job);
}

void PairKernelForce::add_shares(Device& device, const ForceJob& job, PairLaunch pairs) {
  launch_pairs(device, job, pairs, {});
}

PairSwitch PairKernelForce::switching() const {
  return PairSwitch::between(switch_.form, switch_.from, variant().longest_cutoff);
}

// A kernel that serves all types has one binding, from which it selects each entry.
bool PairKernelForce::has_one_entry() const {
  if (variant().bindings.size() > 1) return false;
  if (!type().pair.serves_all_types || entry_count() == 1) return true;
  return !is_ramped() && std::equal(entry(1), entry(entry_count()), entry(0));
}

PairLaunch PairKernelForce::completed(PairLaunch pairs) const {
  pairs.has_one_entry = has_one_entry_;
  pairs.types = static_cast<std::uint32_t>(names_.size());
  pairs.piecewise = is_piecewise_;
  pairs.shift = variant().shift;
  pairs.switching = switching();
  pairs.tiles.totals = tile_totals_;
  std::copy(weights_.begin(), weights_.end(), pairs.weights + 1);
  return pairs;
}

void PairKernelForce::launch_pairs(Device& device, const ForceJob& job, PairLaunch pairs,
                                   const FusedStep& fused) {
  // A default cutoff can be 0 for all pairs, as when every sigma is. There is then no force, and maybe no
  // list. A kernel that only gathers exerts none either.
  if (variant().longest_cutoff == 0 || type().pair.launch == nullptr) {
    if (job.sets_forces) clear_vectors(device, job.particles.forces, job.particles.count, job);
    return;
  }
  pairs = completed(pairs);
  if (device.is_gpu() || job.energy != nullptr || job.shares != nullptr || !ForceJob(job).begin())
    return type().pair.launch(device, job, pairs, fused);
  pairs.takes_whole_rows = loop_choice_.takes_whole_rows();
  const Stopwatch stopwatch;
  type().pair.launch(device, job, pairs, fused);
  loop_choice_.record(stopwatch.seconds());
}

// Noise that balances a friction needs the square root of the friction's weight, which only the kernel can
// give.
void PairKernelForce::check_noise(const ForceInputs& inputs) {
  if (type().is_built_in() || inputs.model.allows_unused_keys) return;
  const auto is_partial = [](Real weight) { return weight > 0 && weight < 1; };
  if (type().pair.distance_only || std::ranges::none_of(weights_, is_partial)) return;
  for (int stage = 0; stage < static_cast<int>(inputs.model.stages.size()); ++stage) {
    if (!is_active(stage)) continue;
    select(stage, {inputs.model.units, inputs.model.stages[stage].dt, inputs.system.box.dimensions});
    write_entries(0.5);
    for (std::size_t index = 0; index < entry_count(); ++index) {
      probe_.set_types(index / names_.size(), index % names_.size());
      const auto force = [&](std::uint64_t noise_key, Real weight) {
        Pair pair = probe_.pair({cut(index).cutoff / 2, 0, 0});
        pair.noise_key = noise_key;
        pair.weight = weight;
        return evaluate(index, pair).force_on_first;
      };
      if (!is_finite(force(0, 1)) || force(0, 1) == force(1, 1) || force(0, 1) != force(0, 0.5)) continue;
      spec()
          .settings.at("bonded_weights")
          .refuse(
              "this kernel draws noise, which a weight between 0 and 1 would scale to another temperature. "
              "Use 0 or 1, or have the kernel divide its noise by the square root of pair.weight");
    }
  }
}

void PairKernelForce::check_tail(const ForceInputs& inputs) {
  const Setting blamed = spec().settings.at("tail_correction");
  if (!type().pair.distance_only && !mesh_)
    blamed.refuse("only a force that depends on distance alone has a tail correction");
  const Box& box = inputs.system.box;
  for (int axis = 0; axis < box.dimensions; ++axis) {
    if (box.periodic[axis] == 0)
      blamed.refuse("a tail correction needs a box that is periodic on every axis");
  }
  for (int stage = 0; stage < static_cast<int>(inputs.model.stages.size()); ++stage) {
    if (!is_active(stage)) continue;
    select(stage, {inputs.model.units, inputs.model.stages[stage].dt, box.dimensions});
    if (variant().shift != Shift::none)
      blamed.refuse("a shifted potential has no tail to correct for; drop one of the two keys");
    for (std::size_t index = 0; index < entry_count(); ++index) {
      if (!has_finite_tail(uncharged(index), cut(index).cutoff, box.dimensions))
        blamed.refuse(
            fmt::format("the energy of {} is not known, or does not fall fast enough, beyond the cutoff",
                        subject(index)));
    }
  }
}

// The mesh has the tail of the charges. A formula's table ends at the cutoff, so the formula itself serves.
RadialPotential PairKernelForce::uncharged(std::size_t index) {
  if (type().is_built_in() && type().name == formula::PairKernel::name) {
    return [this, index](double r) {
      const EnergyAndForce term = static_cast<const formula::PairKernel*>(kernel(index))->exact(r);
      return AngleTerm{static_cast<Real>(term.energy), static_cast<Real>(term.force)};
    };
  }
  return [this, index](double r) {
    const Real charge = std::exchange(probe_.charges[0], 0);
    const AngleTerm term = radial(index, r);
    probe_.charges[0] = charge;
    return term;
  };
}

// The energy and the repulsion at a distance.
AngleTerm PairKernelForce::radial(std::size_t index, double r) {
  probe_.set_types(index / names_.size(), index % names_.size());
  const PairForce result = evaluate(index, probe_.pair({static_cast<Real>(r), 0, 0}));
  return {result.energy + cut(index).energy_shift,
          type().pair.central ? result.force_on_first.x : norm(result.force_on_first)};
}

void PairKernelForce::finish_entry(std::byte* entry) const {
  if (mesh_) *type().pair.ewald(entry + sizeof(Cutoff)) = mesh_->real_space();
  Cutoff& cut = *reinterpret_cast<Cutoff*>(entry);
  if (!type().pair.distance_only || variant().shift == Shift::none || cut.cutoff == 0) return;
  // Along a unit vector, the force is force_over_r itself.
  const Pair at_cutoff{probe_.first(), probe_.first(), {1, 0, 0}, cut.cutoff2, probe_.step, 0};
  const PairForce there = type().pair.evaluate(entry, at_cutoff, Shift::none);
  cut = cut_with(cut, {there.energy, there.force_on_first.x}, variant().shift);
}

std::unique_ptr<Force> make_pair_force(const ForceInputs& inputs) {
  if (inputs.type.pair.gathers) return make_gather_force(inputs);
  auto force = std::make_unique<PairKernelForce>(inputs);
  force->check_noise(inputs);
  return force;
}

}  // namespace perdure::engine
