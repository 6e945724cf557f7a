#pragma once

#include <algorithm>

#include "physics/loops/integrator_job.hpp"
#include "runtime/device/for_each.hpp"

namespace perdure::engine {

// Calls an integrator's global hooks. The whole step waits for their one thread, so the others of its block
// close the sums for it, and bring all that it touches into shared memory.
template <class K>
struct GlobalLoop {
  static constexpr std::uint32_t own_sums_max = 3 + integrator_sums_max, virial_parts = 6;

  template <class T>
  struct Copy {
    static constexpr std::uint32_t size = (sizeof(T) + 3) / 4;
    alignas(16) std::byte bytes[4 * size];

    HD T& value() { return *reinterpret_cast<T*>(bytes); }
    HD void load(const void* from, std::uint32_t word) {
      if (word < size) copy_word(bytes, from, word);
    }
    HD void store(void* to, std::uint32_t word) const {
      if (word < size) copy_word(to, bytes, word);
    }
  };
  struct Shared {
    Copy<K> kernel;
    Copy<Measured> measured;
    Copy<Geometry> geometry;
    double totals[own_sums_max + virial_parts + Fault::sources_max];  // the integrator's, then the forces'
  };
  static constexpr std::uint32_t words =
      std::max({Copy<K>::size, Copy<Measured>::size, Copy<Geometry>::size});

  GlobalPass pass;

  HD void operator()(Shared& shared) const {
    HookCall reading = pass.reading, beginning = pass.beginning;
    beginning.begin();
    if (!reading.begin()) return;

    const std::uint32_t own_sums = pass.reads_sums ? 3 + pass.sum_count : 0,
                        force_sums = virial_parts + pass.forces;
    const auto sum = [&](std::uint32_t k) -> ExactSum& {
      return k < own_sums ? pass.sums[k] : pass.force_sums[k - own_sums];
    };
    const std::uint32_t bins = (own_sums + (pass.closes_force_sums ? force_sums : 0)) * ExactSum::bins;
    Block::for_each(bins + words, [&](std::uint32_t i) {
      if (i < bins) return sum(i / ExactSum::bins).close(static_cast<int>(i % ExactSum::bins));
      shared.kernel.load(pass.device_struct, i - bins);
      shared.measured.load(pass.measured, i - bins);
      shared.geometry.load(pass.geometry, i - bins);
    });

    if (pass.reads_sums) {
      Block::for_each(own_sums + (Hooks<K>::needs_pressure ? force_sums : 0),
                      [&](std::uint32_t k) { shared.totals[k] = sum(k).total(); });
    }
    Block::for_each(1, [&](std::uint32_t /*thread*/) {
      if (pass.reads_sums) {
        take_totals(shared, shared.totals + own_sums, reading.step.number);
        pass.scales->after_end = call<false>(reading, shared);
      }
      if (!pass.begins_step) return;
      if (pass.ramped.mask != 0) copy_ramped_words(shared, beginning.step.number);
      if (!pass.only_ramps) pass.scales->after_begin = call<true>(beginning, shared);
    });

    Block::for_each(words, [&](std::uint32_t word) {
      shared.kernel.store(pass.device_struct, word);
      shared.measured.store(pass.measured, word);
      shared.geometry.store(pass.geometry, word);
    });
  }

  HD static void copy_word(void* to, const void* from, std::uint32_t word) {
    void* own = static_cast<std::uint32_t*>(to) + word;
    const void* given = static_cast<const std::uint32_t*>(from) + word;
    memcpy(__builtin_assume_aligned(own, 4), __builtin_assume_aligned(given, 4), 4);
  }

  HD void copy_ramped_words(Shared& shared, std::int64_t step) const {
    const auto* now = pass.ramped.at<std::uint32_t>(step);
    const auto* before = pass.ramped.at<std::uint32_t>(step - 1);
    for (std::uint32_t word = 0; word < Copy<K>::size; ++word) {
      if (now[word] != before[word]) shared.kernel.load(now, word);
    }
  }

  HD void take_totals(Shared& shared, const double* of_forces, std::int64_t step) const {
    Measured& measured = shared.measured.value();
    measured = {{shared.totals[0], 0, 0}};
    if constexpr (Hooks<K>::needs_pressure) {
      const Box& box = shared.geometry.value().box;
      const Tail tail = *pass.tails.at<Tail>(step);
      const double tail_virial = tail.virial / box.volume();
      for (int axis = 0; axis < box.dimensions; ++axis) {
        measured.twice_kinetic[axis] = shared.totals[axis];
        measured.virial[axis] = of_forces[axis] + tail_virial;
      }
      measured.potential_energy = tail.energy / box.volume();
      for (std::uint32_t force = 0; force < pass.forces; ++force)
        measured.potential_energy += of_forces[virial_parts + force];
    }
    for (std::uint32_t k = 0; k < pass.sum_count; ++k)
      reinterpret_cast<Sum*>(shared.kernel.bytes + pass.sum_offsets[k])->total = shared.totals[3 + k];
  }

  // Returns the factors for the velocities.
  template <bool begins_step>
  HD unbiased::Factors call(const HookCall& when, Shared& shared) const {
    K& kernel = shared.kernel.value();
    System::Facts facts = pass.facts;
    facts.step = when.step.number, facts.time = when.step.time, facts.noise_key = when.noise_key;
    System system(facts, shared.measured.value(), shared.geometry.value(), when.report);
    if constexpr (begins_step) {
      if constexpr (Hooks<K>::begin_step) kernel.begin_step(system);
    } else if (pass.reading_hook == Hook::end_step) {
      if constexpr (Hooks<K>::end_step) kernel.end_step(system);
    } else if (pass.reading_hook == Hook::start) {
      if constexpr (Hooks<K>::start) kernel.start(system);
    } else {
      if constexpr (Hooks<K>::before_enter) kernel.before_enter(system);
    }
    const auto factors = unbiased::Factors::of(system.velocity_factors());
    if (!is_finite(factors.whole)) when.report(0, FaultReason::velocity_not_finite);
    return factors;
  }
};

template <class K>
void launch_global_pass(Device& device, const GlobalPass& pass) {
  in_one_block(device, K::name, GlobalLoop<K>{pass});
}

}  // namespace perdure::engine
