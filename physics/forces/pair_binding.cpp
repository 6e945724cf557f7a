// How a pair force gives each pair of types its kernel and cutoff.

#include <algorithm>
#include <map>

#include "physics/forces/pair_force.hpp"
#include "runtime/os/failure.hpp"
#include "runtime/settings/toml_text.hpp"

namespace perdure::engine {
namespace {

std::vector<std::string> keys_of_each_type(const KernelType& type) {
  std::vector<std::string> keys;
  for (const Parameter& parameter : type.parameters) {
    if (parameter.is_of_each_type) keys.push_back(parameter.name);
  }
  return keys;
}

}  // namespace

void PairKernelForce::bind(const ForceInputs& inputs, const Sources& sources, Variant& variant) {
  if (sources.size() > 1) allow_only(sources.front(), {"params", "cutoff", "shift"});
  for (const Setting& source : sources) check_names(source.find("params").value_or(Setting()));
  if (type().pair.ewald != nullptr) refuse_mesh_keys_elsewhere(sources);
  variant.shift = shift_of(sources, inputs.defaults);

  // Like pairs first: mixing reads them.
  const std::size_t types = names_.size();
  std::map<std::string, std::size_t> binding_by_key;
  std::vector<std::pair<std::size_t, std::size_t>> first_pairs;  // of each binding
  variant.binding_of.resize(types * types);
  const auto find_binding = [&](std::size_t a, std::size_t b) {
    std::string key = own_key(sources, a, b);
    if (a != b && mixing_ != Mixing::none)
      key += fmt::format("{} {}", variant.binding_of[a * types + a], variant.binding_of[b * types + b]);
    const auto [known, is_new] = binding_by_key.emplace(key, first_pairs.size());
    if (is_new) first_pairs.emplace_back(a, b);
    return known->second;
  };
  for (std::size_t offset = 0; offset < types; ++offset) {
    for (std::size_t a = 0, b = offset; b < types; ++a, ++b) {
      const std::size_t forward = variant.binding_of[a * types + b] = find_binding(a, b);
      variant.binding_of[b * types + a] = type().pair.is_reciprocal ? forward : find_binding(b, a);
    }
  }
  for (const auto& [a, b] : first_pairs)
    variant.bindings.push_back(bind_pair(inputs, sources, variant, a, b, first_pairs.size()));
  for (const Binding& binding : variant.bindings)
    switch_.check(spec().settings, variant.shift, binding.cutoff, variant.bindings.front().cutoff);
}

void PairKernelForce::bind_once(const ForceInputs& inputs) {
  std::vector<std::string> keys = common_force_keys();
  keys.emplace_back("params");
  check_keys_of_all_types(inputs, keys);
  bind_variants(inputs, [&](const Sources& sources, Variant& variant) {
    bind_all_types(inputs, sources, names_.size() * names_.size(), variant);
    Binding& binding = variant.bindings.front();
    binding.cutoff = default_cutoff(binding.kernel, {inputs.model.units, 0, inputs.system.box.dimensions});
  });
}

// Pairs with one key share a kernel, and so whatever it loads. Only tables go by what their `params` say:
// other kernels must read each value, to find those that are defaults.
std::string PairKernelForce::own_key(const Sources& sources, std::size_t a, std::size_t b) const {
  if (!keys_of_each_type(type()).empty()) return fmt::format("{} {};", a, b);
  std::string key;
  for (const Setting& source : sources) {
    if (const auto own = find_pair(type(), source.find("params").value_or(Setting()), names_[a], names_[b]))
      key += type().pair.is_piecewise != nullptr ? toml_text(*own, FileNames::absolute) : own->key();
    key += ";";
  }
  return key;
}

void PairKernelForce::check_names(const Setting& params) const {
  params.allow_only(names_);
  const std::vector<std::string> of_type = keys_of_each_type(type());
  std::vector<std::string> in_row = names_;
  in_row.insert(in_row.end(), of_type.begin(), of_type.end());
  for (const Setting& row : params.entries()) {
    row.allow_only(in_row);
    for (const Setting& table : row.entries()) {
      if (std::ranges::count(of_type, table.name()) > 0) continue;
      allow_only(table, {"cutoff"});
      for (const std::string& key : of_type) {
        if (const auto given = table.find(key))
          given->refuse(fmt::format("belongs to one type, as in {}", child_key(row.key(), key)));
      }
    }
  }
}

Shift PairKernelForce::shift_of(const Sources& sources, DefaultKeys& defaults) const {
  const std::vector<std::string> options{"none", "energy", "force"};
  Shift shift{
      defaults.choice_or(spec().settings, "shift", options, static_cast<int>(type().pair.default_shift))};
  const std::optional<Setting> nearest = sources.front().find("shift");
  if (nearest) shift = Shift{nearest->choice(options)};
  if (shift != Shift::none && type().pair.gathers)
    nearest.value_or(spec().settings)
        .refuse("a force that gathers cannot be shifted; its kernel must end at zero itself");
  if (shift != Shift::none && !type().pair.central)
    nearest.value_or(spec().settings).refuse("only a central force can be shifted");
  return shift;
}

Force::Binding PairKernelForce::bind_pair(const ForceInputs& inputs, const Sources& sources,
                                          const Variant& variant, std::size_t a, std::size_t b,
                                          std::size_t kernels) const {
  std::vector<Setting> own;
  const auto particular = [&](const Setting& params) {
    const std::optional<Setting> table = find_pair(type(), params, names_[a], names_[b]);
    if (table) own.push_back(*table);
    return table;
  };
  std::size_t ramp_layers = 0;
  KernelSetup setup =
      setup_from(inputs, sources, "params." + names_[a] + "." + names_[b], particular, ramp_layers);
  setup.largest_diameter = probe_.diameters[0];
  setup.kernels = kernels;
  setup.pair[0] = a;
  setup.pair[1] = b;

  const auto like = [&](std::size_t type) -> const Binding& {
    return variant.bindings[variant.binding_of[type * names_.size() + type]];
  };
  const bool mixes = a != b && mixing_ != Mixing::none;
  const std::optional<Setting> given = setup.find("cutoff");
  const auto has_cutoff = [](const Setting& table) { return table.find("cutoff").has_value(); };
  const bool mixes_cutoff = mixes && std::none_of(own.begin(), own.end(), has_cutoff) &&
                            (given || type().pair.default_cutoff == nullptr);
  if (mixes_cutoff) {
    setup.context.cutoff = mix(mixing_, Mix::as_length, like(a).cutoff, like(b).cutoff);
  } else if (given || type().pair.default_cutoff == nullptr) {
    setup.context.cutoff = setup.at("cutoff").real();
    if (!(setup.context.cutoff >= 0x1p-60 && setup.context.cutoff <= 0x1p60))
      setup.at("cutoff").refuse("must be above 0");
  }

  const auto derived =
      mixes ? mix(type(), mixing_, like(a).kernel, like(b).kernel, own) : std::vector<BoundKernel::Derived>();
  Binding binding{BoundKernel(type(), setup, ramp_layers, inputs.defaults, derived), setup.subject,
                  setup.context.cutoff};
  if (binding.cutoff == 0) binding.cutoff = default_cutoff(binding.kernel, setup.context);
  return binding;
}

double PairKernelForce::default_cutoff(const BoundKernel& kernel, const Context& context) const {
  KernelBytes bytes(type().size);
  double longest = 0;
  for (const double progress : {0., 1.}) {
    kernel.write(bytes.data(), progress, context);
    longest = std::max(longest, type().pair.default_cutoff(bytes.data()));
  }
  return longest;
}

}  // namespace perdure::engine
