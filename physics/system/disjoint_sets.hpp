#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

namespace perdure::engine {

// Particles, joined into sets pair by pair. A set is known by its first member.
class DisjointSets {
 public:
  explicit DisjointSets(std::size_t size) : heads_(size) { std::iota(heads_.begin(), heads_.end(), 0); }

  std::uint32_t first_of(std::uint32_t i) {
    while (heads_[i] != i) i = heads_[i] = heads_[heads_[i]];
    return i;
  }
  // False if they were in one set already.
  bool join(std::uint32_t a, std::uint32_t b) {
    a = first_of(a), b = first_of(b);
    heads_[std::max(a, b)] = std::min(a, b);
    return a != b;
  }

 private:
  std::vector<std::uint32_t> heads_;
};

}  // namespace perdure::engine
