#include "physics/domains/domain.hpp"
#include "physics/loops/site_halo.hpp"
#include "runtime/device/for_each.hpp"

namespace perdure::engine {
namespace {

constexpr std::uint32_t entries_at_once = 16;

struct FindLongest {
  const std::int32_t* counts;
  const std::uint32_t* slots;
  std::uint32_t* longest;

  HD void operator()(std::uint32_t k) const {
    const auto count = static_cast<std::uint32_t>(counts[slots[k]]);
    if (count > load_relaxed(longest)) atomic_max(longest, count);
  }
};

// Between some entries of the sites' rows and a message.
template <class T>
struct CopyEntries {
  T* array;
  std::uint32_t capacity, first, width;
  const std::uint32_t* slots;
  T* message;
  bool packs;

  HD void operator()(std::uint32_t k) const {
    const SiteRow<T> row(array, capacity, slots[k]);
    for (std::uint32_t entry = 0; entry < width; ++entry) {
      T &own = row[static_cast<int>(first + entry)], &sent = message[std::size_t{k} * width + entry];
      (packs ? sent : own) = packs ? own : sent;
    }
  }
};

template <class T>
void share_rows(Device& device, Halo& halo, T* array, std::uint32_t capacity, std::uint32_t length) {
  RowExchange& exchange = halo.exchange();
  for (std::uint32_t first = 0; first < length; first += entries_at_once) {
    const std::uint32_t width = std::min(entries_at_once, length - first);
    for_each(device, "pack sites", exchange.sent(),
             CopyEntries<T>{array, capacity, first, width, exchange.sources(),
                            reinterpret_cast<T*>(exchange.outgoing()), true});
    exchange.begin(width * sizeof(T));
    exchange.finish();
    for_each(device, "unpack sites", exchange.received(),
             CopyEntries<T>{array, capacity, first, width, halo.targets(),
                            reinterpret_cast<T*>(exchange.incoming()), false});
  }
}

}  // namespace

SiteHalo::SiteHalo(StateRegistry& registry, Domain& domain) : domain_(domain) {
  static_assert(sizeof(NeighborGradient) == sizeof(Neighbor));
  domain.reserve_rows(entries_at_once * sizeof(Neighbor));
  registry.array("ghosts", longest_, 1, Lifetime::scratch);
}

void SiteHalo::share(Device& device, const SiteArrays& arrays, bool with_neighbors) const {
  Halo& halo = domain_.halo();
  std::uint32_t own = 0;
  device.fill(longest_, 0, sizeof(own));
  for_each(device, "measure sites", halo.exchange().sent(),
           FindLongest{arrays.counts, halo.exchange().sources(), longest_});
  device.download(&own, longest_, sizeof(own));
  const auto longest = static_cast<std::uint32_t>(domain_.ranks().max(own));

  const DeviceRows counts = DeviceRows::of(arrays.counts);
  halo.share({&counts, 1});
  share_rows(device, halo, arrays.gradients, arrays.capacity, longest);
  if (with_neighbors) share_rows(device, halo, arrays.neighbors, arrays.capacity, longest);
}

}  // namespace perdure::engine
