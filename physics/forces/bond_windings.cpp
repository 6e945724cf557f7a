#include "physics/forces/bond_windings.hpp"

#include <algorithm>

#include "physics/loops/term_list.hpp"
#include "physics/system/nearest_image.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine {
namespace {

// A bond whose nearest image is not the one that the image counts give.
struct WoundBond {
  std::uint32_t a = 0, b = 0;
  double nearest = 0, given = 0;
};

// Many files leave the image counts at zero, and a periodic network has no others that would do, so that a
// bond through a face seems almost a box long. That reading is out of the question only if the nearest image
// is far shorter, or as long as the other bonds.
void refuse_if_in_doubt(const SystemView& system, const WoundBond& bond, double longest_unwound,
                        const Setting& blamed) {
  const double shorter_by = bond.nearest < 1.5 * longest_unwound ? 1.75 : 5;
  if (bond.given >= shorter_by * bond.nearest) return;
  blamed.refuse(fmt::format(
      "particles {} and {} are {:g} apart by their image counts, which is over half the box, and {:g} apart "
      "through its faces. Mend the image counts if the second is meant, and otherwise use a larger box",
      system.ids[bond.a], system.ids[bond.b], bond.given, bond.nearest));
}

// In a data file, molecule 0 is none.
bool share_a_molecule(const SystemView& system, std::uint32_t a, std::uint32_t b) {
  return !system.molecules.empty() && system.molecules[a] != 0 && system.molecules[a] == system.molecules[b];
}

}  // namespace

std::vector<std::uint32_t> windings_of(const Terms& terms, std::size_t members, bool are_own,
                                       const SystemView& system, const Setting& blamed) {
  const bool is_new = system.snapshot.stage < 0;
  Geometry geometry{system.box};
  geometry.update();
  std::vector<std::uint32_t> windings;
  windings.reserve(terms.types.size() * (members - 1));
  double longest = 0, longest_unwound = 0;
  WoundBond most_doubtful{.given = 1};
  const auto unwrapped = [&](std::uint32_t i) {
    return FixedPoint::position(system.box, system.fractions[i], system.images[i]);
  };
  for (std::size_t place = 0; place < terms.members.size(); ++place) {
    if (place % members == 0) continue;
    const std::uint32_t a = terms.members[place], b = terms.members[place - 1];
    const Vec3 apart = geometry.to_length.separation(system.fractions[a], system.fractions[b]);
    const double length = norm(apart);
    if (is_new && has_nearer_image(system.box, apart.as<double>())) {
      blamed.refuse(
          fmt::format("particles {} and {} are over {:g} apart, which is half the width of this tilted box, "
                      "and a term cannot join their nearest images; use a larger box",
                      system.ids[a], system.ids[b], system.box.max_cutoff()));
    }
    longest = std::max(longest, length);
    if (are_own && !share_a_molecule(system, a, b)) {
      windings.push_back(TermList::any_winding);
      continue;
    }
    windings.push_back(winding(position_type_of(system.fractions[a], 0), system.images[a],
                               position_type_of(system.fractions[b], 0), system.images[b]));
    if (windings.back() == 0) {
      longest_unwound = std::max(longest_unwound, length);
    } else if (const double given = norm(unwrapped(a) - unwrapped(b));
               length / given > most_doubtful.nearest / most_doubtful.given) {
      most_doubtful = {a, b, length, given};
    }
  }
  if (is_new) refuse_if_in_doubt(system, most_doubtful, longest_unwound, blamed);
  // A position has 21 bits below those of a PositionType, and a length needs a float's 24.
  if (is_new && longest > 0 && Geometry::resolution(system.box) > longest / 8) {
    blamed.refuse(fmt::format("the box is too large to resolve bonds of length {:g}; it may be {:.1e} long",
                              longest, longest * 0x1p28));
  }
  if (std::ranges::count(windings, 0U) == std::ssize(windings)) return {};
  return windings;
}

}  // namespace perdure::engine
