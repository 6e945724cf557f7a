#include "physics/mesh/mesh_job.hpp"
#include "runtime/device/for_each.hpp"

namespace perdure::engine::mesh {
namespace {

// Each particle goes through its partners in a fixed order.
template <bool measures>
struct CorrectPairs {
  static constexpr std::uint32_t at_once = 4;  // whose loads a GPU thread waits for together

  ForceJob job;
  EwaldRealSpace ewald;
  WeightedPairs pairs;

  HD bool begin() { return job.begin(); }
  HD bool starts_early() const { return job.follows_a_force(); }

  HD void operator()(std::uint32_t index) const {
    const ParticleArrays& particles = job.particles;
    // In id order the partners lie side by side, but a domain has only some of the ids.
    const bool is_by_id = particles.count == particles.total;
    const std::uint32_t id_index = is_by_id ? index : particles.tags[index].id_index;
    const std::uint32_t slot = is_by_id ? particles.slots[index] : index, end = pairs.starts[id_index + 1];
    const PositionType position = particles.positions[slot];
    const Real own = particles.charge(slot);
    Vec3d total;
    for (std::uint32_t first = pairs.starts[id_index]; first < end; first += at_once) {
      Vec3 separations[at_once];
      Real strengths[at_once];
      std::uint32_t others[at_once];
      bool leads[at_once];
      PERDURE_UNROLL
      for (std::uint32_t k = 0; k < at_once; ++k) {
        const std::uint32_t partner = pairs.partners[math::min(first + k, end - 1)];
        others[k] = particles.slots[partner & NeighborView::slot_mask];
        leads[k] = id_index < (partner & NeighborView::slot_mask);
        separations[k] = particles.geometry->to_length.separation(position, particles.positions[others[k]]);
        strengths[k] = -missing(partner) * ewald.strength * (own * particles.charges[others[k]]);
      }
      PERDURE_UNROLL
      for (std::uint32_t k = 0; k < at_once; ++k) {
        if (first + k < end)
          total += force_of(particles.refined(separations[k], slot, others[k]), strengths[k], leads[k]);
      }
    }
    await_earlier_launches();
    job.add_force(slot, total);
  }

  HD Real missing(std::uint32_t partner) const {
    const std::uint32_t bonds = partner >> NeighborView::bond_distance_shift;
    return bonds == 0   ? pairs.missing[0]
           : bonds == 1 ? pairs.missing[1]
           : bonds == 2 ? pairs.missing[2]
                        : pairs.missing[3];
  }

  // Either end gives the same energy and virial, so one of them adds these.
  HD Vec3d force_of(Vec3 separation, Real strength, bool leads) const {
    const Real r2 = dot(separation, separation);
    const Vec3 force = (strength * ewald.mesh_force_over_r(r2)) * separation;
    if (measures && leads) {
      // These are large and all alike, and nearly cancel the self energy, so a float's errors would add up.
      const double r = math::max(math::sqrt(double{r2}), 1e-100);
      job.energy->add(static_cast<Real>(strength * math::erf(ewald.alpha * r) / r));
      job.add_virial(separation, force);
    }
    return force.as<double>();
  }
};

struct RequestPartners {
  const ImageId* tags;
  WeightedPairs pairs;
  Requests requests;

  HD void operator()(std::uint32_t slot) const {
    const std::uint32_t id_index = tags[slot].id_index;
    for (std::uint32_t next = pairs.starts[id_index]; next < pairs.starts[id_index + 1]; ++next)
      requests.need(pairs.partners[next] & NeighborView::slot_mask);
  }
};

}  // namespace

void request_partners(Device& device, const ParticleArrays& particles, const WeightedPairs& pairs,
                      const Requests& requests) {
  for_each(device, "request excluded partners", particles.count,
           RequestPartners{particles.tags, pairs, requests});
}

void correct_weighted_pairs(Device& device, const ForceJob& job, const EwaldRealSpace& ewald,
                            const WeightedPairs& pairs) {
  const auto run = [&](const auto& loop) { for_each(device, "mesh exclusions", job.particles.count, loop); };
  job.energy != nullptr ? run(CorrectPairs<true>{job, ewald, pairs})
                        : run(CorrectPairs<false>{job, ewald, pairs});
}

}  // namespace perdure::engine::mesh
