#include "physics/analysis/analyses.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "physics/analysis/measurement.hpp"
#include "physics/system/array_names.hpp"
#include "runtime/os/failure.hpp"
#include "runtime/os/quote.hpp"

namespace perdure::engine {
namespace {

struct AnalysisKind {
  const char* name;
  std::unique_ptr<Analysis> (*plan)(Analysis::Plan&);
  bool has_lags;  // so it needs the state that its first stage starts from
};

constexpr std::array analysis_kinds{AnalysisKind{"rdf", plan_rdf, false},
                                    AnalysisKind{"structure_factor", plan_structure_factor, false},
                                    AnalysisKind{"msd", plan_msd, true},
                                    AnalysisKind{"self_scattering", plan_self_scattering, true},
                                    AnalysisKind{"density_profile", plan_density_profile, false},
                                    AnalysisKind{"chain_size", plan_chain_size, false}};

// Null for one of the kinds above. A user's kernel replaces those too.
const KernelType* kernel_of(const AnalysisSpec& spec) {
  const Setting kind = spec.settings.at("kind");
  std::vector<std::string> names;
  for (const AnalysisKind& each : analysis_kinds) names.emplace_back(each.name);
  const bool is_listed = std::ranges::count(names, kind.text()) > 0;
  for (const KernelType* type : registered_kernels()) {
    if (type->family != Family::analysis) continue;
    if (type->name == kind.text()) return type;
    names.push_back(type->name);
  }
  if (!is_listed) {
    kind.refuse(fmt::format("this engine has no analysis {} (`perdure build` adds your own){}",
                            in_quotes(kind.text()), suggestion(kind.text(), names)));
  }
  return nullptr;
}

const AnalysisKind& kind_of(const AnalysisSpec& spec) {
  return *std::ranges::find(analysis_kinds, spec.settings.at("kind").text(), &AnalysisKind::name);
}

struct Tally {
  static constexpr const char* part = "samples";
  static constexpr std::size_t numbers = 3;

  std::int64_t samples = 0, first_step = 0, last_step = 0;
};

std::optional<Tally> tally_in(const Snapshot& state, const std::string& name) {
  const Array* array = state.find(Analysis::array_name(name, Tally::part));
  if (array == nullptr) return std::nullopt;
  const auto numbers = array->as<const std::int64_t>();
  PERDURE_CHECK(numbers.size() == Tally::numbers);
  return Tally{numbers[0], numbers[1], numbers[2]};
}

[[noreturn]] void refuse_change(const AnalysisSpec& spec, const Tally& tally, const std::string& change) {
  spec.settings.refuse(fmt::format(
      "the checkpoint holds {} sample{} of {}, from steps {} to {}, {}. Undo the change, or give this "
      "analysis another `name` to begin it anew",
      tally.samples, tally.samples == 1 ? "" : "s", in_quotes(spec.name), tally.first_step, tally.last_step,
      change));
}

// The line of a definition that holds this place.
std::string_view line_at(std::string_view text, std::size_t place) {
  text.remove_prefix(text.substr(0, place).rfind('\n') + 1);
  return text.substr(0, text.find('\n'));
}

std::string_view definition_in(const Snapshot& state, const std::string& name) {
  const auto letters = state.at(Analysis::array_name(name, "definition")).as<const char>();
  return {letters.data(), letters.size()};
}

void require_same_definition(const AnalysisSpec& spec, const Tally& tally, const Snapshot& state,
                             std::string_view now) {
  const std::string_view before = definition_in(state, spec.name);
  if (before == now) return;
  const std::size_t place = std::ranges::mismatch(before, now).in1 - before.begin();
  refuse_change(spec, tally,
                fmt::format("taken with {}, and the config now has {}", printable(line_at(before, place)),
                            line_at(now, place)));
}

// Cuts an array of doubles short, or fills it up with zeros.
void resize_saved(Snapshot& state, const std::string& name, std::size_t size) {
  const auto before = state.at(name).as<const double>();
  std::erase_if(state.arrays, [&](const Array& array) { return array.name == name; });
  std::copy_n(before.begin(), std::min(size, before.size()),
              state.add(name, Scalar::f64, 1, size).as<double>().begin());
}

}  // namespace

struct Analyses::Entry {
  Entry(const AnalysisSpec& spec, const Model& model, const Snapshot& state)
      : spec(spec),
        kernel(kernel_of(spec)),
        sampling(spec, model, kernel == nullptr && kind_of(spec).has_lags),
        is_new(!tally_in(state, spec.name)),
        tally(tally_in(state, spec.name).value_or(Tally{})) {
    if (kernel == nullptr && !sampling.is_wanted()) spec.settings.at("every");
    // The sample of a run of no steps is no part of a longer run's averages.
    if (tally.last_step == model.start_step && sampling.first() != model.start_step) tally = {};
    if (tally.samples == 0) {
      const std::int64_t wanted = sampling.count();
      if (state.stage >= 0) sampling.drop_before(state.step);
      missed = wanted - sampling.count();
      due = sampling.first();
      return;
    }
    sampling.drop_before(tally.first_step);
    // One that the config now wants at the checkpoint's own step can still be taken.
    due = sampling.next(tally.last_step);
    if (sampling.first() != tally.first_step || sampling.next(tally.last_step - 1) != tally.last_step ||
        sampling.count(tally.last_step) != tally.samples || due < state.step) {
      refuse_change(
          spec, tally,
          "and `every`, `stages`, `from_step` and `equilibration_steps` would now have chosen others "
          "(an analysis may keep `equilibration_steps` of its own)");
    }
  }

