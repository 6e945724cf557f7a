#include "io/openmm/import.hpp"

#include <algorithm>

#include "io/config/limits.hpp"
#include "io/formats/reader_support.hpp"

namespace perdure::engine::openmm {

void PairSet::finish() {
  std::ranges::sort(pairs_);
  pairs_.erase(std::unique(pairs_.begin(), pairs_.end()), pairs_.end());
}

bool PairSet::contains(std::uint32_t a, std::uint32_t b) const {
  return std::ranges::binary_search(pairs_, Pair(std::minmax(a, b)));
}

std::uint32_t Import::particle(const Element& row, std::string_view attribute) const {
  return static_cast<std::uint32_t>(row.integer(attribute, 0, std::ssize(system.ids) - 1));
}

Members Import::particles(const Element& row, const Names& attributes) const {
  Members members;
  members.reserve(attributes.size());
  for (const std::string& attribute : attributes) {
    const std::uint32_t next = particle(row, attribute);
    if (std::ranges::count(members, next) != 0) row.refuse(fmt::format("particle {} is named twice", next));
    members.push_back(next);
  }
  return members;
}

std::map<std::string, double> Import::globals(const Element& force) const {
  std::map<std::string, double> values;
  for (const Element& row : force.rows("GlobalParameters", "Parameter", {"name", "default"})) {
    const std::string name(row.text("name"));
    values[name] = parameters.contains(name) ? parameters.at(name) : row.real("default");
  }
  return values;
}

void Import::split_types(const std::function<Values(std::uint32_t)>& values_of) {
  std::map<std::pair<std::uint32_t, Values>, std::uint32_t> known;
  first_of_type.clear();
  for (std::uint32_t i = 0; i < system.size() && known.size() <= types_max; ++i) {
    const auto [entry, is_new] = known.try_emplace({system.types[i], values_of(i)}, known.size());
    if (is_new) first_of_type.push_back(i);
    system.types[i] = entry->second;
  }
}

void Import::set_exclusions(const Element& force, PairSet pairs) {
  pairs.finish();
  if (exclusions_) {
    std::vector<PairSet::Pair> odd;
    std::ranges::set_symmetric_difference(pairs.pairs(), exclusions_->pairs(), std::back_inserter(odd));
    if (odd.empty()) return;
    force.refuse(
        fmt::format("it and an earlier Force differ in whether they exclude the particles {} and {}; "
                    "all pair forces must have the same exclusions",
                    odd[0].first, odd[0].second));
  }
  Terms& terms = system.topology[term_kind::exclusions];
  if (!pairs.pairs().empty()) terms.type_names = {"1"};
  terms.types.resize(pairs.pairs().size());
  for (const auto& [a, b] : pairs.pairs()) terms.members.insert(terms.members.end(), {a, b});
  exclusions_ = std::move(pairs);
}

void Import::add_force(const Element& force, std::string_view suffix, Draft table) {
  std::string stem = std::string(force.find("name").value_or(""));
  if (stem.size() > 200 || !name_problem(stem).empty()) stem = force.text("type");
  stem += suffix;
  std::string name = stem;
  for (int number = 2; !names_.insert(name).second; ++number) name = fmt::format("{}_{}", stem, number);
  table.set("name", name);
  forces.children.push_back(std::move(table));
}

void TermGroup::add(const Element& row, std::span<const std::uint32_t> members, const Values& values) {
  Terms& all = terms();
  const auto [entry, is_new] = types_.try_emplace(values, all.type_names.size());
  if (is_new) {
    if (all.type_names.size() == term_types_max)
      row.refuse(
          fmt::format("the {} have over {} distinct sets of parameters", term_names[kind_], term_types_max));
    all.type_names.push_back(std::to_string(all.type_names.size() + 1));
    if (term_value_counts[kind_] != 0) all.values.insert(all.values.end(), values.begin(), values.end());
  }
  all.types.push_back(entry->second);
  all.members.insert(all.members.end(), members.begin(), members.end());
}

bool TermGroup::any(const std::function<bool(const Values&)>& test) const {
  return std::ranges::any_of(types_, [&](const auto& entry) { return test(entry.first); });
}

void TermGroup::add_force(const Element& force, std::string_view suffix, Draft table,
                          const std::function<Draft(const Values&)>& params_of) {
  if (types_.empty()) return;
  Draft names = Draft::list({}), params;
  for (const auto& [values, type] : types_) {
    names.children.emplace_back(terms().type_names[type]);
    if (!values.empty()) append(params, terms().type_names[type], params_of(values));
  }
  table.set("on", kind_ == term_kind::special_pairs ? "special_pairs" : term_names[kind_]);
  table.set("types", std::move(names));
  if (!params.children.empty()) table.set("params", std::move(params));
  import_.add_force(force, suffix, std::move(table));
  if (!force.flag("usesPeriodic") && !force.flag("exceptionsUsePeriodic"))
    import_.plain_pairs.push_back({force, links_in(import_.system.topology, kind_, first_)});
}

void TermGroup::add_force(const Element& force, std::string_view suffix, Draft table,
                          const Names& parameters) {
  add_force(force, suffix, std::move(table),
            [&](const Values& values) { return table_of(parameters, values); });
}

Members links_in(const Topology& topology, std::size_t kind, std::size_t first_term) {
  const Members& members = topology[kind].members;
  Members ends;
  for (std::size_t k = first_term * term_sizes[kind]; k < members.size(); ++k) {
    if (k % term_sizes[kind] != 0) ends.insert(ends.end(), {members[k - 1], members[k]});
  }
  return ends;
}

void allow_in_force(const Element& force, Names attributes, const Names& children) {
  attributes.insert(attributes.end(), {"type", "name", "version", "forceGroup"});
  force.allow_only(attributes, children);
}

Draft& append(Draft& table, const std::string& name, Draft value) {
  value.name = name;
  return table.children.emplace_back(std::move(value));
}

Draft table_of(const Names& names, const Values& values) {
  Draft table;
  for (std::size_t k = 0; k < names.size(); ++k) append(table, names[k], values[k]);
  return table;
}

Draft list_of(std::span<const double> values) { return Draft::list({values.begin(), values.end()}); }

Draft pair_table(const Import& import, const Element& force, const char* kind) {
  const bool has_cutoff = force.real("method") != 0;
  // The exclusions say all that there is to say of bonded neighbours.
  return Draft::table({{"kind", kind},
                       {"cutoff", has_cutoff ? force.real("cutoff") : norm(import.system.box.lengths)},
                       {"bonded_weights", Draft::list({1, 1, 1})}});
}

void add_switch_and_tail(const Import& import, const Element& force, std::string_view tail, Draft& table) {
  if (force.flag("useSwitchingFunction") && force.real("method") != 0)
    table.set("switch_from", force.real("switchingDistance"));
  if (force.flag(tail) && import.is_periodic()) table.set("tail_correction", "openmm");
}

}  // namespace perdure::engine::openmm
