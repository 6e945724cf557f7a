#pragma once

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
  };
  struct Shared {
    Copy<K> kernel;
    Copy<Measured> measured;
    Copy<Geometry> geometry;
    Copy<BatchProgress> progress;
    double totals[own_sums_max + virial_parts + Fault::sources_max];  // the integrator's, then the forces'
  };
  static constexpr std::uint32_t changed_words = Copy<K>::size + Copy<Measured>::size + Copy<Geometry>::size,
                                 words = changed_words + Copy<BatchProgress>::size;

  GlobalPass pass;

  HD void operator()(Shared& shared) const {
    const std::uint32_t own_sums = pass.reads_sums ? 3 + pass.sum_count : 0,
                        force_sums = virial_parts + pass.forces;
    const auto sum = [&](std::uint32_t k) -> ExactSum& {
      return k < own_sums ? pass.sums[k] : pass.force_sums[k - own_sums];
    };
    // So that the block waits for memory once, a warp does one kind of work, and before it knows whether the
    // step is due. If it is not, the sums are empty, and a later step closes them again.
    const std::uint32_t bins = (own_sums + (pass.closes_force_sums ? force_sums : 0)) * ExactSum::bins;
    constexpr std::uint32_t first_bin = (words + 31) / 32 * 32;
    Block::for_each(first_bin + bins, [&](std::uint32_t i) {
      if (i < words) copy_word(word_of(shared, i).copy, word_of(shared, i).original);
      if (i < first_bin) return;
      sum((i - first_bin) / ExactSum::bins).close(static_cast<int>((i - first_bin) % ExactSum::bins));
    });
    HookCall reading = pass.reading, beginning = pass.beginning;
    beginning.begin(shared.progress.value());
    if (!reading.begin(shared.progress.value())) return;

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

    Block::for_each(changed_words, [&](std::uint32_t i) {
      copy_word(word_of(shared, i).original, word_of(shared, i).copy);
    });
  }

  struct Word {
    std::byte *copy, *original;
  };
  // Counts through all the copies.
  HD Word word_of(Shared& shared, std::uint32_t index) const {
    Word word{};
    const auto look_in = [&](auto& copy, void* original) {
      if (index < copy.size) word = {copy.bytes + 4 * index, static_cast<std::byte*>(original) + 4 * index};
      index -= copy.size;
    };
    look_in(shared.kernel, pass.device_struct);
    look_in(shared.measured, pass.measured);
    look_in(shared.geometry, pass.geometry);
    look_in(shared.progress, &pass.reading.report.status->progress);
    return word;
  }

  HD static void copy_word(void* to, const void* from) {
    memcpy(__builtin_assume_aligned(to, 4), __builtin_assume_aligned(from, 4), 4);
  }

  HD void copy_ramped_words(Shared& shared, std::int64_t step) const {
    const auto* now = pass.ramped.at<std::uint32_t>(step);
    const auto* before = pass.ramped.at<std::uint32_t>(step - 1);
    for (std::uint32_t word = 0; word < Copy<K>::size; ++word) {
      if (now[word] != before[word]) copy_word(word_of(shared, word).copy, now + word);
    }
  }

  HD void take_totals(Shared& shared, const double* of_forces, std::int64_t step) const {
    Measured& measured = shared.measured.value();
    measured = {{shared.totals[0], 0, 0}};
    if constexpr (Hooks<K>::needs_pressure) {
      const Box& box = shared.geometry.value().box;
      const Tail tail = *pass.tails.at<Tail>(step);
      const double tail_virial = quotient(tail.virial, box.volume());
      for (int axis = 0; axis < box.dimensions; ++axis) {
        measured.twice_kinetic[axis] = shared.totals[axis];
        measured.virial[axis] = of_forces[axis] + tail_virial;
      }
      measured.potential_energy = quotient(tail.energy, box.volume());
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