  AnalysisSpec spec;
  const KernelType* kernel;
  std::string definition;
  Sampling sampling;
  bool is_new, is_as_before = false;
  Tally tally;
  std::vector<std::string> table_names;
  std::vector<std::pair<std::string, std::size_t>> resizable;
  std::int64_t due = Sampling::none, missed = 0;
  std::unique_ptr<Analysis> analysis;
};

Analyses::Analyses(const std::vector<AnalysisSpec>& specs, const Model& model, const SystemView& system,
                   StateRegistry& registry) {
  const Snapshot& state = system.snapshot;
  for (const AnalysisSpec& spec : specs) {
    Entry& entry = *entries_.emplace_back(std::make_unique<Entry>(spec, model, state));
    Analysis::Plan plan{spec.name, spec.settings, entry.sampling, model, system, registry, spec.is_backwards};
    plan.define("kind", spec.settings.at("kind").text());
    entry.analysis =
        entry.kernel != nullptr ? plan_kernel_analysis(*entry.kernel, plan) : kind_of(spec).plan(plan);
    entry.sampling.require_like_stages(spec.settings, model);
    entry.definition = plan.definition;
    entry.is_as_before = !entry.is_new && definition_in(state, spec.name) == entry.definition;
    entry.resizable = plan.resizable;
    for (const AnalysisTable& table : entry.analysis->tables(spec.name, state, 0))
      entry.table_names.push_back(table.name);
    if (entry.tally.samples > 0) require_same_definition(spec, entry.tally, state, entry.definition);
    registry.saved_on_host(&entry.tally,
                           {Analysis::array_name(spec.name, Tally::part), Scalar::i64, Tally::numbers});
    registry.saved_on_host(entry.definition.data(), {Analysis::array_name(spec.name, "definition"),
                                                     Scalar::u8, entry.definition.size()});
    if (entry.is_new) added_bytes_ += plan.saved_bytes;

    if (entry.missed > 0) {
      plan.remarks.push_back(fmt::format("comes too late for its {} sample{} before step {}", entry.missed,
                                         entry.missed == 1 ? "" : "s", state.step));
    }
    if (entry.sampling.is_wanted() && entry.sampling.count() == 0)
      plan.remarks.emplace_back("has no step of this run to sample at");
    for (const std::string& remark : plan.remarks)
      notes_.push_back(fmt::format("the analysis {} {}", in_quotes(spec.name), remark));
  }
  require_distinct_files();
  note_removed(state);
}

Analyses::~Analyses() = default;

void Analyses::require_distinct_files() const {
  std::set<std::string> taken;
  for (const auto& entry : entries_) {
    for (const std::string& name : entry->table_names) {
      if (taken.insert(name).second) continue;
      entry->spec.settings.refuse(fmt::format(
          "another analysis writes {} too; give one of them another `name`", in_quotes(name + ".csv")));
    }
  }
}

void Analyses::note_removed(const Snapshot& state) {
  const std::size_t start = std::string_view(array_names::analysis_folder).size();
  for (const Array& array : state.arrays) {
    if (!array.name.starts_with(array_names::analysis_folder)) continue;
    const std::string name = array.name.substr(start, array.name.rfind('/') - start);
    if (array.name != Analysis::array_name(name, Tally::part) ||
        std::ranges::any_of(entries_, [&](const auto& entry) { return entry->spec.name == name; }))
      continue;
    notes_.push_back(fmt::format(
        "the analysis {} is no longer in the config: its file stays, but later checkpoints will not hold it",
        in_quotes(name)));
  }
}

Snapshot Analyses::to_restore(Snapshot state) const {
  for (const auto& entry : entries_) {
    if (entry->tally.samples == 0) {
      const std::string folder = Analysis::array_name(entry->spec.name, "");
      std::erase_if(state.arrays, [&](const Array& array) { return array.name.starts_with(folder); });
      continue;
    }
    for (const auto& [name, size] : entry->resizable) resize_saved(state, name, size);
  }
  return state;
}

std::int64_t Analyses::next_due() const {
  std::int64_t step = Sampling::none;
  for (const auto& entry : entries_) step = std::min(step, entry->due);
  return step;
}

void Analyses::sample(const Observed& observed) {
  for (const auto& entry : entries_) {
    if (entry->due == observed.step.number) entry->analysis->sample({observed, entry->tally.samples});
  }
}

void Analyses::count_sample(std::int64_t step) {
  for (const auto& entry : entries_) {
    if (entry->due != step) continue;
    Tally& tally = entry->tally;
    tally = {tally.samples + 1, tally.samples == 0 ? step : tally.first_step, step};
    entry->due = entry->sampling.next(step);
  }
}

std::vector<AnalysisTable> Analyses::tables(const Snapshot& state) const {
  std::vector<AnalysisTable> tables;
  for (const auto& entry : entries_) {
    const std::string& name = entry->spec.name;
    // Sums of another definition cannot be read as its own.
    const std::optional<Tally> tally = tally_in(state, name);
    const std::int64_t samples =
        tally && definition_in(state, name) == entry->definition ? tally->samples : 0;
    for (AnalysisTable& table : entry->analysis->tables(name, state, samples)) {
      table.analysis = name;
      tables.push_back(std::move(table));
    }
  }
  return tables;
}

std::vector<Analyses::Summary> Analyses::summaries() const {
  std::vector<Summary> summaries;
  for (const auto& entry : entries_)
    summaries.push_back({entry->spec.name, entry->sampling.count(), entry->is_new, entry->table_names});
  return summaries;
}

std::vector<Analyses::OfKernel> Analyses::of_kernels() const {
  std::vector<OfKernel> found;
  for (const auto& entry : entries_) {
    if (entry->kernel == nullptr) continue;
    found.push_back({entry->spec, entry->sampling, *entry->analysis->measurement(),
                     !entry->table_names.empty(), entry->tally.samples > 0, entry->is_as_before});
  }
  return found;
}

}  // namespace perdure::engine
