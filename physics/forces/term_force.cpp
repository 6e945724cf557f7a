#include <algorithm>
#include <array>

#include "physics/forces/kernel_force.hpp"
#include "physics/forces/term_arms.hpp"
#include "physics/particles/group.hpp"
#include "physics/system/memberships.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine {
namespace {

// Bonds, angles or dihedrals.
class TermForce final : public KernelForce {
 public:
  explicit TermForce(const ForceInputs& inputs) : KernelForce(inputs) {
    const auto family = static_cast<std::size_t>(type().family) - static_cast<std::size_t>(Family::bond);
    terms_ = inputs.system.topology()[family];
    if (terms_.types.empty())
      spec().settings.at("kind").refuse(fmt::format("the system has no {}", term_names[family]));
    std::vector<std::string> keys = common_force_keys();
    keys.emplace_back("types");
    if (const auto chosen = spec().settings.find("types")) keep_only(*chosen, family + 2);
    bind_by_type(inputs, terms_.type_names, keys);

    memberships_ = Memberships(inputs.system.size(), terms_);
    inputs.arena.constant<std::uint32_t>(term_names[family], list_.starts, memberships_.starts);
    inputs.arena.constant<std::uint32_t>(term_names[family], list_.memberships, memberships_.places);
    inputs.arena.constant<std::uint32_t>(term_names[family], list_.types, terms_.types);
    inputs.arena.constant<std::uint32_t>(term_names[family], list_.members, terms_.members);
    windings_ = windings_of(terms_, family + 2, inputs.system, spec().settings.at("kind"));
    if (!windings_.empty())
      inputs.arena.constant<std::uint32_t>(term_names[family], list_.windings, windings_);
  }

  // The median over some lengths or angles: single ones may be at rest or at a pole.
  double typical_force(const Box& /*box*/, double spacing) override {
    const bool is_bond = type().family == Family::bond;
    return largest_over_stage([&](std::size_t index) {
      std::array<double, 16> sizes{};
      std::size_t count = 0;
      double length = 1.5 * spacing;
      for (std::size_t k = 0; k < sizes.size(); ++k, length *= 0.8) {
        const double angle = math::pi * (static_cast<double>(k) + 0.5) / sizes.size();
        const double size = math::abs(
            type().term.evaluate(kernel(index), static_cast<Real>(is_bond ? length : angle)).torque);
        if (math::is_finite(size) && size > 0) sizes[count++] = is_bond ? size : size / spacing;
      }
      std::sort(sizes.begin(), sizes.begin() + static_cast<std::ptrdiff_t>(count));
      // Terms stay near their minimum, where the force is far less than at a length or angle picked blind.
      return sizes[count / 2] / 16;
    });
  }

  void launch(Device& device, ForceJob job, PairLaunch /*pairs*/) override {
    job.entries = device_entries();
    type().term.launch(device, job, list_);
  }

 private:
  // So that different types of term can have different forces.
  void keep_only(const Setting& chosen, std::size_t members) {
    Terms kept;
    std::vector<std::uint32_t> new_type(terms_.type_names.size(), ~0U);
    for (const Setting& name : chosen.list()) {
      const std::size_t type = type_named(name, terms_.type_names);
      if (new_type[type] != ~0U) continue;
      new_type[type] = static_cast<std::uint32_t>(kept.type_names.size());
      kept.type_names.push_back(terms_.type_names[type]);
    }
    if (kept.type_names.empty()) chosen.refuse("must name at least one type");
    for (std::size_t term = 0; term < terms_.types.size(); ++term) {
      if (new_type[terms_.types[term]] == ~0U) continue;
      kept.types.push_back(new_type[terms_.types[term]]);
      const std::uint32_t* first = &terms_.members[term * members];
      kept.members.insert(kept.members.end(), first, first + members);
    }
    terms_ = std::move(kept);
  }

  Terms terms_;
  Memberships memberships_;
  std::vector<std::uint32_t> windings_;
  TermList list_;
};

}  // namespace

std::unique_ptr<Force> make_term_force(const ForceInputs& inputs) {
  return std::make_unique<TermForce>(inputs);
}

}  // namespace perdure::engine
