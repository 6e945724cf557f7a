#pragma once

#include <array>

#include "physics/neighbors/neighbor_view.hpp"

namespace perdure::engine {

// What the list does with pairs that are one, two or three bonds apart. A marked pair's entry holds that
// number.
enum class Bonded : std::uint32_t { listed, excluded, marked };
using BondedRules = std::array<Bonded, 3>;

// The BondDistances on the device, with a stage's rules.
struct BondedPartners {
  const std::uint32_t *starts = nullptr, *partners = nullptr;
  BondedRules rules{};

  HD Bonded rule_at(std::uint32_t distance) const {
    return distance == 0 ? Bonded::excluded : distance == 1 ? rules[0] : distance == 2 ? rules[1] : rules[2];
  }
  // A partner as a row would hold it, with its distance.
  HD std::uint32_t list_entry(const std::uint32_t* slots, std::uint32_t place) const {
    return slots[partners[place] & NeighborView::slot_mask] | (partners[place] & ~NeighborView::slot_mask);
  }
  HD Bonded rule_for(std::uint32_t partner) const {
    return rule_at(partner >> NeighborView::bond_distance_shift);
  }
};

}  // namespace perdure::engine
