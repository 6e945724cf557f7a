#include "physics/forces/eam/force.hpp"

#include <cmath>

#include "physics/forces/eam/loops.hpp"
#include "physics/forces/pair_parameters.hpp"

namespace perdure::engine::eam {
namespace {

class EmbeddedAtoms final : public Force {
 public:
  EmbeddedAtoms(const ForceInputs& inputs, const Potential& potential)
      : Force(inputs),
        stages_(inputs.model.stages),
        extrapolates_(inputs.defaults.boolean_or(spec().settings, "extrapolate", false)),
        cutoff_(potential.cutoff),
        electronvolt_(inputs.model.units.electronvolt()),
        entries_(potential.element_of_type.size() * potential.element_of_type.size()) {
    check_cutoff_fits(inputs, spec().settings, cutoff_);
    std::vector<Element> elements;
    for (const UniformSamples& samples : potential.embedding) {
      // In fixed point a table's range is about 2^36, and one contribution may be 2^12 times that.
      elements.push_back({static_cast<std::uint32_t>(elements.size()),
                          static_cast<std::uint32_t>(embedding_.size()), samples.grid(),
                          std::ldexp(Real{1}, 36 - std::ilogb(samples.end()))});
      samples.append_cubics(embedding_, electronvolt_);
    }
    for (const std::size_t element : potential.element_of_type) element_of_type_.push_back(elements[element]);
    for (const UniformSamples& samples : potential.density) samples.append_cubics(density_, 1);
    for (const UniformSamples& samples : potential.r_times_phi)
      samples.append_cubics(r_times_phi_, electronvolt_);
    tables_.radial = potential.density.front().grid();
    tables_.elements = static_cast<std::uint32_t>(elements.size());
    plan(inputs.registry, inputs.system.size());
  }

  double cutoff(int stage) const override { return is_active(stage) ? cutoff_ : 0; }

  void enter(Device& device, int stage, const Context& /*context*/) override {
    // Removing overlaps passes through densities that no table holds. The next stage checks what it leaves.
    tables_.extrapolates = extrapolates_ || (stages_[stage].force_limit && stage + 1 < std::ssize(stages_));
    const auto cutoff = static_cast<Real>(cutoff_);
    for (Entry<Tables>& entry : entries_) entry = {{cutoff * cutoff, cutoff}, tables_};
    device.upload(entries_on_device_, entries_.data(), entries_.size() * sizeof(Entry<Tables>));
  }

  void launch(Device& device, ForceJob job, PairLaunch pairs) override {
    job.entries = entries_on_device_;
    pairs.types = static_cast<std::uint32_t>(element_of_type_.size());
    launch_loops(device, job, pairs);
  }

 private:
  void plan(StateRegistry& registry, std::size_t particles) {
    const std::string name = "tables of " + spec().name;
    registry.constant<Element>(name, tables_.element_of_type, element_of_type_);
    registry.constant<Cubic<float>>(name, tables_.embedding, embedding_);
    registry.constant<Cubic<float>>(name, tables_.density, density_);
    registry.constant<Cubic<float>>(name, tables_.r_times_phi, r_times_phi_);
    registry.array("parameters of " + spec().name, entries_on_device_, entries_.size(), Lifetime::scratch);
    registry.array("embedding of " + spec().name, tables_.embedding_slopes, particles, Lifetime::scratch);
  }

  const std::vector<StageSpec>& stages_;
  bool extrapolates_;
  double cutoff_, electronvolt_;
  std::vector<Element> element_of_type_;
  std::vector<Cubic<float>> embedding_, density_, r_times_phi_;
  Tables tables_;
  std::vector<Entry<Tables>> entries_;
  Entry<Tables>* entries_on_device_ = nullptr;
};

}  // namespace

std::unique_ptr<Force> make_force(const ForceInputs& inputs, const Potential& potential) {
  return std::make_unique<EmbeddedAtoms>(inputs, potential);
}

}  // namespace perdure::engine::eam
