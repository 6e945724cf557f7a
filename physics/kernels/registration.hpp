#pragma once

#include <concepts>
#include <new>
#include <type_traits>

#include "physics/kernels/energy_forms.hpp"
#include "physics/kernels/launch_pairs.hpp"
#include "physics/kernels/read_state.hpp"
#include "physics/kernels/registry.hpp"
#include "physics/loops/external_loop.hpp"
#include "physics/loops/global_loop.hpp"
#include "physics/loops/integrator_loop.hpp"
#include "physics/loops/term_loop.hpp"

// From a kernel's struct to its KernelType. A wrong shape stops at one static_assert, and nothing more is
// compiled.
namespace perdure::engine::registration {

template <class K>
concept Named = requires {
  { K::name } -> std::convertible_to<const char*>;
};
template <class K>
concept PlainData = std::is_trivially_copyable_v<K> && std::is_default_constructible_v<K> && alignof(K) <= 16;
template <class K>
concept ServesAllTypes = requires {
  requires K::serves_all_types;
};
template <class K>
concept HasDefaultCutoff = requires(const K kernel) {
  kernel.default_cutoff();
};
template <class K>
concept AngleKernel = requires(const K kernel, Real theta) {
  { kernel(theta) } -> std::same_as<AngleTerm>;
};
template <class K>
concept CrossKernel = requires(const K kernel, Real phi, Real psi) {
  { kernel(phi, psi) } -> std::same_as<CrossTerm>;
};
template <class K>
concept ExternalKernel = requires(const K kernel, const Body& body, const Step& step) {
  { kernel(body, step) } -> std::same_as<ExternalTerm>;
};

// A kernel with a call operator may use the name `energy` as it likes.
template <class K>
concept HasCallOperator = DistanceKernel<K> || CentralKernel<K> || VectorKernel<K> || AngleKernel<K> ||
    CrossKernel<K> || ExternalKernel<K>;
// The struct that the loops get: K, or one that differentiates its energy.
template <class K, Family family>
using WithForces = typename decltype(energy_forms::adapted<K, family, HasCallOperator<K>>())::type;

template <auto function>
struct FunctionTag {};
template <class K>
concept InheritsKick =
    std::same_as<FunctionTag<&K::after_forces>, FunctionTag<&VelocityVerlet::after_forces>>;
template <class K, class Base>
concept InheritsHooks = std::derived_from<K, Base> && InheritsKick<K> &&
    std::same_as<FunctionTag<&K::before_forces>, FunctionTag<&Base::before_forces>>;

// A hook of the wrong signature would otherwise be passed over in silence.
#define PERDURE_HAS_WRONG_FORM(hook, is_right) (requires { &K::hook; } && !(is_right))

template <class K>
constexpr bool has_valid_hooks() {
  using Has = Hooks<K>;
  constexpr bool per_particle = Has::before_forces &&
                                !PERDURE_HAS_WRONG_FORM(after_forces, Has::after_forces) &&
                                !PERDURE_HAS_WRONG_FORM(enter, Has::enter);
  constexpr bool measure = !PERDURE_HAS_WRONG_FORM(measure, Has::measure);
  constexpr bool global = !PERDURE_HAS_WRONG_FORM(before_enter, Has::before_enter) &&
                          !PERDURE_HAS_WRONG_FORM(start, Has::start) &&
                          !PERDURE_HAS_WRONG_FORM(begin_step, Has::begin_step) &&
                          !PERDURE_HAS_WRONG_FORM(end_step, Has::end_step);
  constexpr bool interval = !PERDURE_HAS_WRONG_FORM(coupling_interval, Has::has_interval && Has::end_step);
  constexpr bool small = sizeof(K) <= integrator_bytes_max;
  static_assert(per_particle,
                "perdure: an integrator needs `HD void before_forces(Particle& p, const Step& step) const`; "
                "after_forces and enter have that form too");
  static_assert(measure, "perdure: write `HD void measure(const Particle& p, Sums& sums) const`");
  static_assert(global,
                "perdure: before_enter, start, begin_step and end_step have the form `HD void "
                "end_step(System& system)`");
  static_assert(small, "perdure: an integrator's struct holds at most 1024 bytes");
  static_assert(interval,
                "perdure: write `int coupling_interval() const`, and give the integrator an end_step");
  return per_particle && measure && global && interval && small;
}

template <class K, Family family>
constexpr bool has_valid_shape() {
  static_assert(Named<K>, "perdure: a kernel needs `static constexpr auto name = \"my_kernel\";`");
  static_assert(PlainData<K>,
                "perdure: a kernel holds plain numbers only: no std::vector, std::string, virtual function "
                "or constructor arguments");
  constexpr bool pair = family != Family::pair || DistanceKernel<K> || CentralKernel<K> || VectorKernel<K>;
  constexpr bool bond = family != Family::bond || DistanceKernel<K> || CentralKernel<K>;
  constexpr bool angle =
      (family != Family::angle && family != Family::dihedral && family != Family::improper) || AngleKernel<K>;
  constexpr bool crossterm = family != Family::crossterm || CrossKernel<K>;
  constexpr bool external = family != Family::external || ExternalKernel<K>;
  static_assert(pair,
                "perdure: a pair kernel needs `HD auto energy(auto r) const`, with both `auto`, not `Real`; "
                "or `HD PairTerm operator()(Real r2) const`, or the same of a `const Pair&`");
  static_assert(bond,
                "perdure: a bond kernel needs `HD auto energy(auto r) const`, with both `auto`, not `Real`; "
                "or `HD PairTerm operator()(Real r2) const`, or the same of a `const Pair&`");
  static_assert(angle,
                "perdure: an angle, dihedral or improper kernel needs `HD auto energy(auto theta) const`, "
                "with both `auto`, not `Real`; or `HD AngleTerm operator()(Real theta) const`");
  static_assert(crossterm,
                "perdure: a crossterm kernel needs `HD auto energy(auto phi, auto psi) const`, with each "
                "`auto`, not `Real`; or `HD CrossTerm operator()(Real phi, Real psi) const`");
  static_assert(
      external,
      "perdure: an external kernel needs `HD auto energy(auto body) const`, which depends on the body's "
      "position or direction; or `HD ExternalTerm operator()(const Body& body, const Step& step) const`");
  if constexpr (family == Family::integrator) return Named<K> && PlainData<K> && has_valid_hooks<K>();
  return Named<K> && PlainData<K> && pair && bond && angle && crossterm && external;
}

template <class K>
KernelType new_type(Family family, const char* source_file, const char* source_hash) {
  // The linker keeps one copy of this variable for all structs of K's name, as it does of their functions.
  static const std::pair first{source_file, source_hash};
  require_one_definition(first, {source_file, source_hash});
  return {.family = family, .source_file = source_file, .source_hash = source_hash};
}

template <class K>
auto default_cutoff_of() -> double (*)(const void* kernel) {
  if constexpr (HasDefaultCutoff<K>)
    return [](const void* kernel) -> double { return static_cast<const K*>(kernel)->default_cutoff(); };
  return nullptr;
}

template <class K>
void add_common(KernelType& type) {
  constexpr bool declares = requires(K k, Parameters & p) { k.parameters(p); };
  constexpr bool prepares = requires(K k) { k.prepare(); };
  constexpr bool prepares_in_context = requires(K k, const Context& c) { k.prepare(c); };
  static_assert(!PERDURE_HAS_WRONG_FORM(parameters, declares), "perdure: write `void parameters(auto& p)`");
  static_assert(!PERDURE_HAS_WRONG_FORM(prepare, prepares || prepares_in_context),
                "perdure: write `void prepare()` or `void prepare(const Context& context)`");

  type.name = K::name;
  if constexpr (requires { K::summary; }) type.summary = K::summary;
  if constexpr (requires { K::if_not_finite; }) type.if_not_finite = K::if_not_finite;
  type.size = sizeof(K);
  type.construct = [](void* kernel) { new (kernel) K(); };
  if constexpr (declares) {
    K sample{};
    Parameters parameters(&sample);
    sample.parameters(parameters);
    type.parameters = std::move(parameters.list);
    type.allows_other_keys = parameters.open;
  }
  if constexpr (requires(K k, KernelSetup & s) { k.load(s); }) {
    type.load = [](void* kernel, KernelSetup& setup) { static_cast<K*>(kernel)->load(setup); };
  }
  type.prepare = []([[maybe_unused]] void* kernel, [[maybe_unused]] const Context& context) {
    if constexpr (prepares) static_cast<K*>(kernel)->prepare();
    if constexpr (prepares_in_context) static_cast<K*>(kernel)->prepare(context);
  };
}

#undef PERDURE_HAS_WRONG_FORM

template <class K>
PairForce evaluate_on_host(const void* entry, const Pair& pair, Shift shift) {
  const auto& own = *static_cast<const Entry<K>*>(entry);
  energy_forms::check(own.kernel, pair);
  return evaluate_pair(own, pair, shift);
}

template <class K>
void add_pair(KernelType& type) {
  type.pair.distance_only = DistanceKernel<K>;
  type.pair.central = DistanceKernel<K> || CentralKernel<K>;
  type.pair.takes_tiles = TileKernel<K>;
  type.pair.is_reciprocal = Reciprocal<K>;
  type.pair.is_symmetric = DeclaresSymmetry<K>;
  type.pair.is_long_ranged = requires { requires K::is_long_ranged; };
  if constexpr (requires { K::default_shift; }) type.pair.default_shift = K::default_shift;
  type.pair.default_cutoff = default_cutoff_of<K>();
  if constexpr (TableKernel<K>)
    type.pair.is_piecewise = [](const void* kernel) {
      return static_cast<const K*>(kernel)->table.has_breaks();
    };
  if constexpr (requires { requires K::has_mesh; })
    type.pair.ewald = [](void* kernel) -> EwaldRealSpace* { return static_cast<K*>(kernel); };
  type.pair.evaluate = evaluate_on_host<K>;
  type.pair.launch = launch_pairs<K>;
}

template <class K, int members>
void add_term(KernelType& type) {
  if constexpr (requires { std::string(K::default_on); }) type.default_on = K::default_on;
  type.term.members = members;
  type.term.evaluate = [](const void* bytes, Real coordinate, [[maybe_unused]] Real second) -> CrossTerm {
    const K& kernel = *static_cast<const K*>(bytes);
    if constexpr (members == 2 && !DistanceKernel<K>) {
      const PairTerm term = kernel(stand_in_bond(coordinate));
      return {term.energy, term.force_over_r * coordinate};
    } else if constexpr (members == 2) {
      const PairTerm term = kernel(coordinate * coordinate);
      return {term.energy, term.force_over_r * coordinate};
    } else if constexpr (members == 5) {
      return kernel(coordinate, second);
    } else {
      const AngleTerm term = kernel(coordinate);
      return {term.energy, term.torque};
    }
  };
  if constexpr (members == 2 && !DistanceKernel<K>) type.pair.evaluate = evaluate_on_host<K>;
  type.term.launch = launch_terms<K, members>;
}

template <class K>
void add_external(KernelType& type) {
  type.external.evaluate = [](const void* kernel, const Body& body, const Step& step) {
    return (*static_cast<const K*>(kernel))(body, step);
  };
  type.external.launch = launch_external<K>;
}

template <class K>
void add_integrator(KernelType& type) {
  auto& integrator = type.integrator;
  if constexpr (InheritsHooks<K, VelocityVerlet>) integrator.splitting = Splitting::velocity_verlet;
  if constexpr (InheritsHooks<K, Baoab>) {
    integrator.splitting = Splitting::baoab;
    const K sample{};
    integrator.baoab_offset = reinterpret_cast<const char*>(static_cast<const Baoab*>(&sample)) -
                              reinterpret_cast<const char*>(&sample);
  }
  integrator.inherits_kick = InheritsKick<K>;
  if constexpr (Hooks<K>::has_interval) {
    integrator.coupling_interval = [](const void* kernel) -> std::int64_t {
      return static_cast<const K*>(kernel)->coupling_interval();
    };
  }
  integrator.has_before_enter = Hooks<K>::before_enter;
  integrator.has_enter = Hooks<K>::enter;
  integrator.has_measure = Hooks<K>::measure;
  integrator.has_begin_step = Hooks<K>::begin_step;
  integrator.has_end_step = Hooks<K>::end_step;
  integrator.needs_pressure = Hooks<K>::needs_pressure;
  integrator.conserves_momentum = requires { requires K::conserves_momentum; };
  integrator.removes_drift = requires { requires K::removes_drift; };
  integrator.rotates = requires { requires K::rotates; };
  integrator.prescribes_motion = requires { requires K::prescribes_motion; };
  if constexpr (requires(const K k) { k.scales_axis(0); }) {
    integrator.scales_axis = [](const void* kernel, int axis) -> bool {
      return static_cast<const K*>(kernel)->scales_axis(axis);
    };
  }
  integrator.is_overdamped = requires { requires K::is_overdamped; };
  integrator.is_heat_bath = requires { requires K::is_heat_bath; };
  integrator.relaxes = requires { requires K::relaxes; };
  if constexpr (requires(const K k) { bool{k.reports_half_step()}; }) {
    integrator.reports_half_step = [](const void* kernel) -> bool {
      return static_cast<const K*>(kernel)->reports_half_step();
    };
  }
  if constexpr (requires(const K k) { bool{k.stage_is_done()}; }) {
    integrator.stage_is_done = [](const void* kernel) -> bool {
      return static_cast<const K*>(kernel)->stage_is_done();
    };
  }
  if constexpr (requires(const K k) { std::string(k.stage_failure()); }) {
    integrator.stage_failure = [](const void* kernel) -> std::string {
      return static_cast<const K*>(kernel)->stage_failure();
    };
  }
  if constexpr (requires(K k, StateDeclaration & s) { k.state(s); }) {
    K sample{};
    StateDeclaration declaration(&sample);
    sample.state(declaration);
    integrator.state = std::move(declaration.fields);
  }
  if constexpr (requires(K k, Observables & o, const Thermo& t) { k.observables(o, t); }) {
    integrator.observe = [](const void* kernel, Observables& observables, const Thermo& thermo) {
      K(*static_cast<const K*>(kernel)).observables(observables, thermo);
    };
  }
  integrator.particle_pass = launch_particle_pass<K>;
  if constexpr (Hooks<K>::global) integrator.global_pass = launch_global_pass<K>;
}

template <class Written, Family family>
bool register_struct(const char* source_file, const char* source_hash) {
  using K = WithForces<Written, family>;
  KernelType type = new_type<K>(family, source_file, source_hash);
  if constexpr (has_valid_shape<K, family>()) {
    add_common<K>(type);
    if constexpr (family != Family::integrator) add_read_state<K>(type);
    if constexpr (family == Family::pair) add_pair<K>(type);
    if constexpr (family == Family::bond) add_term<K, 2>(type);
    if constexpr (family == Family::angle) add_term<K, 3>(type);
    if constexpr (family == Family::dihedral || family == Family::improper) add_term<K, 4>(type);
    if constexpr (family == Family::crossterm) add_term<K, 5>(type);
    if constexpr (family == Family::external) add_external<K>(type);
    if constexpr (family == Family::integrator) add_integrator<K>(type);
  }
  return register_kernel(std::move(type));
}

}  // namespace perdure::engine::registration
