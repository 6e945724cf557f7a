#include "physics/system/memberships.hpp"

#include <numeric>

#include "runtime/os/failure.hpp"

namespace perdure::engine {

Memberships::Memberships(std::size_t particles, const Terms& terms) : starts(particles + 1) {
  if (terms.members.size() > UINT32_MAX)
    refuse_as_too_large("the bonded terms of one kind have over 2^32 members");
  for (const std::uint32_t member : terms.members) ++starts[member];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  places.resize(terms.members.size());
  for (std::uint32_t place = 0; place < places.size(); ++place)
    places[--starts[terms.members[place]]] = place;
}

}  // namespace perdure::engine
