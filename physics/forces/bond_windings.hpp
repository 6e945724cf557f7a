#pragma once

#include <vector>

#include "physics/system/system_view.hpp"
#include "runtime/settings/setting.hpp"

namespace perdure::engine {

// The `winding` of each bond vector of these terms, by which a step can tell that one has grown past half the
// box. Empty if all are zero. Refuses a new system if it is unclear which image a bond joins, or if the box
// is too large to resolve the bonds. A force's own terms may tie particles that have drifted apart, so they
// keep their winding only within a molecule.
std::vector<std::uint32_t> windings_of(const Terms& terms, std::size_t members, bool are_own,
                                       const SystemView& system, const Setting& blamed);

}  // namespace perdure::engine
