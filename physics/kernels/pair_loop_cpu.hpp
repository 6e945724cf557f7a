#pragma once

#include <algorithm>
#include <cstring>
#ifdef __SSE__
#include <xmmintrin.h>
#endif

#include "physics/kernels/pair_terms.hpp"
#include "runtime/device/for_each.hpp"

namespace perdure::cpu {

// The x, y, z and type of four sites, each into a row of its own.
inline void transpose(const Site* sites, const std::uint32_t* slots, std::uint32_t* to,
                      std::size_t row_size) {
#ifdef __SSE__
  const auto load = [&](int k) { return _mm_load_ps(reinterpret_cast<const float*>(sites + slots[k])); };
  __m128 rows[]{load(0), load(1), load(2), load(3)};
  _MM_TRANSPOSE4_PS(rows[0], rows[1], rows[2], rows[3]);
  const auto store = [&](int row) { _mm_store_ps(reinterpret_cast<float*>(to + row * row_size), rows[row]); };
  store(0), store(1), store(2), store(3);
#else
  for (std::size_t k = 0; k < 4; ++k) {
    for (int axis = 0; axis < 3; ++axis) to[axis * row_size + k] = sites[slots[k]][axis];
    to[3 * row_size + k] = sites[slots[k]].type;
  }
#endif
}

// The neighbours that are worked on at once, laid out for the compiler to vectorise.
// `plain` is one type in a box without tilt, with no force shift.
template <class K, bool plain>
class NarrowLoop {
 public:
  NarrowLoop(const ForceJob& job, const PairLaunch& launch)
      : only_(job.entry<K>(0)),
        job_(job),
        launch_(launch),
        metric_(job.particles.geometry->to_length),
        force_scale_(job.force_scale),
        force_over_r_max_(1.005f * NarrowTotals::range / launch.longest_cutoff) {}

  NarrowTotals totals(std::uint32_t slot) {
    slot_ = slot;
    site_ = job_.particles.sites[slot];
    row_ = &job_.entry<K>(site_.type * launch_.types);
    const bool shifts_force = !plain && launch_.shift == Shift::force;
    NarrowTotals sum;
    for (std::uint32_t first = 0; first < launch_.list.counts[slot]; first += chunk) {
      const std::size_t size = gather(first);
      if (shifts_force) {
        add_chunk<Shift::force>(size, sum);
      } else {
        add_chunk<Shift::none>(size, sum);
      }
    }
    return sum;
  }

 private:
  static constexpr std::uint32_t chunk = 128, width = 8;

  // Returns a multiple of the vector width.
  std::size_t gather(std::uint32_t first) {
    const std::uint32_t size = std::min(chunk, launch_.list.counts[slot_] - first);
    const std::uint32_t* listed = &launch_.list.at(slot_, first);
    const Site* sites = job_.particles.sites;
    for (std::size_t k = 0; k < size; k += NeighborView::quad) gather_quad(sites, listed + k, k);
    if (size % width == 0) return size;
    const std::uint32_t padding[]{slot_, slot_, slot_, slot_};
    gather_quad(sites, padding, size);
    return size + NeighborView::quad;
  }

  void gather_quad(const Site* sites, const std::uint32_t* slots, std::size_t k) {
    std::memcpy(others_ + k, slots, NeighborView::quad * sizeof(*slots));
    transpose(sites, slots, near_ + k, chunk);
  }

  template <Shift shift>
  void add_chunk(std::size_t size, NarrowTotals& sum) {
#pragma omp simd
    for (std::size_t k = 0; k < size; ++k) evaluate<shift>(k);

    std::uint32_t x = 0, y = 0, z = 0;
    Real bound = 0;
#pragma omp simd reduction(+ : x, y, z, bound)
    for (std::size_t k = 0; k < size; ++k) {
      x += static_cast<std::uint32_t>(x_[k]);
      y += static_cast<std::uint32_t>(y_[k]);
      z += static_cast<std::uint32_t>(z_[k]);
      bound += sizes_[k];
    }
    sum = {sum.x + x, sum.y + y, sum.z + z, sum.bound + bound};
  }

  // A function of its own, since g++ vectorises no loop whose body declares a struct.
  template <Shift shift>
  __attribute__((always_inline)) void evaluate(std::size_t k) {
    const Vec3 separation =
        metric_.separation<!plain>(site_, {near_[k], near_[chunk + k], near_[2 * chunk + k]});
    const Entry<K>& entry = plain ? only_ : row_[static_cast<int>(near_[3 * chunk + k])];
    const Real force_over_r =
        narrow_force_over_r(entry, dot(separation, separation), others_[k] != slot_, shift, force_scale_);
    sizes_[k] = math::abs(force_over_r);
    // Out of range, the totals are not exact and go unused; but the conversion must stay defined.
    const Real safe = math::abs(force_over_r) <= force_over_r_max_ ? force_over_r : 0;
    x_[k] = round32(safe * separation.x);
    y_[k] = round32(safe * separation.y);
    z_[k] = round32(safe * separation.z);
  }

  alignas(32) std::uint32_t near_[4 * chunk], others_[chunk];
  alignas(32) std::int32_t x_[chunk], y_[chunk], z_[chunk];
  alignas(32) Real sizes_[chunk];
  Entry<K> only_;
  const ForceJob& job_;
  const PairLaunch& launch_;
  Metric metric_;
  Real force_scale_, force_over_r_max_;
  std::uint32_t slot_ = 0;
  Site site_{};
  const Entry<K>* row_ = nullptr;
};

struct NoLoop {
  NoLoop(const ForceJob& /*job*/, const PairLaunch& /*launch*/) {}
};

template <class K, PairPath path>
void pair_loop(Device& device, const ForceJob& job, const PairLaunch& launch) {
  constexpr bool measure = path == PairPath::measured;
  if (heed_staleness(job, launch, true)) return;
  launch_ranges(device, K::name, job.particles.count, [&](std::uint32_t begin, std::uint32_t end) {
    const Metric metric = job.particles.geometry->to_length;
    [[maybe_unused]] std::conditional_t<is_narrow(path), NarrowLoop<K, path == PairPath::plain>, NoLoop>
        narrow_loop(job, launch);
    std::uint32_t checksum = 0;
    for (std::uint32_t slot = begin; slot < end; ++slot) {
      PairTotals totals;
      bool done = false;
      if constexpr (is_narrow(path)) {
        const NarrowTotals narrow = narrow_loop.totals(slot);
        done = narrow.is_exact(launch.longest_cutoff);
        if (done) totals.force = narrow.force();
      }
      const Site site = job.particles.sites[slot];
      for (std::uint32_t k = 0; !done && k < launch.list.counts[slot]; ++k) {
        add_pair<K, measure>(job, launch, metric, slot, site, launch.list.at(slot, k), totals);
      }
      checksum += store_totals<K, measure>(job, launch, slot, totals);
    }
    atomic_add(job.report.status->force_checksum, checksum);
  });
}

}  // namespace perdure::cpu
