#include "io/input/ignored_terms.hpp"

namespace perdure::engine {

void drop_ignored_terms(FileContents& contents, const Config& /*config*/, const SystemSpec& spec) {
  Configuration& system = contents.system;
  if (spec.ignores("constraints")) system.topology[term_kind::constraints] = {};
  if (!system.force_field.empty()) return;  // its own forces may act on them
  for (const std::size_t kind : {term_kind::impropers, term_kind::special_pairs, term_kind::crossterms}) {
    if (spec.ignores(term_names[kind])) system.topology[kind] = {};
  }
}

}  // namespace perdure::engine
