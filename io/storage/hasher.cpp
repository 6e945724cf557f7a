#include "io/storage/hasher.hpp"

#include <xxhash.h>

#include <algorithm>
#include <vector>

#include "io/storage/integrity.hpp"

namespace perdure::engine {

Hasher::Hasher(std::uint64_t seed) : state_(XXH3_createState(), XXH3_freeState) {
  if (!state_) throw std::bad_alloc();
  XXH3_128bits_reset_withSeed(state_.get(), seed);
}

void Hasher::add(std::span<const std::byte> bytes) {
  XXH3_128bits_update(state_.get(), bytes.data(), bytes.size());
}

void Hasher::add(const files::File& file, Extent extent) {
  std::vector<std::byte> buffer(std::min<std::uint64_t>(extent.bytes, 1 << 20));
  for (std::uint64_t done = 0; done < extent.bytes; done += buffer.size()) {
    buffer.resize(std::min<std::uint64_t>(buffer.size(), extent.bytes - done));
    read_expected(file, extent.offset + done, buffer);
    add(buffer);
  }
}

std::string Hasher::hex() const {
  const XXH128_hash_t hash = XXH3_128bits_digest(state_.get());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::uint64_t Hasher::low_half() const { return XXH3_128bits_digest(state_.get()).low64; }

std::string hash_of_file(const files::Path& path) {
  const files::File file(path, files::File::Mode::read);
  Hasher hasher;
  hasher.add(file, {0, file.size()});
  return hasher.hex();
}

}  // namespace perdure::engine
