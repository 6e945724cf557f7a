#pragma once

#include <new>

#include "physics/loops/cuda/list_reader.cuh"
#include "physics/loops/pair_terms.hpp"

namespace perdure::engine::gpu {

// One thread's first pass over its part of a row, for a central kernel.
template <class K, bool one_entry, Measure measure>
class Int32Pass {
 public:
  __device__ __forceinline__ Int32Pass(const ForceJob& job, const PairLaunch& launch, const Metric& metric,
                                       std::uint32_t slot, const PositionType& position)
      : job_(job),
        launch_(launch),
        metric_(metric),
        position_(position),
        own_(Properties::of(job.particles, slot, position.type)),
        row_(&job.entry<K>(one_entry ? 0 : position.type * launch.types)),
        only_(*row_),
        magnitudes_(launch.magnitude_start) {}

  __device__ __forceinline__ Int32Totals run(ListReader reader) {
    if constexpr (DistanceKernel<K>) {
      // One branch leads past both slower loops, which shows in small systems.
      if (__builtin_expect(
              !launch_.is_simple() || is_clamped() || (!reader.is_empty() && reader.is_at_marks()), false)) {
        while (!reader.is_empty() && (is_clamped() || is_switched() || reader.is_at_marks()))
          add_quad<Form::any>(reader);
        read_entry_again();
        while (!reader.is_empty() && !launch_.is_simple()) add_quad<Form::unmarked>(reader);
      }
      read_entry_again();
    } else {
      add_through_queue(reader);
    }
    while (!reader.is_empty()) add_quad<Form::simple>(reader);
    totals_.magnitude = magnitudes_.total();
    return totals_;
  }

 private:
  static constexpr int queue_length = 24;

  // What a loop is compiled for. `unmarked` has no marks, switch or force limit; `simple` also is_simple.
  enum class Form { any, unmarked, simple };

  // It saves the loop before the registers that would keep it.
  __device__ __forceinline__ void read_entry_again() {
    asm volatile("" ::: "memory");
    new (&only_) Entry<K>(*row_);
  }

  __device__ __forceinline__ const Entry<K>& entry_for(const PositionType& other) const {
    if constexpr (one_entry) return only_;
    return *static_cast<const Entry<K>*>(__builtin_assume_aligned(row_ + other.type, 16));
  }

  // The loop for one entry has no registers to spare for a switch.
  __device__ bool is_switched() const { return !one_entry && launch_.switching.is_on(); }
  __device__ bool is_clamped() const { return job_.force_limit != 0; }
  template <Form form>
  __device__ __forceinline__ PairTerm weighed(PairTerm term, Real weight, Real r2) const {
    term = {weight * term.energy, weight * term.force_over_r};
    if (form == Form::any && is_switched()) term = launch_.switching.applied_to(term, r2);
    if (form == Form::any && is_clamped()) term.force_over_r = clamped_central(job_, term.force_over_r, r2);
    return term;
  }

  // For a kernel that reads the particles, which is called again at the cutoff.
  __device__ bool is_shifted() const {
    return launch_.shift == Shift::force || (measure != Measure::nothing && launch_.shift == Shift::energy);
  }

  template <Form form>
  __device__ __forceinline__ void add_quad(ListReader& reader) {
    // The charges and diameters are asked for now, to arrive with the positions. Registers hold no more.
    const uint4 quad = reader.front();
    const Properties early[]{properties_of<form>(quad.x), properties_of<form>(quad.y),
                             properties_of<form>(quad.z), properties_of<form>(quad.w)};
    reader.take_quad<form == Form::any>(
        job_.particles.positions, own_.slot,
        [&](int k, std::uint32_t entry, const PositionType& other, bool is_other) {
          Properties properties = properties_of<form>(entry, other.type);
          properties.charge = early[k].charge, properties.diameter = early[k].diameter;
          add<form>(entry, other, properties, is_other);
        });
  }

  template <Form form>
  __device__ __forceinline__ Properties properties_of(std::uint32_t entry, std::uint32_t type = 0) const {
    return Properties::of(job_.particles, form == Form::any ? entry & NeighborView::slot_mask : entry, type);
  }

