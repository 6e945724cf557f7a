#include <algorithm>

#include "physics/domains/owned_items.hpp"
#include "runtime/device/atomics.hpp"
#include "runtime/device/for_each.hpp"

namespace perdure::engine {
namespace {

struct FindOwned {
  const ImageId* tags;
  OwnedItems::Arrays arrays;

  HD void operator()(std::uint32_t slot) const {
    const std::uint32_t item = arrays.item_of[tags[slot].id_index];
    PERDURE_UNROLL
    for (std::size_t kind = 0; kind < OwnedItems::kinds_max; ++kind) {
      if (item < arrays.first_items[kind] || item >= arrays.first_items[kind + 1]) continue;
      arrays.places[arrays.first_places[kind] + atomic_fetch_add(&arrays.counts[kind], 1)] =
          item - arrays.first_items[kind];
    }
  }
};

}  // namespace

OwnedItems::OwnedItems(StateRegistry& registry, const std::string& label,
                       std::span<const std::uint32_t> owners, std::span<const std::uint32_t> counts,
                       std::size_t particles, SlotRoom room)
    : item_of_(particles, ParticleArrays::absent) {
  for (std::uint32_t item = 0; item < owners.size(); ++item) item_of_[owners[item]] = item;
  for (std::size_t kind = 0; kind < kinds_max; ++kind) {
    const std::uint32_t count = kind < counts.size() ? counts[kind] : 0;
    arrays_.first_items[kind + 1] = arrays_.first_items[kind] + count;
    arrays_.first_places[kind + 1] = arrays_.first_places[kind] + std::min(count, room.owned);
  }
  registry.constant<std::uint32_t>(label, arrays_.item_of, item_of_);
  registry.array(label, arrays_.places, arrays_.first_places[kinds_max], Lifetime::scratch);
  registry.array(label, arrays_.counts, kinds_max, Lifetime::scratch);
}

void OwnedItems::find(Device& device, const ParticleArrays& particles) {
  device.fill(arrays_.counts, 0, sizeof(counts_));
  for_each(device, "find owned clusters", particles.count, FindOwned{particles.tags, arrays_});
  device.download(counts_, arrays_.counts, sizeof(counts_));
}

}  // namespace perdure::engine
