#include "physics/forces/term_arms.hpp"

#include <algorithm>

#include "physics/particles/particle_arrays.hpp"
#include "runtime/failure.hpp"

namespace perdure {
namespace {

// Many files leave the image counts at zero, so that a bond through a face seems almost a box long. Only
// where both readings give a like length can either be meant.
void refuse_if_in_doubt(const SystemView& system, std::uint32_t a, std::uint32_t b, double nearest,
                        const Setting& blamed) {
  const auto unwrapped = [&](std::uint32_t i) {
    return FixedPoint::position(system.box, system.fractions[i], system.images[i]);
  };
  const double given = norm(unwrapped(a) - unwrapped(b));
  if (given >= 1.75 * nearest) return;
  blamed.refuse(
      fmt::format("particles {} and {} are {:g} apart by their image counts, which is over half the box, and "
                  "{:g} apart through its faces. Mend the image counts if the second is meant, and otherwise "
                  "use a larger box",
                  system.ids[a], system.ids[b], given, nearest));
}

}  // namespace

std::vector<std::uint32_t> windings_of(const Terms& terms, std::size_t members, const SystemView& system,
                                       const Setting& blamed) {
  const bool is_new = system.snapshot.stage < 0;
  Geometry geometry{system.box};
  geometry.update();
  std::vector<std::uint32_t> windings;
  windings.reserve(terms.types.size() * (members - 1));
  double longest = 0;
  for (std::size_t place = 0; place < terms.members.size(); ++place) {
    if (place % members == 0) continue;
    const std::uint32_t a = terms.members[place], b = terms.members[place - 1];
    const double length = norm(geometry.to_length.separation(system.fractions[a], system.fractions[b]));
    longest = std::max(longest, length);
    windings.push_back(winding(site_of(system.fractions[a], 0), system.images[a],
                               site_of(system.fractions[b], 0), system.images[b]));
    if (is_new && windings.back() != 0) refuse_if_in_doubt(system, a, b, length, blamed);
  }
  // A position has 21 bits below those of a Site, and a length needs a float's 24.
  if (is_new && longest > 0 && Geometry::resolution(system.box) > longest / 8) {
    blamed.refuse(fmt::format("the box is too large to resolve bonds of length {:g}; it may be {:.1e} long",
                              longest, longest * 0x1p28));
  }
  if (std::ranges::count(windings, 0U) == std::ssize(windings)) return {};
  return windings;
}

}  // namespace perdure
