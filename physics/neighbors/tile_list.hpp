#pragma once

#include "physics/neighbors/neighbor_view.hpp"

namespace perdure::engine {

// What a GPU keeps in a neighbour list's memory where rows would be long: one list for each tile of
// consecutive slots, which lie close together. An entry is a neighbour's slot, above a bit for each of the
// tile's particles that it may act on.
struct TileList {
  static constexpr std::uint32_t size = 8;  // of a tile
  static constexpr std::uint32_t particles_max = 1U << (32 - size);
  static constexpr std::uint32_t excluded_max = 48;  // for one particle
  // Of the rows that tiles stand in for. With shorter ones, most of a tile's pairs would be out of range. The
  // upper limit keeps a particle's 32-bit sum of magnitudes from wrapping round.
  static constexpr std::uint32_t capacity_min = 256, capacity_max = 3072;

  // Each pair stands once. An entry is `far` if it was well beyond the cutoff of the whole tile.
  enum Part : std::uint32_t { near, far, parts };

  NeighborView view;

  HD static std::uint32_t count_for(std::uint32_t particles) { return (particles + size - 1) / size; }
  HD static std::uint32_t entry_of(std::uint32_t slot, std::uint32_t members) {
    return slot << size | members;
  }
  HD static std::uint32_t slot_in(std::uint32_t entry) { return entry >> size; }

  HD std::uint32_t room() const { return view.capacity * (size / parts); }  // of one part
  HD std::uint32_t* entries(std::uint32_t tile, std::uint32_t part) const {
    return view.entries + (std::size_t{tile} * parts + part) * room();
  }
  HD std::uint32_t& count(std::uint32_t tile, std::uint32_t part) const {
    return view.counts[tile * parts + part];
  }
  // The capacity that gives a part so much room.
  HD static std::uint32_t capacity_for(std::uint32_t entries) { return (entries * parts + size - 1) / size; }
};

}  // namespace perdure::engine
