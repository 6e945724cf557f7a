#include "physics/loops/term_access.hpp"

#include <algorithm>

#include "runtime/device/simd.hpp"

namespace perdure::engine::cpu {

template <int members>
void TermBatch<members>::load(const TermAccess<members>& shared, std::uint32_t first, std::uint32_t size) {
  const TermAccess<members> access = shared;  // a copy, which no store can alias
  const std::uint32_t padded = (size + wide_vector - 1) / wide_vector * wide_vector;
  for (std::uint32_t k = 0; k < padded; ++k) {
    const auto record = access.record(first + math::min(k, size - 1));
    Vec3 found[members - 1];
    is_whole[k] = access.find_bonds(record, found);
    type[k] = static_cast<std::int32_t>(record.words[TermList::type]);
    PERDURE_UNROLL
    for (int bond = 0; bond < members - 1; ++bond) set(bonds[bond], k, found[bond]);
  }
  has_one_type = std::count(type, type + size, type[0]) == size;
}

template <int members>
void TermBatch<members>::store(const TermAccess<members>& shared, std::uint32_t first,
                               std::uint32_t size) const {
  const TermAccess<members> access = shared;
  for (std::uint32_t k = 0; k < size; ++k) {
    Vec3 found[members - 1];
    TermForces<members> result{energy[k]};
    PERDURE_UNROLL
    for (int bond = 0; bond < members - 1; ++bond)
      found[bond] = at(bonds[bond], k), result.forces[bond] = at(forces[bond], k);
    if (!is_whole[k]) result = {};
    access.store(access.record(first + k), found, result);
  }
}

template struct TermBatch<2>;
template struct TermBatch<3>;
template struct TermBatch<4>;
template struct TermBatch<5>;

}  // namespace perdure::engine::cpu