  // The threads of a warp run a kernel together if any one needs it. So each first collects the entries that
  // lie within the cutoff.
  __device__ __forceinline__ void add_through_queue(ListReader& reader) {
    __shared__ std::uint32_t queues[queue_length][pair_block];
    const bool takes_all =
        launch_.is_sparse || launch_.tilted || is_shifted() || is_clamped() || is_switched();
    const auto has_more = [&] { return !reader.is_empty() && (takes_all || reader.is_at_marks()); };
    while (has_more()) {
      int held = 0;
      do {
        reader.take_quad<true>(
            job_.particles.positions, own_.slot,
            [&](int /*k*/, std::uint32_t entry, const PositionType& other, bool is_other) {
              const Vec3 separation = metric_.separation(position_, other);
              queues[held][threadIdx.x] = entry;
              held += dot(separation, separation) < entry_for(other).cut.cutoff2 && is_other ? 1 : 0;
            });
      } while (has_more() && held <= queue_length - 4);
#pragma unroll 1
      for (int k = 0; k < held; ++k) {
        const std::uint32_t entry = queues[k][threadIdx.x];
        const PositionType other = job_.particles.positions[entry & NeighborView::slot_mask];
        add<Form::any>(entry, other, properties_of<Form::any>(entry, other.type), true);
      }
    }
  }

  template <Form form>
  __device__ __forceinline__ void add(std::uint32_t list_entry, const PositionType& other,
                                      const Properties& properties, bool is_other) {
    constexpr bool simple = form == Form::simple;
    const auto& entry = with_shared_parts(entry_for(other), only_);
    const Vec3 separation = metric_.separation<!simple>(position_, other);
    const Real r2 = dot(separation, separation);
    const Real weight = form == Form::any && launch_.weighted ? weight_of(launch_, list_entry) : 1;
    const bool is_near = r2 < entry.cut.cutoff2, counts = is_other && weight != 0;

    // A kernel of the distance alone is cheap, and safe at any distance, so it gets no branch.
    if constexpr (DistanceKernel<K>) {
      PairTerm term = entry.kernel(r2);
      if constexpr (simple && TableKernel<K>)
        term.force_over_r = entry.kernel.table.template force_over_r<false>(r2);
      term = weighed<form>(shifted(term, r2, entry.cut, simple ? Shift::none : launch_.shift), weight, r2);
      const auto kept = [&](Real value) {
        const Real if_near = is_near ? value : 0;
        return counts ? if_near : 0;
      };
      add_term({kept(term.energy), kept(term.force_over_r)}, separation);
    } else {
      if (!is_near || !counts) return;
      const PairTerm term = central_term(job_, entry, own_, properties, separation, r2, weight,
                                         simple || !is_shifted() ? Shift::none : launch_.shift);
      add_term(weighed<form>(term, weight, r2), separation);
    }
  }

  __device__ __forceinline__ void add_term(PairTerm term, Vec3 separation) {
    const Real scaled = launch_.force_scale * term.force_over_r;
    magnitudes_.add(magnitude_of<is_bounded_by_cutoff<K>>(scaled, separation, launch_.inverse_cutoff));
    totals_.x += static_cast<std::uint32_t>(round32(scaled * separation.x));
    totals_.y += static_cast<std::uint32_t>(round32(scaled * separation.y));
    totals_.z += static_cast<std::uint32_t>(round32(scaled * separation.z));
    if constexpr (measure == Measure::pressure) {
      const Vec3 virial = product(separation, term.force_over_r * separation);
      totals_.virial.add<false>({virial.x, virial.y, virial.z}, launch_.energy_scale);
      totals_.energy.add<false>({term.energy}, launch_.energy_scale);
    }
  }

  const ForceJob& job_;
  const PairLaunch& launch_;
  const Metric metric_;
  const PositionType position_;
  const Properties own_;
  const Entry<K>* const row_;
  Entry<K> only_;
  PairTotals::Magnitudes magnitudes_;
  Int32Totals totals_;
};

}  // namespace perdure::engine::gpu
