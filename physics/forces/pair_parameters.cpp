#include "physics/forces/pair_parameters.hpp"

#include <algorithm>

#include "physics/forces/tabulated/formula_kernels.hpp"
#include "physics/kernels/shared_keys.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine {
namespace {

std::optional<Setting> find_in_order(const Setting& params, const std::string& a, const std::string& b) {
  const std::optional<Setting> row = params.find(a);
  return row ? row->find(b) : std::nullopt;
}

}  // namespace

std::optional<Setting> find_pair(const Setting& params, const std::string& a, const std::string& b) {
  const std::optional<Setting> forward = find_in_order(params, a, b);
  const std::optional<Setting> backward = find_in_order(params, b, a);
  if (a != b && forward && backward)
    backward->refuse(fmt::format("this is the same pair as params.{}.{}; give it once", a, b));
  return forward ? forward : backward;
}

std::optional<Setting> find_pair(const KernelType& type, const Setting& params, const std::string& a,
                                 const std::string& b) {
  return type.pair.is_reciprocal ? find_pair(params, a, b) : find_in_order(params, a, b);
}

Mixing mixing_of(const Setting& force) {
  return Mixing{force.choice_or("mixing", {"none", "lorentz-berthelot", "geometric"}, 0)};
}

double mix(Mixing rule, Mix how, double a, double b) {
  if (a == b) return a;
  return rule == Mixing::lorentz_berthelot && how == Mix::as_length ? (a + b) / 2 : math::sqrt(a * b);
}

std::vector<BoundKernel::Derived> mix(const KernelType& type, Mixing rule, const BoundKernel& a,
                                      const BoundKernel& b, const std::vector<Setting>& given) {
  std::vector<BoundKernel::Derived> derived;
  for (const Parameter& parameter : type.parameters) {
    const auto gives = [&](const Setting& table) { return table.find(parameter.name).has_value(); };
    if (parameter.mix == Mix::never || std::any_of(given.begin(), given.end(), gives)) continue;
    const auto at = [&](double progress) {
      return mix(rule, parameter.mix, a.value(parameter, progress), b.value(parameter, progress));
    };
    derived.push_back({parameter.name, at(0), at(1)});
  }
  return derived;
}

std::optional<Setting> switch_start(const Setting& force, const KernelType& type) {
  const std::string key = "switch_from";
  const bool is_parameter = declares(type, key) ||
                            (type.name == formula::KernelBase::name && formula::has_formula_with(force, key));
  return is_parameter ? std::nullopt : force.find(key);
}

SwitchKeys switch_of(const Setting& force, const KernelType& type, DefaultKeys& defaults) {
  const auto from = switch_start(force, type);
  const auto chosen = engine_key(force, type, "switch");
  if (chosen && !from) chosen->refuse("needs `switch_from`, the distance at which it begins");
  if (!from) return {};
  if (type.pair.gathers)
    from->refuse("a force that gathers cannot be switched; its kernel must end at zero itself");
  if (!type.pair.central) from->refuse("only a central force can be switched");
  if (type.pair.ewald != nullptr)
    from->refuse(
        R"(it would spoil the Ewald sum; give the switched potential a force of its own, beside "pme")");
  const int form = chosen ? defaults.choice_or(force, "switch", {"quintic", "charmm"}, 0) : 0;
  return {form == 0 ? PairSwitch::Form::quintic : PairSwitch::Form::charmm, from->non_negative()};
}

void SwitchKeys::check(const Setting& force, Shift shift, double cutoff, double others_cutoff) const {
  if (form == PairSwitch::Form::none) return;
  const Setting blamed = force.at("switch_from");
  if (cutoff != others_cutoff) blamed.refuse("a switch needs one `cutoff` for all pairs of types");
  if (!(from < cutoff)) blamed.refuse(fmt::format("must be below the cutoff of {:g}", cutoff));
  if (shift != Shift::none) blamed.refuse(R"(a switched potential ends at zero, so give it shift = "none")");
}

TailWeights tail_weights_of(const Setting& force, DefaultKeys& defaults) {
  const auto given = force.find("tail_correction");
  if (!given || given->kind() != Setting::Kind::text)
    return defaults.boolean_or(force, "tail_correction", false) ? TailWeights::by_population
                                                                : TailWeights::none;
  if (given->text() != "openmm") given->refuse(R"(must be true, false or "openmm")");
  return TailWeights::openmm;
}

// OpenMM takes the mean over all pairs and each particle with itself.
double pairs_in_tail(TailWeights weights, const std::vector<double>& populations, std::size_t a,
                     std::size_t b, double particles) {
  if (weights == TailWeights::by_population) return populations[a] * populations[b] / 2;
  return populations[a] * (populations[b] + (a == b ? 1 : 0)) / 2 * particles / (particles + 1);
}

void refuse_mesh_keys_elsewhere(const std::vector<Setting>& sources) {
  const auto refuse_in = [](const Setting& table) {
    for (const char* key :
         {"cutoff", "accuracy", "alpha", "grid", "grid_lengths", "order", "dielectric", "slab_factor"}) {
      if (const auto given = table.find(key))
        given->refuse("an Ewald sum has one value of this for all types and stages; write it beside `kind`");
    }
  };
  if (sources.size() > 1) refuse_in(sources.front());
  for (const Setting& source : sources) {
    const Setting params = source.find("params").value_or(Setting());
    for (const Setting& row : params.entries()) {
      for (const Setting& table : row.entries()) refuse_in(table);
    }
  }
}

bool has_bonds(const SystemView& system) {
  return system.has_terms(term_kind::bonds) || system.has_terms(term_kind::constraints) ||
         system.has_terms(term_kind::virtual_sites);
}

std::array<Real, 3> bonded_weights_of(const Setting& force, bool has_bonds, DefaultKeys& defaults) {
  constexpr std::array<Real, 3> in_full{1, 1, 1};
  const std::optional<Setting> given = force.find("bonded_weights");
  if (!given) return in_full;
  if (given->list().size() != 3)
    given->refuse("must hold three weights, for pairs one, two and three bonds apart");
  std::array<Real, 3> weights{};
  for (std::size_t k = 0; k < 3; ++k) {
    const double weight = given->list()[k].real();
    if (weight < 0 || weight > 1) given->list()[k].refuse("must be from 0 to 1");
    weights[k] = static_cast<Real>(weight);
  }
  if (weights == in_full) defaults.add(*given);
  return has_bonds ? weights : in_full;
}

}  // namespace perdure::engine
