#include "physics/integrators/shared_state.hpp"

#include <algorithm>

#include "physics/forces/force.hpp"
#include "physics/forces/starting_values.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine {
namespace {

// One kernel's declaration of per-particle state, and the table of the config that uses the kernel.
struct StateUse {
  const StateField* field;
  const KernelType* kernel;
  Setting table;
  const ForceSpec* force;  // null for an integrator
  std::size_t stage;       // of an integrator

  bool is_gathered() const { return force != nullptr && !field->is_read_only; }
  std::string owner() const {
    return fmt::format("the {} \"{}\"", force != nullptr ? "force" : "integrator",
                       force != nullptr ? force->name : kernel->name);
  }
};

std::vector<StateUse> state_uses_in(const Model& model) {
  std::vector<StateUse> uses;
  for (const ForceSpec& force : model.forces) {
    const KernelType& kernel = find_force(force.settings);
    for (const StateField& field : kernel.shared_state)
      uses.push_back({&field, &kernel, force.settings, &force, 0});
  }
  for (std::size_t stage = 0; stage < model.stages.size(); ++stage) {
    for (const Setting& table : model.stages[stage].integrators) {
      const KernelType& kernel = find_integrator(table);
      for (const StateField& field : kernel.integrator.state) {
        if (field.kind == StateField::Kind::per_particle)
          uses.push_back({&field, &kernel, table, nullptr, stage});
      }
    }
  }
  return uses;
}

std::string type_of_state(const StateField& field) {
  constexpr const char* names[]{"uint8_t", "int", "uint32_t", "int64_t", "uint64_t", "Real", "double"};
  const char* name = names[static_cast<int>(field.scalar)];
  return field.count == 1 ? name : fmt::format("{}[{}]", name, field.count);
}

void require_one_type(const std::vector<StateUse>& uses) {
  const StateField& first = *uses.front().field;
  for (const StateUse& use : uses) {
    if (use.field->scalar == first.scalar && use.field->count == first.count) continue;
    use.table.refuse(fmt::format("{} declares the state \"{}\" as {}, but {} as {}", use.owner(), first.name,
                                 type_of_state(*use.field), uses.front().owner(), type_of_state(first)));
  }
}

// It is written while the forces are computed, so only integrators see one step's values for certain.
void check_gathered(const std::vector<StateUse>& uses, const Model& model) {
  const std::string& name = uses.front().field->name;
  const StateUse& gatherer = *std::ranges::find_if(uses, &StateUse::is_gathered);
  if (const auto given = starting_values_in(model).find(name))
    given->refuse(fmt::format("has no effect, since {} gathers it anew in every step", gatherer.owner()));
  const auto writers_in = [&](const StageSpec& stage) {
    return std::ranges::count_if(
        uses, [&](const StateUse& use) { return use.is_gathered() && stage.activates(*use.force); });
  };
  for (const StateUse& use : uses) {
    const auto has_rival = [&](const StageSpec& stage) {
      return stage.activates(*use.force) && writers_in(stage) > 1;
    };
    if (use.is_gathered() && std::ranges::any_of(model.stages, has_rival))
      use.table.refuse(
          fmt::format("another force gathers \"{}\" in the same stage; switch one of them off there", name));
    if (use.force != nullptr && !use.is_gathered())
      use.table.refuse(fmt::format("{} reads \"{}\", which {} gathers; only an integrator can read that",
                                   use.owner(), name, gatherer.owner()));
    if (use.force == nullptr && writers_in(model.stages[use.stage]) == 0)
      use.table.refuse(fmt::format("{} reads \"{}\", but {}, which gathers that, is off in this stage",
                                   use.owner(), name, gatherer.owner()));
  }
}

[[noreturn]] void refuse_missing_state(const StateUse& reader, const std::vector<StateUse>& all,
                                       const Model& model) {
  std::set<std::string> filled;
  for (const StateUse& use : all) {
    if (!use.field->is_read_only) filled.insert(use.field->name);
  }
  const Setting given = starting_values_in(model);
  for (const Setting& entry : given.entries()) filled.insert(entry.name());
  const std::string& name = reader.field->name;
  reader.table.refuse(fmt::format(
      "{} reads the state \"{}\", which no integrator of this config writes, no force gathers, and "
      "system.per_particle does not give{}",
      reader.owner(), name, filled.empty() ? "" : suggestion(name, {filled.begin(), filled.end()})));
}

// Stages that are added or dropped on a resume could move a name to another array, and so lose its values.
void require_same_sharing(const std::vector<StateUse>& uses, const std::set<std::string>& shared,
                          const Snapshot& saved) {
  for (const StateUse& use : uses) {
    const std::string& name = use.field->name;
    const auto holds_it = [&](const Array& array) { return array.name.ends_with("/state/" + name); };
    const bool was_shared = saved.find(ParticleStore::shared_array_name(name)) != nullptr;
    if (was_shared == shared.contains(name) || std::ranges::none_of(saved.arrays, holds_it)) continue;
    use.table.refuse(
        fmt::format("the edited stages change whether the state \"{}\" is shared between kernels; start a "
                    "branch from the last checkpoint, which keeps its values",
                    name));
  }
}

std::vector<std::byte> rows_of_starting_values(const StartingValues& values, std::size_t row_bytes,
                                               std::size_t particles) {
  std::vector<std::byte> rows(particles * row_bytes);
  for (std::uint32_t id_index = 0; id_index < particles; ++id_index)
    values.write(id_index, &rows[id_index * row_bytes]);
  return rows;
}

}  // namespace

