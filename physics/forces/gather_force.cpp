#include "physics/domains/domain.hpp"
#include "physics/forces/pair_force.hpp"
#include "physics/loops/gather_job.hpp"

namespace perdure::engine {
namespace {

// A pair force whose kernel reads values that a pass before it has gathered.
class GatherForce final : public PairKernelForce {
 public:
  explicit GatherForce(const ForceInputs& inputs)
      : PairKernelForce(inputs), model_(inputs.model), loops_(type().loops_as<GatherLoops>()) {
    for (int stage = 0; stage < std::ssize(model_.stages); ++stage) {
      if (is_active(stage) && !(cutoff(stage) > 0)) spec().settings.refuse("needs a cutoff above 0");
    }
    check_noise(inputs);
  }

  void plan_slots(StateRegistry& registry, SlotRoom room, Domain* domain) override {
    PairKernelForce::plan_slots(registry, room, domain);
    registry.array("values of " + spec().name, values_, room.visible * loops_.value_bytes, Lifetime::scratch);
    if (domain != nullptr) domain->reserve_rows(loops_.value_bytes);
  }

  PairForce evaluate(std::size_t index, const Pair& pair) const override {
    const std::size_t types = type_count(), a = index / types, b = index % types;
    return loops_.evaluate_alone(
        {entry(index), entry(b * types + a), entry(a * types + a), entry(b * types + b)}, pair);
  }

  void enter(Device& device, int stage, const Context& context) override {
    PairKernelForce::enter(device, stage, context);
    // Removing overlaps passes through sums that no table holds. The next stage checks what it leaves.
    tolerates_range_ = model_.stages[stage].force_limit && stage + 1 < std::ssize(model_.stages);
  }

  void launch(Device& device, const ForceJob& job, PairLaunch pairs, const FusedStep& fused) override {
    // So `test-kernels`, whose split run measures every step, compares the quick loop with the plain one.
    const bool is_compared = model_.is_trial && job.sums_shear;
    loops_.launch(device, job, {completed(pairs), tolerates_range_, is_compared});
    // Other forces may read the value by its name.
    if (domain() != nullptr && !type().shared_state.empty()) domain()->update_ghosts();
    send_values();  // for which the pair pass waits
    pairs.follows_own_pass = true;
    PairKernelForce::launch(device, job, pairs, fused);
  }

  void add_shares(Device& device, const ForceJob& job, PairLaunch pairs) override {
    loops_.launch(device, job, {.pairs = completed(pairs), .takes_rows = true});
    if (type().pair.launch == nullptr) return;
    send_values();
    if (domain() != nullptr) domain()->halo().finish_sharing();
    if (job.share_use == ShareUse::heat) return loops_.add_heat_shares(device, job, completed(pairs));
    PairKernelForce::add_shares(device, job, pairs);
  }

 private:
  void send_values() {
    value_rows_ = DeviceRows::dense(values_, loops_.value_bytes);
    if (domain() != nullptr) domain()->halo().begin_sharing({&value_rows_, 1});
  }

  void finish_entry(std::byte* entry) const override {
    const std::size_t index = index_of(entry);
    std::byte* kernel = entry + sizeof(Cutoff);
    loops_.point_to_values(kernel, values_);
    if (loops_.select_types != nullptr)
      loops_.select_types(kernel, static_cast<int>(index / type_count()),
                          static_cast<int>(index % type_count()));
  }

  const Model& model_;
  const GatherLoops& loops_;
  std::byte* values_ = nullptr;
  DeviceRows value_rows_{};
  bool tolerates_range_ = false;
};

}  // namespace

std::unique_ptr<Force> make_gather_force(const ForceInputs& inputs) {
  return std::make_unique<GatherForce>(inputs);
}

}  // namespace perdure::engine
