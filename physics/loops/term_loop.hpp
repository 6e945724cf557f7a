#pragma once

#include <algorithm>
#include <utility>

#include "physics/loops/bond_pair.hpp"
#include "physics/loops/term_access.hpp"
#include "runtime/device/for_each.hpp"
#include "runtime/device/simd.hpp"

// The loop that computes each bonded term.
namespace perdure::engine {

template <class K, int members>
HD TermForces<members> evaluate_term(const K& kernel, const Vec3 (&bonds)[members - 1], const ForceJob& job,
                                     Real per_length) {
  if constexpr (members == 2) {
    const Real r2 = dot(bonds[0], bonds[0]);
    const PairTerm term = kernel(r2);
    return {term.energy, {job.clamped(term.force_over_r, r2) * bonds[0]}};
  } else if constexpr (members == 3) {
    return angle_forces(kernel, bonds[0], bonds[1], per_length);
  } else if constexpr (members == 4) {
    return dihedral_forces(kernel, bonds[0], bonds[1], bonds[2]);
  } else {
    return crossterm_forces(kernel, bonds[0], bonds[1], bonds[2], bonds[3]);
  }
}

// Also fills in the bond vectors.
template <class K, int members>
HD TermForces<members> evaluate_record(const TermAccess<members>& access,
                                       const typename TermAccess<members>::TermRecord& record,
                                       Vec3 (&bonds)[members - 1]) {
  const ForceJob& job = access.job;
  if (!access.find_bonds(record, bonds)) return {};
  const K& kernel = job.entry<K>(record.words[TermList::type]).kernel;
  if constexpr (members == 2 && !DistanceKernel<K>) {
    const Pair pair = pair_of_bond(job, access.slot_of(record, 0), access.slot_of(record, 1), bonds[0]);
    const PairTerm term = kernel(pair);
    return {term.energy, {job.clamped(term.force_over_r, pair.r2) * bonds[0]}};
  } else {
    return evaluate_term<K, members>(kernel, bonds, job, job.particles.geometry->per_length);
  }
}

template <class K, int members>
struct TermLoop {
  TermAccess<members> access;

  HD bool begin() { return access.job.begin(); }
  HD bool starts_early() const { return access.job.follows_a_force(); }

  HD void operator()(std::uint32_t index) const {
    const auto record = access.record(index);
    Vec3 bonds[members - 1];
    const TermForces<members> result = evaluate_record<K>(access, record, bonds);
    access.store(record, bonds, result);
  }
};

// A thread for each particle. The members of a term have equal parts of its energy, so the virial that
// carries heat is each one's force times its place from their centroid.
template <class K, int members>
struct TermShares {
  TermAccess<members> access;

  HD void operator()(std::uint32_t slot) const {
    const TermList& terms = access.terms;
    const std::uint32_t id_index = access.job.particles.tags[slot].id_index;
    ParticleShare& share = access.job.shares[slot];
    for (std::uint32_t next = terms.starts[id_index]; next < terms.starts[id_index + 1]; ++next) {
      const auto record = access.record(terms.memberships[next] / members);
      const int member = static_cast<int>(terms.memberships[next] % members);
      Vec3 bonds[members - 1]{};
      TermForces<members> result = evaluate_record<K>(access, record, bonds);
      access.clamp(result);
      Vec3d place;
      for (int k = 0; k < members - 1; ++k)
        place += (k < member ? k + 1. : k + 1. - members) / members * bonds[k].template as<double>();
      const Vec3 force = access.force_on(member, record, result);
      share.energy += double{result.energy} / members;
      for (int part = 0; part < 9; ++part)
        share.virial[part / 3][part % 3] += place[part / 3] * force[part % 3];
    }
  }
};

#ifdef __CUDACC__
template <class K>
struct BondEndLoop {
  static constexpr int block = 128, resident_blocks = 10;
  TermAccess<2> queued;

