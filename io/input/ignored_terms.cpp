#include "io/input/ignored_terms.hpp"

#include <algorithm>

#include "physics/kernels/targets.hpp"

namespace perdure::engine {

void drop_ignored_terms(FileContents& contents, const Config& config, const SystemSpec& spec) {
  Configuration& system = contents.system;
  if (spec.ignores("constraints")) system.topology[term_kind::constraints] = {};
  if (!system.force_field.empty()) return;  // its own forces may act on them
  for (const std::size_t kind : {term_kind::impropers, term_kind::special_pairs, term_kind::crossterms}) {
    const auto acts = [&](const ForceSpec& force) {
      return target_of(force.settings, find_force(force.settings)).terms == kind;
    };
    if (spec.ignores(term_names[kind]) && std::ranges::none_of(config.model.forces, acts))
      system.topology[kind] = {};
  }
}

}  // namespace perdure::engine
