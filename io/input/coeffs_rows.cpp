#include "io/input/coeffs_rows.hpp"

#include <algorithm>

#include "io/formats/lammps_layout.hpp"
#include "physics/kernels/shared_keys.hpp"
#include "physics/particles/group.hpp"

namespace perdure::engine::lammps {
namespace {

const Coeffs::value_type& section_for(const Setting& key, const Style& style, const Coeffs& coeffs) {
  const char* title = families[style.family].coeffs;
  auto found = style.family == pair_style ? coeffs.find(pair_ij_coeffs) : coeffs.end();
  if (found == coeffs.end()) found = coeffs.find(title);
  if (found == coeffs.end()) {
    key.refuse(
        fmt::format("the system has no {} section. It must come from a LAMMPS data file that has one, or "
                    "from a checkpoint of a run that used `coeffs`",
                    title));
  }
  const CoeffsSection& section = found->second;
  if (!section.flaw.empty()) key.refuse(section.flaw);
  if (!section.style.empty() && !section.style.starts_with("hybrid") &&
      plain_style(section.style) != style.name) {
    key.refuse(fmt::format(R"(this is "{}", but the file says "{} # {}"; correct one of them)", key.text(),
                           found->first, printable(section.style)));
  }
  return *found;
}

// Nothing for a row of a hybrid section that names another style.
std::optional<std::vector<double>> values_in(const CoeffsRow& row, const Style& style, bool is_hybrid) {
  std::vector<std::string_view> words;
  split_words(row.words, words);
  if (is_hybrid) {
    if (words.empty() || parse_real(words[0])) refuse_input("a row of a hybrid section must name its style");
    if (plain_style(std::string(words[0])) != style.name) {
      if (style.family == pair_style)
        refuse_input("a pair force cannot take a section that has several styles");
      return std::nullopt;
    }
    words.erase(words.begin());
  }
  std::vector<double> values;
  for (const std::string_view word : words) {
    const std::optional<double> value = parse_real(word);
    if (!value) refuse_input("expected a finite number, found {}", in_quotes(word));
    values.push_back(*value);
  }
  if (!style.counts.empty() && std::ranges::count(style.counts, values.size()) == 0) {
    refuse_input(R"(the style "{}" has the values "{}", but this row has {})", style.name, style.columns,
                 values.size());
  }
  style.convert(values);  // for its refusals, which here can name the row
  return values;
}

bool is_hybrid(const CoeffsSection& section) {
  const auto names_a_style = [](const CoeffsRow& row) {
    return !row.words.empty() && !parse_real(std::string_view(row.words).substr(0, row.words.find(' ')));
  };
  return section.style.starts_with("hybrid") || std::ranges::all_of(section.rows, names_a_style);
}

std::vector<bool> chosen_types(const Setting& force, const Style& style,
                               const std::vector<std::string>& names) {
  const auto list = style.family == pair_style ? std::nullopt : force.find("types");
  std::vector<bool> chosen(names.size(), !list);
  for (const Setting& name : list ? list->list() : std::vector<Setting>())
    chosen[type_named(name, names)] = true;
  return chosen;
}

TakenCoeffs take(const ForceSpec& force, const CoeffsSource& source) {
  const Setting key = force.settings.at("coeffs");
  const Style& style = style_of(force.settings);
  const bool is_pair = style.family == pair_style;
  const char* target = is_pair ? "pairs" : term_names[style.family - 1];
  if (const auto on = force.settings.find("on"); on && on->text() != target)
    on->refuse(fmt::format("with `coeffs` this kind acts on {}", target));
  const auto& names = is_pair ? source.type_names : source.topology[style.family - 1].type_names;
  if (names.empty()) key.refuse(fmt::format("the system has no {}", target));

  const Coeffs::value_type& titled = section_for(key, style, source.coeffs);
  const std::vector<bool> chosen = chosen_types(force.settings, style, names);
  const bool has_styles = is_hybrid(titled.second);
  TakenCoeffs taken{&force, &style, titled.first, &names, {}};
  for (const CoeffsRow& row : titled.second.rows) {
    if (row.first > row.second || row.second >= names.size())
      key.refuse("the Coeffs do not fit the system's types");
    if (!chosen[row.first]) continue;
    try {
      auto values = values_in(row, style, has_styles);
      if (!values && force.settings.find("types")) refuse_input("`types` names it, but it has another style");
      if (values) taken.rows.push_back({row.first, row.second, std::move(*values)});
    } catch (const Failure& failure) {
      key.refuse(fmt::format(
          "{}{}, type {}{}: {}", row.line > 0 ? fmt::format("{}:{}: ", source.file, row.line) : "",
          titled.first, in_quotes(names[row.first]),
          row.first == row.second ? "" : " with " + in_quotes(names[row.second]), failure.what()));
    }
  }
  if (taken.rows.empty()) key.refuse(fmt::format("{} has no row of this style for the force", titled.first));
  return taken;
}

}  // namespace

bool has_coeffs(const ForceSpec& force) {
  return force.settings.find("coeffs") && engine_key(force.settings, find_force(force.settings), "coeffs");
}

std::vector<TakenCoeffs> take_coeffs(const Model& model, const CoeffsSource& source) {
  std::vector<TakenCoeffs> all;
  for (const ForceSpec& force : model.forces) {
    if (has_coeffs(force)) all.push_back(take(force, source));
  }
  return all;
}

}  // namespace perdure::engine::lammps
