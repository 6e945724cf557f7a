#pragma once

// Hashes bytes in memory and ranges of a file.

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "runtime/os/files.hpp"

struct XXH3_state_s;

namespace perdure::engine {

// A range of bytes in a file.
struct Extent {
  std::uint64_t offset = 0, bytes = 0;
  std::uint64_t end() const { return offset + bytes; }
};

// XXH3-128 of a stream of bytes.
class Hasher {
 public:
  explicit Hasher(std::uint64_t seed = 0);

  void add(std::span<const std::byte> bytes);
  void add(const files::File& file, Extent extent);  // throws Damaged if the file ends too soon

  std::string hex() const;
  std::uint64_t low_half() const;

 private:
  std::shared_ptr<XXH3_state_s> state_;
};

std::string hash_of_file(const files::Path& path);

}  // namespace perdure::engine
