#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "physics/particles/particle_arrays.hpp"
#include "runtime/device/device.hpp"
#include "runtime/state/state_registry.hpp"

namespace perdure::engine {

// Of some numbered things that each belong to one particle, such as clusters, those of a domain's own
// particles. They are numbered kind by kind.
class OwnedItems {
 public:
  static constexpr std::size_t kinds_max = 6;

  // `owners` has each one's id_index, and `counts` how many there are of each kind.
  OwnedItems(StateRegistry& registry, const std::string& label, std::span<const std::uint32_t> owners,
             std::span<const std::uint32_t> counts, std::size_t particles, SlotRoom room);
  OwnedItems(const OwnedItems&) = delete;
  OwnedItems& operator=(const OwnedItems&) = delete;
  ~OwnedItems() = default;

  // Waits for the device.
  void find(Device& device, const ParticleArrays& particles);

  // Those of a kind begin at its `first`. Each is its place among all of that kind.
  const std::uint32_t* places() const { return arrays_.places; }
  std::uint32_t first(std::size_t kind) const { return arrays_.first_places[kind]; }
  std::uint32_t count(std::size_t kind) const { return counts_[kind]; }

  struct Arrays {
    const std::uint32_t* item_of = nullptr;  // by id_index
    std::uint32_t* places = nullptr;
    std::uint32_t* counts = nullptr;
    std::uint32_t first_items[kinds_max + 1]{}, first_places[kinds_max + 1]{};
  };

 private:
  std::vector<std::uint32_t> item_of_;
  Arrays arrays_;
  std::uint32_t counts_[kinds_max]{};
};

}  // namespace perdure::engine
