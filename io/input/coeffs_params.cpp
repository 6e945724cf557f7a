#include "io/input/coeffs_params.hpp"

#include <algorithm>
#include <map>

#include "physics/forces/pair_parameters.hpp"
#include "runtime/os/failure.hpp"
#include "runtime/os/quote.hpp"

namespace perdure::engine::lammps {
namespace {

// A table whose entries still tell where the config has them.
Draft opened(const Setting& table) {
  Draft draft;
  for (const Setting& entry : table.entries()) draft.children.push_back(Draft::keeping(entry));
  return draft;
}

// The row's values, less those that the config gives beside `kind`. As in LAMMPS, a row's cutoff is the
// exception to the force's.
Draft from_row(const TakenCoeffs& taken, const TakenRow& row) {
  Draft values = taken.style->convert(row.values);
  std::erase_if(values.children, [&](const Draft& value) {
    const auto given = taken.force->settings.find(value.name);
    return given && (value.name != "cutoff" || given->real() == value.real);
  });
  return values;
}

void put_over(Draft& values, const Setting& given) {
  for (const Setting& value : given.entries()) values.set(value.name(), Draft::keeping(value));
}

// A force with one set of parameters is quicker, and needs no mixing.
bool is_uniform(const TakenCoeffs& taken) {
  const Setting& force = taken.force->settings;
  const TakenRow& first = taken.rows.front();
  const auto is_like_first = [&](const TakenRow& row) { return row.values == first.values; };
  return !force.find("params") && std::ranges::all_of(taken.rows, is_like_first) &&
         !(force.find("cutoff") && from_row(taken, first).find("cutoff") != nullptr);
}

// Without the search of Draft::set, since there may be many types.
Draft table_of(std::map<std::string, Draft> entries) {
  Draft table;
  for (auto& entry : entries) table.children.emplace_back(std::move(entry.second)).name = entry.first;
  return table;
}

Draft term_params(const TakenCoeffs& taken, const Setting& given) {
  std::map<std::string, Draft> params;
  for (const TakenRow& row : taken.rows) params[(*taken.type_names)[row.first]] = from_row(taken, row);
  for (const Setting& type : given.entries()) put_over(params[type.name()], type);
  return table_of(std::move(params));
}

void require_unlike_pairs(const TakenCoeffs& taken, const Setting& given) {
  const Setting& force = taken.force->settings;
  if (taken.title == pair_ij_coeffs || mixing_of(force) != Mixing::none) return;
  if (from_row(taken, taken.rows.front()).children.empty()) return;
  const std::vector<std::string>& names = *taken.type_names;
  for (std::size_t a = 0; a < names.size(); ++a) {
    for (std::size_t b = a + 1; b < names.size(); ++b) {
      if (find_pair(given, names[a], names[b])) continue;
      force.at("coeffs").refuse(fmt::format(
          R"(Pair Coeffs has no row for unlike types, such as {} with {}. Give them in `params`, or set `mixing`: )"
          R"(LAMMPS's is "lorentz-berthelot" for its CHARMM styles or with "mix arithmetic", and else "geometric")",
          in_quotes(names[a]), in_quotes(names[b])));
    }
  }
}

Draft pair_params(const TakenCoeffs& taken, const Setting& given) {
  require_unlike_pairs(taken, given);
  const Setting& force = taken.force->settings;
  const auto common_cutoff = force.find("cutoff");
  const auto has_own_cutoff = [&](const TakenRow& row) {
    return from_row(taken, row).find("cutoff") != nullptr;
  };
  const bool would_mix_cutoffs = force.find("mixing") && std::ranges::any_of(taken.rows, has_own_cutoff);
  std::map<std::string, std::map<std::string, Draft>> by_pair;
  for (const TakenRow& row : taken.rows) {
    const std::string &a = (*taken.type_names)[row.first], &b = (*taken.type_names)[row.second];
    const bool is_given_backwards = given.find(b) && given.at(b).find(a);
    Draft& values = (is_given_backwards ? by_pair[b][a] : by_pair[a][b]) = from_row(taken, row);
    if (a != b && would_mix_cutoffs && common_cutoff && values.find("cutoff") == nullptr)
      values.set("cutoff", common_cutoff->real());
  }
  for (const Setting& first : given.entries()) {
    for (const Setting& second : first.entries()) put_over(by_pair[first.name()][second.name()], second);
  }
  std::map<std::string, Draft> params;
  for (auto& entry : by_pair) params[entry.first] = table_of(std::move(entry.second));
  return table_of(std::move(params));
}

void add_charmm_switch(const Setting& force, Draft& table) {
  if (!force.find("switch_from"))
    force.at("coeffs").refuse(
        "this style is switched off between two cutoffs; give the inner one as `switch_from`");
  if (!force.find("switch")) table.set("switch", "charmm");
}

}  // namespace

Draft names_in(const Draft& table) {
  Draft names = Draft::list({});
  for (const Draft& entry : table.children) names.children.emplace_back(entry.name);
  return names;
}

Draft filled_force(const TakenCoeffs& taken) {
  const Setting& force = taken.force->settings;
  const bool is_pair = taken.style->family == pair_style;
  Draft table = opened(force);
  std::erase_if(table.children, [](const Draft& entry) { return entry.name == "coeffs"; });
  if (taken.style->name == "lj/charmm") add_charmm_switch(force, table);
  if (taken.style->name == "lj/gromacs" && !force.find("form")) table.set("form", "gromacs");
  if (!is_pair && !force.find("types") && taken.rows.size() < taken.type_names->size())
    table.set("types", names_in(term_params(taken, Setting())));  // those of its style in a hybrid section

  const Setting given = force.find("params").value_or(Setting());
  if (is_uniform(taken)) {
    for (const Draft& value : from_row(taken, taken.rows.front()).children) table.set(value.name, value);
  } else {
    table.set("params", is_pair ? pair_params(taken, given) : term_params(taken, given));
  }
  return table;
}

}  // namespace perdure::engine::lammps
