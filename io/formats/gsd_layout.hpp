#pragma once

// The binary records of a GSD file, for both reading and writing it.

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "physics/system/configuration.hpp"

namespace perdure::engine {

static_assert(std::endian::native == std::endian::little);

inline constexpr std::string_view gsd_magic = "\xDF\x65\xDF\x65\xDF\x65\xDF\x65";
inline constexpr std::size_t gsd_name_block_bytes = 64;

// The terms that HOOMD's schema gives types. Its constraints have a length each instead.
inline constexpr std::array<std::size_t, 5> gsd_typed_terms{term_kind::bonds, term_kind::angles,
                                                            term_kind::dihedrals, term_kind::impropers,
                                                            term_kind::special_pairs};

// The start of the file.
struct GsdHeader {
  std::array<char, gsd_magic.size()> magic{};
  std::uint64_t index_offset = 0, index_capacity = 0;
  std::uint64_t names_offset = 0, name_blocks = 0;
  std::uint32_t schema_version = 0, file_version = 0;  // the major version is in the upper 16 bits
  std::array<char, 64> application{}, schema{};
  std::array<char, 80> reserved{};

  bool operator==(const GsdHeader&) const = default;
};
static_assert(sizeof(GsdHeader) == 256);

// Where one chunk, a named array of one frame, lies. An entry whose offset is 0 ends the index.
struct GsdIndexEntry {
  std::uint64_t frame = 0, rows = 0, offset = 0;
  std::uint32_t columns = 0;
  std::uint16_t name = 0;  // an index into the file's list of names
  std::uint8_t type = 0, flags = 0;

  bool operator==(const GsdIndexEntry&) const = default;
};
static_assert(sizeof(GsdIndexEntry) == 32);

// GSD centres a box on the origin, so this point becomes 0.
inline Vec3d centre_of(const Box& box) { return box.origin + box.to_cartesian({0.5, 0.5, 0.5}); }

}  // namespace perdure::engine
