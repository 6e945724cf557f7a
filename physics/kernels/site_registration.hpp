#pragma once

#include "physics/api/three_body.hpp"
#include "physics/kernels/registration.hpp"
#include "physics/loops/site_job.hpp"
#include "runtime/device/for_each.hpp"

// From a site kernel's struct to its KernelType.
namespace perdure::engine::registration {

template <class K>
concept SiteKernel = requires(const K kernel, Site& site) {
  { kernel(site) } -> std::same_as<Real>;
};

template <class K>
struct EachSite {
  ForceJob job;
  SiteJob sites;

  HD bool begin() { return job.begin(); }

  HD void operator()(std::uint32_t slot) const {
    const SiteArrays& arrays = sites.arrays;
    // A copy, which no store of a gradient can alias.
    const K kernel = job.entry<K>(sites.has_one_entry ? 0 : job.particles.positions[slot].type).kernel;
    Site site(job.particles, slot, arrays.rows(slot), arrays.counts[slot], job.step);
    arrays.energies[slot] = kernel(site);
  }
};

template <class K>
void add_site(KernelType& type) {
  add_common<K>(type);
  add_read_state<K>(type);
  SiteLoops loops{.serves_all_types = ServesAllTypes<K>};
  loops.default_cutoff = default_cutoff_of<K>();
  if constexpr (requires(const K k) { k.scratch_size(); }) {
    loops.scratch_size = [](const void* kernel) -> int {
      return static_cast<const K*>(kernel)->scratch_size();
    };
  }
  loops.evaluate = [](const void* kernel, Site& site) { return (*static_cast<const K*>(kernel))(site); };
  loops.launch = [](Device& device, const ForceJob& job, const SiteJob& sites) {
    for_each(device, K::name, job.particles.count, EachSite<K>{job, sites});
  };
  type.loops = std::make_shared<const SiteLoops>(loops);
}

template <class K>
bool register_site(const char* source_file, const char* source_hash) {
  KernelType type = new_type<K>(Family::site, source_file, source_hash);
  static_assert(
      SiteKernel<K> || three_body_forms::ThreeBodyKernel<K>,
      "perdure: a site kernel needs `HD Real operator()(many_body::Site& site) const`, or else one or "
      "both of `HD auto two_body(auto r) const` and `HD auto three_body(auto r_ij, auto r_ik, auto "
      "cos_theta) const`");
  static_assert(!SiteKernel<K> || (three_body_forms::LacksPairs<K> && three_body_forms::LacksTriplets<K>),
                "perdure: beside a call operator, `two_body` and `three_body` would not be called; move them "
                "to a kernel of their own, or rename them if they are helpers");
  static_assert(
      requires(const K k) { k.scratch_size(); } || !requires { &K::scratch_size; },
      "perdure: write `int scratch_size() const`");
  static_assert(
      HasDefaultCutoff<K> || !requires { &K::default_cutoff; },
      "perdure: write `double default_cutoff() const`");
  if constexpr (has_valid_shape<K, Family::site>()) {
    if constexpr (SiteKernel<K>) {
      add_site<K>(type);
    } else if constexpr (three_body_forms::ThreeBodyKernel<K>) {
      add_site<three_body_forms::ThreeBody<K>>(type);
    }
  }
  return register_kernel(std::move(type));
}

}  // namespace perdure::engine::registration
