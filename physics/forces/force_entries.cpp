#include "physics/forces/force_entries.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <unordered_set>

#include "runtime/os/failure.hpp"
#include "runtime/settings/toml_text.hpp"

namespace perdure::engine {
namespace {

std::vector<std::string> keys_for_load(const KernelType& type) {
  std::vector<std::string> keys;
  for (const Parameter& parameter : type.parameters) {
    if (parameter.type == Parameter::Type::custom) keys.push_back(parameter.name);
  }
  return keys;
}

}  // namespace

ForceEntries::ForceEntries(const ForceInputs& inputs)
    : type_(inputs.type), spec_(inputs.spec), state_(std::make_unique<ForceState>(inputs)) {
  inputs.defaults.boolean_or(spec_.settings, "active", true);
  for (const StageSpec& stage : inputs.model.stages) active_.push_back(stage.activates(spec_));
}

void ForceEntries::allow_only(const Setting& table, const std::vector<std::string>& own_keys) const {
  std::vector<std::string> keys = with_parameters(own_keys, type());
  for (const Setting& entry : table.entries()) {
    if (!type().allows_other_keys || std::ranges::count(keys, entry.name()) > 0) continue;
    if (entry.kind() == Setting::Kind::table && entry.find("from")) entry.refuse("cannot be ramped");
    if (entry.kind() == Setting::Kind::real || entry.kind() == Setting::Kind::integer)
      keys.push_back(entry.name());
  }
  table.allow_only(keys);
}

KernelSetup ForceEntries::setup_from(const ForceInputs& inputs, const Sources& sources,
                                     const std::string& subject,
                                     const std::function<std::optional<Setting>(const Setting&)>& particular,
                                     std::size_t& ramp_layers) {
  KernelSetup setup{.owner = inputs.spec.settings, .subject = subject};
  setup.context = {.units = inputs.model.units, .dimensions = inputs.system.box.dimensions};
  if (inputs.type.load != nullptr) setup.types = inputs.system.type_names();
  setup.potential_reader = inputs.model.potential_reader;
  for (int axis = 0; axis < 3; ++axis) setup.periodic[axis] = inputs.system.box.periodic[axis] != 0;
  for (const Setting& source : sources) {
    ramp_layers = setup.layers.size();  // all but the last source's
    const std::optional<Setting> params = source.find("params");
    if (const auto table = params ? particular(*params) : std::nullopt) setup.layers.push_back(*table);
    setup.layers.push_back(source);
  }
  return setup;
}

void ForceEntries::bind_variants(const ForceInputs& inputs,
                                 const std::function<void(const Sources&, Variant&)>& bind) {
  const auto add = [&](const Sources& sources) {
    Variant& variant = variants_.emplace_back();
    bind(sources, variant);
    for (Binding& binding : variant.bindings) {
      binding.kernel.plan_constants(inputs.registry, "tables of " + spec().name);
      variant.is_ramped |= binding.kernel.is_ramped();
      variant.longest_cutoff = std::max(variant.longest_cutoff, binding.cutoff);
      if (binding.cutoff > 0) variant.shortest_cutoff = std::min(variant.shortest_cutoff, binding.cutoff);
    }
    return &variant;
  };

  // Stages that say the same share one.
  std::map<std::string, const Variant*> known;
  for (std::size_t stage = 0; stage < inputs.model.stages.size(); ++stage) {
    const Variant*& variant = variant_of_stage_.emplace_back();
    if (!is_active(static_cast<int>(stage))) continue;
    const std::optional<Setting> override = stage_override(inputs.model.stages[stage], spec());
    const Variant*& same = known[override ? toml_text(*override, FileNames::absolute) : ""];
    if (same == nullptr) same = override ? add({*override, spec().settings}) : add({spec().settings});
    variant = same;
  }
  if (variants_.empty()) add({spec().settings});  // unused, but its mistakes are still worth naming

  entry_count_ = variants_.front().binding_of.size();
  entry_bytes_ = sizeof(Cutoff) + KernelBytes(type().size).size();
  host_ = KernelBytes(entry_count_ * entry_bytes_);
  table().plan(inputs.registry, "parameters of " + spec().name, host_.size(),
               std::ranges::any_of(variants_, &Variant::is_ramped));
}

void ForceEntries::bind_entry(const ForceInputs& inputs, const KernelSetup& setup, std::size_t ramp_layers,
                              bool is_plain, std::optional<std::size_t>& plain, Variant& variant) const {
  if (is_plain && plain) return variant.binding_of.push_back(*plain);
  if (is_plain) plain = variant.bindings.size();
  variant.binding_of.push_back(variant.bindings.size());
  variant.bindings.push_back({BoundKernel(type(), setup, ramp_layers, inputs.defaults), setup.subject});
}

void ForceEntries::bind_by_type(const ForceInputs& inputs, const std::vector<std::string>& type_names,
                                const std::vector<std::string>& own_keys) {
  allow_only(spec().settings, own_keys);
  const std::unordered_set<std::string_view> known(type_names.begin(), type_names.end());
  for (const std::string& name : type_names) subjects_.push_back("params." + name);
  bind_variants(inputs, [&](const Sources& sources, Variant& variant) {
    if (sources.size() > 1) allow_only(sources.front(), {"params"});
    for (const Setting& source : sources) {
      const Setting params = source.find("params").value_or(Setting());
      for (const Setting& table : params.entries()) {
        if (!known.contains(table.name())) table.refuse("unknown key" + suggestion(table.name(), type_names));
      }
      for (const Setting& table : params.entries()) allow_only(table, {});
    }
    std::optional<std::size_t> plain;
    for (std::size_t index = 0; index < type_names.size(); ++index) {
      std::size_t ramp_layers = 0;
      const KernelSetup setup = setup_from(
          inputs, sources, subjects_[index],
          [&](const Setting& params) { return params.find(type_names[index]); }, ramp_layers);
      bind_entry(inputs, setup, ramp_layers, setup.layers.size() == sources.size(), plain, variant);
    }
  });
}

void ForceEntries::bind_listed(const ForceInputs& inputs, const Setting& list, const std::string& id_key,
                               const std::vector<std::string>& own_keys) {
  allow_only(spec().settings, own_keys);
  for (const Setting& table : list.list()) {
    allow_only(table, {id_key});
    subjects_.push_back(list.name() + "." + table.name());
  }
  bind_variants(inputs, [&](const Sources& sources, Variant& variant) {
    if (sources.size() > 1) allow_only(sources.front(), {});
    std::optional<std::size_t> plain;
    for (std::size_t index = 0; index < subjects_.size(); ++index) {
      const Setting& table = list.list()[index];
      std::size_t ramp_layers = 0;
      KernelSetup setup = setup_from(inputs, sources, subjects_[index], {}, ramp_layers);
      setup.layers.insert(setup.layers.end() - 1, table);
      bind_entry(inputs, setup, ramp_layers, table.entries().size() == 1, plain, variant);
    }
  });
}

void ForceEntries::check_keys_of_all_types(const ForceInputs& inputs,
                                           const std::vector<std::string>& own_keys) const {
  allow_only(spec().settings, own_keys);
  const Setting params = spec().settings.find("params").value_or(Setting());
  params.allow_only(inputs.system.type_names());
  for (const Setting& table : params.entries()) table.allow_only(keys_for_load(type()));
}

void ForceEntries::bind_all_types(const ForceInputs& inputs, const Sources& sources, std::size_t entries,
                                  Variant& variant) const {
  std::size_t ramp_layers = 0;
  const KernelSetup setup = setup_from(
      inputs, sources, "", [](const Setting&) { return std::optional<Setting>(); }, ramp_layers);
  variant.binding_of.assign(entries, 0);
  variant.bindings.push_back({BoundKernel(type(), setup, ramp_layers, inputs.defaults), "all types"});
  if (sources.size() == 1) return;
  const std::vector<std::string> fixed = keys_for_load(type());
  for (const Setting& change : sources.front().entries()) {
    if (change.name() == "params" || std::ranges::count(fixed, change.name()) > 0)
      change.refuse("a stage cannot change this; for another potential, add a second force");
  }
  allow_only(sources.front(), {});
}

void ForceEntries::select(int stage, const Context& context) {
  variant_ = variant_of_stage_[stage];
  context_ = context;
  write_entries(0);
}

void ForceEntries::write_entries(double progress) {
  for (std::size_t index = 0; index < entry_count_; ++index) {
    const Binding& binding = variant_->bindings[variant_->binding_of[index]];
    std::byte* entry = host_.data() + index * entry_bytes_;
    const auto cutoff = static_cast<Real>(binding.cutoff);
    new (entry) Cutoff{cutoff * cutoff, cutoff};
    context_.cutoff = binding.cutoff;
    binding.kernel.write(entry + sizeof(Cutoff), progress, context_);
    state_->point_to_probe(entry + sizeof(Cutoff));
    finish_entry(entry);
  }
}

void ForceEntries::write_step(std::int64_t step, double progress) {
  write_entries(progress);
  std::byte* row = table().row(step);
  std::memcpy(row, host_.data(), host_.size());
  for (std::size_t index = 0; index < entry_count_; ++index) {
    std::byte* kernel = row + index * entry_bytes_ + sizeof(Cutoff);
    variant_->bindings[variant_->binding_of[index]].kernel.point_to_device(kernel);
    state_->point_to_device(kernel);
  }
}

void ForceEntries::enter(Device& device, int stage, const Context& context) {
  select(stage, context);
  table().set_ramped(is_ramped());
  write_step(0, 0);
  table().upload(device, 0, 0);
}

}  // namespace perdure::engine