  __device__ __forceinline__ void operator()() const {
    const std::uint32_t slot = blockIdx.x * block + threadIdx.x;
    TermAccess<2> access = queued;
    if (slot >= access.job.particles.count || !access.job.begin()) return;
    const std::uint32_t first = access.terms.starts[slot], last = access.terms.starts[slot + 1];
    if (first == last && !access.job.sets_forces) return;
    Vec3d total = access.job.total_force(slot, {});
#pragma unroll 1
    for (std::uint32_t next = first; next < last; ++next) {
      const BondEnd end = access.terms.ends[next];
      const TermAccess<2>::TermRecord record{end.words[0], end.words[1], end.words[2], end.words[3]};
      Vec3 bonds[1];
      const TermForces<2> result = evaluate_record<K>(access, record, bonds);
      const bool leads = record.words[TermList::members] == slot;
      if (leads) access.measure(bonds, result);
      total += (leads ? access.force_on(0, record, result) : access.force_on(1, record, result)).as<double>();
    }
    access.job.particles.forces[slot] = total;
  }
};
#endif

namespace cpu {

template <class K, int members, bool one_type>
void evaluate_terms(const ForceJob job, std::size_t size, TermBatch<members>& batch) {
  const Entry<K>* const entries = &job.entry<K>(0);
  const K only = entries[batch.type[0]].kernel;  // a copy, which no store can alias
  const Real per_length = job.particles.geometry->per_length;
  // A function of its own, since g++ vectorises no loop whose body declares a struct.
  const auto evaluate = [&](std::size_t k) {
    [&]<int... bond>(std::integer_sequence<int, bond...>) {
      const Vec3 bonds[]{batch.at(batch.bonds[bond], k)...};
      const TermForces<members> result =
          evaluate_term<K, members>(one_type ? only : entries[batch.type[k]].kernel, bonds, job, per_length);
      batch.energy[k] = result.energy;
      (batch.set(batch.forces[bond], k, result.forces[bond]), ...);
    }
    (std::make_integer_sequence<int, members - 1>());
  };
#pragma omp simd
  for (std::size_t k = 0; k < size; ++k) evaluate(k);
}

template <class K, int members>
void term_loop(const TermAccess<members>& access, std::uint32_t begin, std::uint32_t end) {
  TermBatch<members> batch;
  for (; begin < end; begin += batch.capacity) {
    const std::uint32_t size = math::min(end - begin, std::uint32_t{batch.capacity});
    batch.load(access, begin, size);
    with_vectors(vector_width(), [&]<std::size_t width>() {
      const std::size_t padded = (size + width - 1) / width * width;
      batch.has_one_type ? evaluate_terms<K, members, true>(access.job, padded, batch)
                         : evaluate_terms<K, members, false>(access.job, padded, batch);
    });
    batch.store(access, begin, size);
  }
}

}  // namespace cpu

template <class K, int members>
void launch_terms(Device& device, const ForceJob& job, const TermList& terms) {
  TermAccess<members> access{job, terms};
  if (job.shares != nullptr)
    return for_each(device, K::name, job.particles.count, TermShares<K, members>{access});
#ifdef __CUDACC__
  if constexpr (members == 2) {
    if (terms.ends != nullptr) return launch(device, K::name, job.particles.count, BondEndLoop<K>{access});
  }
  // Even without terms, since the launches that follow a force may start early.
  if (device.is_gpu())
    launch(device, K::name, std::max(terms.count, 1U),
           gpu::Each<TermLoop<K, members>>{terms.count, {access}});
#endif
  if (!device.is_gpu() && access.job.begin()) {
    launch_on_cpu(device, K::name, [&] {
      device.team().for_ranges(terms.count, [&](std::uint32_t begin, std::uint32_t end) {
        if constexpr (members == 2 && !DistanceKernel<K>) {
          for (; begin < end; ++begin) TermLoop<K, 2>{access}(begin);
        } else {
          cpu::term_loop<K>(access, begin, end);
        }
      });
    });
  }
}

}  // namespace perdure::engine