std::set<std::string> shared_state_names(const Model& model) {
  const Setting given = starting_values_in(model);
  std::set<std::string> names;
  for (const StateUse& use : state_uses_in(model)) {
    if (use.force != nullptr || use.field->is_read_only || given.find(use.field->name))
      names.insert(use.field->name);
  }
  return names;
}

void plan_shared_state(const Model& model, const SystemView& system, const ForceField& field,
                       ParticleStore& store) {
  const std::vector<StateUse> all = state_uses_in(model);
  const Setting given = starting_values_in(model);
  std::set<std::string> declared;
  for (const StateUse& use : all) declared.insert(use.field->name);
  for (const Setting& entry : given.entries()) {
    if (declared.contains(entry.name()) || model.allows_unused_keys) continue;
    entry.refuse("no kernel of this config declares per-particle state of this name" +
                 (declared.empty() ? "" : suggestion(entry.name(), {declared.begin(), declared.end()})));
  }

  const std::set<std::string> shared = shared_state_names(model);
  if (system.snapshot.stage >= 0) require_same_sharing(all, shared, system.snapshot);
  for (const std::string& name : shared) {
    std::vector<StateUse> uses = all;
    std::erase_if(uses, [&](const StateUse& use) { return use.field->name != name; });
    require_one_type(uses);
    if (std::ranges::any_of(uses, &StateUse::is_gathered)) check_gathered(uses, model);
    const std::string saved_name = ParticleStore::shared_array_name(name);
    const auto only_reads = [](const StateUse& use) { return use.field->is_read_only; };
    if (std::ranges::all_of(uses, only_reads) && !given.find(name) &&
        system.snapshot.find(saved_name) == nullptr)
      refuse_missing_state(uses.front(), all, model);

    const StateField& first = *uses.front().field;
    NamedState& state = store.add_state(name, {saved_name, first.scalar, first.count});
    if (!given.find(name) || system.snapshot.stage >= 0) continue;
    state.starting_values = rows_of_starting_values({given.at(name), first, model, system},
                                                    first.count * size_of(first.scalar), system.size());
  }
  for (const auto& force : field.forces()) force->state().connect(store);
}

}  // namespace perdure::engine
