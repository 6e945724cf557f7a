#pragma once

#include <algorithm>
#include <string_view>

#include "physics/kernels/gather_energies.hpp"
#include "physics/kernels/read_state.hpp"
#include "physics/kernels/registration.hpp"
#include "physics/loops/gather_loop_cpu.hpp"
#ifdef __CUDACC__
#include "physics/loops/cuda/gather_loop.cuh"
#endif

// From a gather kernel's struct to its KernelType.
namespace perdure::engine::registration {

// As in "eam sums", so that a profile tells the two passes apart.
template <class K>
inline constexpr auto gather_launch_name = [] {
  constexpr std::string_view kind = K::name, suffix = " sums";
  std::array<char, kind.size() + suffix.size() + 1> name{};
  std::copy(suffix.begin(), suffix.end(), std::copy(kind.begin(), kind.end(), name.begin()));
  return name;
}();

template <class K>
void launch_gather(Device& device, const ForceJob& job, const GatherLaunch& gather) {
  const char* name = gather_launch_name<K>.data();
  if (!gather.takes_rows && !gather.pairs.reads_fine_bits && !gather.pairs.list.has_images) {
#ifdef __CUDACC__
    if (device.is_gpu()) return gpu::gather_loop<K>(device, name, job, gather);
#endif
    if constexpr (std::same_as<GatheredSum<K>, Real> && Reciprocal<K>) {
      ForceJob now = job;
      if (now.begin()) launch_on_cpu(device, name, [&] { cpu::GatherLoop<K>(device, now, gather).run(); });
      return;
    }
  }
  for_each(device, name, job.particles.count, GatherRows<K>{job, gather});
}

template <class K>
constexpr bool has_gather_shape() {
  constexpr bool gathers = GathersByDistance<K> || GathersByPair<K>;
  static_assert(gathers,
                "perdure: a gather kernel needs `HD auto density(auto r) const`, `embedding(auto rho)` and "
                "`energy(auto r)`; or `HD Real gather(Real r2) const`, or the same of a `const "
                "Pair&`; it may also return a Vec3, or a std::array of up to 16 Reals");
  if constexpr (gathers) {
    constexpr bool embeds = Embeds<K> || !requires { &K::embed; };
    constexpr bool acts = !embeds || HasPairPass<K> || (NamesValue<K> && !requires { &K::operator(); });
    constexpr bool has_cutoff = !ServesAllTypes<K> || HasDefaultCutoff<K>;
    constexpr bool selects =
        !SelectsTypes<K> || (ServesAllTypes<K> && (DeclaresSymmetry<K> || !Reciprocal<K>));
    static_assert(embeds,
                  "perdure: write `HD gather::Embedding<Real> embed(const Body& body, Real sum) const`, with "
                  "the type that `gather` returns for the sum");
    static_assert(acts,
                  "perdure: a gather kernel needs `HD PairTerm operator()(const Pair& pair, Real first, Real "
                  "second) const`, with the type of its values, or else a `value_name`");
    static_assert(has_cutoff,
                  "perdure: a kernel that serves all types needs `double default_cutoff() const`");
    static_assert(selects, "perdure: `select_types` needs `serves_all_types` and `is_symmetric`");
    if constexpr (embeds && acts && !HasPairPass<K>) {
      static_assert(
          !energy_forms::Gives<K, DualDistance, DualDistance>,
          "perdure: beside `gather`, an `energy` would not be called; move it to a pair kernel of its own");
    }
    return embeds && acts && has_cutoff && selects;
  }
  return false;
}

template <class K>
void add_gather(KernelType& type) {
  using Kernel = WithValues<K>;
  add_common<Kernel>(type);
  add_read_state<Kernel>(type);
  if constexpr (HasPairPass<K>) {
    add_pair<Kernel>(type);
  } else {
    type.pair.central = true;
    type.pair.is_reciprocal = Reciprocal<K>;
    type.pair.default_cutoff = default_cutoff_of<Kernel>();
  }
  type.pair.gathers = true;
  type.pair.serves_all_types = ServesAllTypes<K>;
  if constexpr (NamesValue<K>) {
    const Kernel sample{};
    const auto offset =
        reinterpret_cast<const char*>(&sample.named_values) - reinterpret_cast<const char*>(&sample);
    type.shared_state.push_back({K::value_name, StateField::Kind::per_particle,
                                 static_cast<std::size_t>(offset), Scalar::f32, reals_in<GatheredValue<K>>});
  }

  GatherLoops loops{
      "the sum over the neighbours of particle {}, or its energy, is not finite or out of range",
      sizeof(GatheredValue<K>)};
  if constexpr (requires { K::if_out_of_range; }) loops.if_out_of_range = K::if_out_of_range;
  loops.point_to_values = [](void* kernel, std::byte* by_slot) {
    static_cast<Kernel*>(kernel)->gathered_values = reinterpret_cast<GatheredValue<K>*>(by_slot);
  };
  if constexpr (SelectsTypes<K>)
    loops.select_types = [](void* kernel, int first, int second) {
      static_cast<Kernel*>(kernel)->select_types(first, second);
    };
  loops.evaluate_alone = evaluate_alone<K>;
  loops.launch = launch_gather<K>;
  if constexpr (HasPairPass<K>) loops.add_heat_shares = launch_image_loop<ForHeatShares<K>>;
  type.loops = std::make_shared<const GatherLoops>(std::move(loops));
}

template <class Written>
bool register_gather(const char* source_file, const char* source_hash) {
  using K = typename decltype(energy_forms::gathering_form<Written>())::type;
  KernelType type = new_type<K>(Family::pair, source_file, source_hash);
  // What all kernels need is asked as of a family with no call operator to check.
  if constexpr (has_valid_shape<K, Family::site>() && has_gather_shape<K>()) add_gather<K>(type);
  return register_kernel(std::move(type));
}

}  // namespace perdure::engine::registration
