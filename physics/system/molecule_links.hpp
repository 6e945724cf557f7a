#pragma once

#include "physics/system/configuration.hpp"

namespace perdure::engine {

// The pairs of particles that make molecules, one after another: the bonds, and the constraints that join
// what is not joined yet. With `with_sites`, each virtual site hangs on its first parent too.
std::vector<std::uint32_t> molecule_links(const Topology& topology, std::size_t particles, bool with_sites);

}  // namespace perdure::engine
