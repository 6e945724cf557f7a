#pragma once

#include <vector>

#include "physics/system/system_view.hpp"
#include "runtime/settings/setting.hpp"

namespace perdure::engine {

// The winding of each arm of these terms, by which a step tells that one has passed half the box. Empty if
// all are zero. A new system is refused if an arm's image is in doubt, or the box is too large to resolve the
// arms.
std::vector<std::uint32_t> windings_of(const Terms& terms, std::size_t members, const SystemView& system,
                                       const Setting& blamed);

}  // namespace perdure::engine
