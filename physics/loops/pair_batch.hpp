#pragma once

#include "physics/loops/force_job.hpp"
#include "runtime/device/simd.hpp"

// How the CPU finds the pairs that it has to compute, and lays them side by side for its vector units. This
// part is the same for every kernel.
namespace perdure::engine::cpu {

// Pairs within their cutoff, each of a particle and one entry from the first half of its row.
struct PairBatch {
  static constexpr std::uint32_t capacity = 256, room = capacity + wide_vector;

  // The pairs of one particle end here.
  struct Row {
    std::uint32_t slot, end;
  };

  std::uint32_t size = 0, rows = 0;
  // A multiple of the vectors' width. The pairs beyond `size` repeat the last.
  std::uint32_t padded_size = 0;
  Row row[room]{};
  alignas(64) Real x[room]{}, y[room]{}, z[room]{};  // the separation, towards the particle
  alignas(64) Real weight[room]{};
  alignas(64) std::uint32_t own[room]{}, other[room]{};  // slots
  alignas(64) std::uint32_t entry[room]{};               // of the two types, unless the launch has one entry

  // What the kernel gives, times the weight.
  alignas(64) Real force_over_r[room]{}, energy[room]{};

  Vec3 separation(std::size_t k) const { return {x[k], y[k], z[k]}; }
  void set_term(std::size_t k, PairTerm term) {
    force_over_r[k] = weight[k] * term.force_over_r;
    energy[k] = weight[k] * term.energy;
  }
  void copy(std::size_t from, std::size_t to) {
    x[to] = x[from], y[to] = y[from], z[to] = z[from], weight[to] = weight[from];
    own[to] = own[from], other[to] = other[from], entry[to] = entry[from];
  }
};

class PairReader {
 public:
  // The entries begin with a Cutoff, and lie `entry_bytes` apart.
  PairReader(const ForceJob& job, const PairLaunch& launch, std::size_t entry_bytes, SlotRange chunk);

  // Fills the batch with the chunk's next pairs. False if there are none.
  bool next();

  PairBatch batch;

 private:
  template <bool plain, bool one_entry, std::size_t width>
  void fill();
  void weigh();

  const ForceJob& job_;
  const PairLaunch& launch_;
  const std::byte* entries_;
  std::size_t entry_bytes_;
  SlotRange left_;
  std::uint32_t place_ = 0;  // in the first row that is left
};

}  // namespace perdure::engine::cpu
