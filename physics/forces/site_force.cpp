#include "physics/forces/site_force.hpp"

#include <algorithm>

#include "physics/domains/domain.hpp"
#include "physics/forces/force.hpp"
#include "physics/forces/pair_parameters.hpp"
#include "physics/kernels/shared_keys.hpp"
#include "physics/loops/site_halo.hpp"
#include "physics/loops/site_loops.hpp"
#include "physics/neighbors/crowding.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine {
namespace {

class SiteForce final : public Force {
 public:
  explicit SiteForce(const ForceInputs& inputs)
      : Force(inputs), loops_(type().loops_as<SiteLoops>()), tuning_(inputs.model.tuning) {
    // The list would not follow a value that a stage or a type gives that parameter.
    if (loops_.default_cutoff == nullptr && declares(type(), "cutoff")) {
      refuse_input(
          "the kernel \"{}\" has a parameter `cutoff`, so it must return that, as in `double "
          "default_cutoff() const {{ return cutoff; }}`",
          type().name);
    }
    std::vector<std::string> keys = common_force_keys();
    keys.emplace_back("params");
    if (loops_.default_cutoff == nullptr) keys.emplace_back("cutoff");
    if (loops_.serves_all_types) {
      check_keys_of_all_types(inputs, keys);
      bind_variants(inputs, [&](const Sources& sources, Variant& variant) {
        bind_all_types(inputs, sources, 1, variant);
      });
    } else {
      bind_by_type(inputs, inputs.system.type_names(), keys);
    }
    for (int stage = 0; stage < std::ssize(inputs.model.stages); ++stage)
      cutoffs_.push_back(is_active(stage) ? survey(inputs, stage) : 0);
  }

  double cutoff(int stage) const override { return cutoffs_[stage]; }

  void plan_slots(StateRegistry& /*registry*/, SlotRoom room, Domain* domain) override {
    room_ = room;
    domain_ = domain;
  }

  void plan_rows(StateRegistry& registry, const SystemView& system, const NeighborView& list,
                 double compression, int neighbors_needed) override {
    const double longest = std::ranges::max(cutoffs_);
    if (longest == 0) return;
    // A small system can afford room to condense.
    const double room = std::max(1.5 * compression * crowding(system.box, system.fractions, longest) + 16,
                                 system.size() <= 30'000 ? 128. : 32.);
    SiteArrays& arrays = job_.arrays;
    arrays.capacity = std::max(tuning_.max_neighbors.value_or(static_cast<int>(room)), neighbors_needed);
    arrays.sorted_capacity = list.capacity + 1;

    constexpr std::size_t group = SiteRow<Real>::group;
    const auto plan = [&, label = "sites of " + spec().name](auto*& array, std::size_t slots,
                                                             std::size_t length) {
      registry.array(label, array, (slots + group - 1) / group * group * length, Lifetime::scratch);
    };
    plan(arrays.sorted, room_.owned, arrays.sorted_capacity);
    plan(arrays.sorted_counts, room_.owned, 1);
    plan(arrays.neighbors, room_.visible, arrays.capacity);
    plan(arrays.tags, room_.owned, arrays.capacity);
    plan(arrays.gradients, room_.visible, arrays.capacity);
    plan(arrays.counts, room_.visible, 1);
    plan(arrays.energies, room_.owned, 1);
    plan(arrays.scratch, room_.owned, arrays.scratch_size);
    if (domain_ != nullptr) halo_.emplace(registry, *domain_);
  }

  void enter(Device& device, int stage, const Context& context) override {
    Force::enter(device, stage, context);
    job_.cutoff = static_cast<Real>(cutoffs_[stage]);
    job_.has_one_entry = variant().bindings.size() == 1;
  }

  void after_list(Device& device, const ParticleArrays& particles, const NeighborView& list,
                  Status* status) override {
    sort_neighbors(device, particles, list, job_, status);
  }

  void launch(Device& device, const ForceJob& job, PairLaunch /*pairs*/,
              const FusedStep& /*fused*/) override {
    evaluate_sites(device, job);
    add_site_forces(device, job, job_.arrays);
  }

  void add_shares(Device& device, const ForceJob& job, PairLaunch /*pairs*/) override {
    evaluate_sites(device, job);
    add_site_shares(device, job, job_.arrays, job.shares);
  }

 private:
  void evaluate_sites(Device& device, const ForceJob& job) const {
    find_neighbors(device, job, job_);
    loops_.launch(device, job, job_);
    if (halo_) halo_->share(device, job_.arrays, job.shares != nullptr);
  }

  // Notes the scratch memory that the stage needs, and returns its cutoff: the longest of any type, since
  // each of two neighbours must list the other.
  double survey(const ForceInputs& inputs, int stage) {
    select(stage, {inputs.model.units, inputs.model.stages[stage].dt, inputs.system.box.dimensions});
    if (loops_.scratch_size != nullptr) {
      const double size =
          largest_over_stage([&](std::size_t k) { return 1. * loops_.scratch_size(kernel(k)); });
      job_.arrays.scratch_size = std::max(job_.arrays.scratch_size, static_cast<std::uint32_t>(size));
    }
    const bool is_given = loops_.default_cutoff == nullptr;
    const Setting blamed = is_given ? spec().settings.at("cutoff") : spec().settings;
    const double cutoff =
        is_given ? blamed.real()
                 : largest_over_stage([&](std::size_t k) { return loops_.default_cutoff(kernel(k)); });
    if (!(cutoff >= 0x1p-60 && cutoff <= 0x1p60)) blamed.refuse("needs a cutoff above 0");
    return cutoff;
  }

  const SiteLoops& loops_;
  const Tuning& tuning_;
  std::vector<double> cutoffs_;  // by stage
  SiteJob job_;
  SlotRoom room_;
  Domain* domain_ = nullptr;
  std::optional<SiteHalo> halo_;
};

}  // namespace

std::unique_ptr<Force> make_site_force(const ForceInputs& inputs) {
  return std::make_unique<SiteForce>(inputs);
}

}  // namespace perdure::engine
