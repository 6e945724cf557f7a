#include "physics/forces/eam/force.hpp"

#include <algorithm>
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
        element_indices_(potential.element_of_type),
        elements_(potential.elements()),
        radial_(potential.density.front().grid()) {
    check_cutoff_fits(inputs, spec().settings, cutoff_);
    std::vector<Element> elements;
    for (const UniformSamples& samples : potential.embedding) {
      // In fixed point a table's range is about 2^36, and one contribution may be 2^12 times that.
      elements.push_back({static_cast<std::uint32_t>(embedding_.size()), samples.grid(),
                          std::ldexp(Real{1}, 36 - std::ilogb(samples.end()))});
      samples.append_cubics(embedding_, electronvolt_);
    }
    for (const std::size_t element : potential.element_of_type) element_of_type_.push_back(elements[element]);
    for (const UniformSamples& samples : potential.density) samples.append_cubics(radial_cubics_, 1);
    for (const UniformSamples& samples : potential.r_times_phi)
      samples.append_cubics(radial_cubics_, electronvolt_);
    plan(inputs.registry, inputs.system.size());
  }

  double cutoff(int stage) const override { return is_active(stage) ? cutoff_ : 0; }

  void enter(Device& device, int stage, const Context& /*context*/) override {
    // Removing overlaps passes through densities that no table holds. The next stage checks what it leaves.
    on_device_.extrapolates =
        extrapolates_ || (stages_[stage].force_limit && stage + 1 < std::ssize(stages_));
    const auto cutoff = static_cast<Real>(cutoff_);
    auto* entry = reinterpret_cast<Entry<PairTables>*>(table().row(0));
    for (std::size_t first = 0; first < types(); ++first) {
      for (std::size_t second = 0; second < types(); ++second)
        *entry++ = {{cutoff * cutoff, cutoff}, tables_of(first, second)};
    }
    table().upload(device, 0, 0);
  }

  void launch(Device& device, const ForceJob& job, PairLaunch pairs, const FusedStep& /*fused*/) override {
    pairs.types = static_cast<std::uint32_t>(types());
    pairs.has_one_entry =
        std::ranges::count(element_indices_, element_indices_.front()) == std::ssize(element_indices_);
    launch_loops(device, job, pairs, on_device_);
  }

 private:
  std::size_t types() const { return element_of_type_.size(); }

  PairTables tables_of(std::size_t first, std::size_t second) const {
    const std::size_t a = element_indices_[first], b = element_indices_[second];
    const auto start_of = [this](std::size_t table) {
      return static_cast<std::uint32_t>(table * radial_.intervals);
    };
    return {.cubics = radial_cubics_on_device_,
            .embedding_slopes = on_device_.slopes,
            .radial = radial_,
            .density_at_first = start_of(b * elements_ + a),
            .density_at_second = start_of(a * elements_ + b),
            .r_times_phi = start_of(elements_ * elements_ + pair_index(a, b)),
            .first_scale = element_of_type_[first].density_scale,
            .second_scale = element_of_type_[second].density_scale};
  }

  void plan(StateRegistry& registry, std::size_t particles) {
    const std::string name = "tables of " + spec().name;
    registry.constant<Element>(name, on_device_.element_of_type, element_of_type_);
    registry.constant<Cubic<float>>(name, on_device_.cubics, embedding_);
    registry.constant<Cubic<float>>(name, radial_cubics_on_device_, radial_cubics_);
    table().plan(registry, "parameters of " + spec().name, types() * types() * sizeof(Entry<PairTables>),
                 false);
    registry.array("embedding of " + spec().name, on_device_.slopes, particles, Lifetime::scratch);
  }

  const std::vector<StageSpec>& stages_;
  bool extrapolates_;
  double cutoff_, electronvolt_;
  std::vector<std::size_t> element_indices_;  // by type
  std::size_t elements_;
  UniformGrid radial_;
  std::vector<Element> element_of_type_;
  std::vector<Cubic<float>> embedding_;
  std::vector<Cubic<float>> radial_cubics_;  // the densities, then r times phi
  Embedding on_device_;
  const Cubic<float>* radial_cubics_on_device_ = nullptr;
};

}  // namespace

std::unique_ptr<Force> make_force(const ForceInputs& inputs, const Potential& potential) {
  return std::make_unique<EmbeddedAtoms>(inputs, potential);
}

}  // namespace perdure::engine::eam
