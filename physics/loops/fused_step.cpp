#include "physics/loops/fused_step.hpp"

#include "runtime/device/simd.hpp"

namespace perdure::engine {
namespace {

// The first draw of each particle of a block. It costs more than the rest of a step's hooks, unless it is
// made in vectors.
struct Normals {
  alignas(64) Real x[FusedStep::block_size], y[FusedStep::block_size], z[FusedStep::block_size];

  void draw(const HookCall& when, const ParticleArrays& particles, SlotRange slots) {
    alignas(64) std::uint32_t ranks[FusedStep::block_size]{};
    for (std::uint32_t slot = slots.begin; slot < slots.end; ++slot)
      ranks[slot - slots.begin] = particles.tags[slot].id_index;
    // A function of its own, since g++ vectorises no loop whose body declares a struct.
    const auto draw_one = [&, key = when.noise_key, step = when.step.number](std::size_t k) {
      const Vec3 normal = Noise(key, step, ranks[k]).normal3(0);
      x[k] = normal.x, y[k] = normal.y, z[k] = normal.z;
    };
    with_vectors(vector_width(), [&]<std::size_t>() {
#pragma omp simd
      for (std::size_t k = 0; k < FusedStep::block_size; ++k) draw_one(k);
    });
  }
};

template <FusedStep::Work work, Splitting splitting>
void call_hooks_as(FusedStep fused, const ParticleArrays particles, SlotRange slots) {
  fused.work = work, fused.splitting = splitting;  // as constants
  Normals normals;
  if constexpr (splitting == Splitting::baoab) normals.draw(fused.before, particles, slots);
  for (std::uint32_t slot = slots.begin, k = 0; slot < slots.end; ++slot, ++k) {
    Particle particle(particles, slot, particles.forces[slot], fused.moved_positions);
    if constexpr (splitting == Splitting::baoab)
      particle.set_first_normals({normals.x[k], normals.y[k], normals.z[k]});
    fused.call_hooks(particle);
  }
}

}  // namespace

void FusedStep::call_hooks(const ParticleArrays& particles, SlotRange slots) const {
  if (work == Work::kick_and_measure)
    return call_hooks_as<Work::kick_and_measure, Splitting::none>(*this, particles, slots);
  if (splitting == Splitting::baoab)
    return call_hooks_as<Work::kick_and_move, Splitting::baoab>(*this, particles, slots);
  call_hooks_as<Work::kick_and_move, Splitting::velocity_verlet>(*this, particles, slots);
}

}  // namespace perdure::engine
