#include <algorithm>

#include "physics/forces/acted_on.hpp"
#include "physics/forces/force.hpp"
#include "physics/forces/probe.hpp"

namespace perdure::engine {
namespace {

class ExternalForce final : public Force {
 public:
  explicit ExternalForce(const ForceInputs& inputs)
      : Force(inputs),
        entries_(type(), spec().settings, inputs.system),
        probe_(inputs.system, inputs.model.units) {
    std::vector<std::string> keys = common_force_keys();
    keys.insert(keys.end(), {"params", "group", "particles"});
    if (const auto particles = own_list(type(), spec().settings)) {
      bind_listed(inputs, *particles, "id", keys);
    } else {
      // Only the group's types need parameters.
      std::vector<std::string> names;
      const std::vector<std::string> all = inputs.system.type_names();
      for (const std::uint32_t type : entries_.types) names.push_back(all[type]);
      bind_by_type(inputs, names, keys);
    }
    const std::string label = "parameters of " + spec().name;
    inputs.registry.constant<std::uint32_t>(label, field_.entry_of_type, entries_.entry_of_type);
    inputs.registry.constant<std::uint32_t>(label, field_.entry_of_particle, entries_.entry_of_particle);
    field_.group = entries_.group;
  }

  // The weakest force at some points spread over the box: near a wall or far from a trap it is no guide.
  // One that is zero somewhere cannot say: the points that feel it may all lie deep in a wall.
  double typical_force(const Box& box, double /*spacing*/) override {
    probe_.set_box(box);
    probe_.step.dt = static_cast<Real>(context().dt);
    return largest_over_stage([&](std::size_t index) {
      double weakest = 0;
      probe_.set_types(entries_.types[index], 0);
      for (std::uint32_t point = 0; point < 16; ++point) {
        const Noise noise(0, 0, point);
        probe_.place({noise.uniform_double(0), noise.uniform_double(1), noise.uniform_double(2)});
        probe_.step.time = point * point * point * context().dt;
        const double size =
            norm(type().external.evaluate(kernel(index), probe_.first(), probe_.step).force.as<double>());
        if (size == 0) return 0.;
        if (math::is_finite(size)) weakest = weakest == 0 ? size : std::min(weakest, size);
      }
      return weakest;
    });
  }

  void launch(Device& device, const ForceJob& job, PairLaunch /*pairs*/,
              const FusedStep& /*fused*/) override {
    type().external.launch(device, job, field_);
  }
  void add_shares(Device& device, const ForceJob& job, PairLaunch /*pairs*/) override {
    type().external.launch(device, job, field_);
  }

 private:
  FieldEntries entries_;
  Probe probe_;
  FieldTargets field_;
};

}  // namespace

std::unique_ptr<Force> make_external_force(const ForceInputs& inputs) {
  return std::make_unique<ExternalForce>(inputs);
}

}  // namespace perdure::engine
