// From the units that a table's file states to those of the config.

#include <algorithm>
#include <array>
#include <map>
#include <numbers>

#include "io/formats/file_title.hpp"
#include "io/potentials/table_file.hpp"
#include "io/text/words.hpp"
#include "runtime/os/failure.hpp"
#include "runtime/os/quote.hpp"

namespace perdure::engine {
namespace {

// In Angstrom and in electronvolts; 0 for a unit that only reduced units can give a size.
using UnitSizes = std::map<std::string, double>;

const UnitSizes length_sizes{{"a", 1},
                             {"Å", 1},
                             {"å", 1},
                             {"ang", 1},
                             {"angstrom", 1},
                             {"nm", 10},
                             {"pm", 0.01},
                             {"m", 1e10},
                             {"bohr", 0.529177210903},
                             {"a0", 0.529177210903},
                             {"sigma", 0},
                             {"σ", 0},
                             {"lj", 0},
                             {"reduced", 0},
                             {"-", 0}};

// In degrees, whatever the config's units.
const UnitSizes angle_sizes{
    {"deg", 1}, {"degree", 1}, {"°", 1}, {"rad", 180 / std::numbers::pi}, {"radian", 180 / std::numbers::pi}};

constexpr double kilocalorie = 1 / real_units.electronvolt(), hartree = 27.211386245988;
const UnitSizes energy_sizes{{"ev", 1},
                             {"mev", 1e-3},
                             {"kcalmol", kilocalorie},
                             {"calmol", kilocalorie / 1000},
                             {"kjmol", kilocalorie / 4.184},
                             {"jmol", kilocalorie / 4184},
                             {"hartree", hartree},
                             {"ha", hartree},
                             {"eh", hartree},
                             {"ry", hartree / 2},
                             {"rydberg", hartree / 2},
                             {"cm-1", 1.239841984e-4},
                             {"1cm", 1.239841984e-4},
                             {"j", 1 / 1.602176634e-19},
                             {"k", metal_units.boltzmann},
                             {"kelvin", metal_units.boltzmann},
                             {"kt", 0},
                             {"kbt", 0},
                             {"epsilon", 0},
                             {"eps", 0},
                             {"ε", 0},
                             {"lj", 0},
                             {"reduced", 0},
                             {"-", 0}};

// The spelling of the tables above: "kJ·mol⁻¹" and "kilojoules per mole" are both "kjmol".
std::string plain_spelling(std::string unit) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 18> changes{{{"⁻¹", "-1"},
                                                                                   {"−", "-"},
                                                                                   {"·", ""},
                                                                                   {"⋅", ""},
                                                                                   {"per", ""},
                                                                                   {"units", ""},
                                                                                   {"kilo", "k"},
                                                                                   {"nano", "n"},
                                                                                   {"pico", "p"},
                                                                                   {"metre", "m"},
                                                                                   {"meter", "m"},
                                                                                   {"joule", "j"},
                                                                                   {"calorie", "cal"},
                                                                                   {"electronvolt", "ev"},
                                                                                   {"ångström", "a"},
                                                                                   {"mole", "mol"},
                                                                                   {"smol", "mol"},
                                                                                   {"mol-1", "mol"}}};
  std::erase_if(unit,
                [](char c) { return std::string_view(" ()[]{}_./*^").find(c) != std::string_view::npos; });
  for (const auto& [from, to] : changes) {
    if (const std::size_t at = unit.find(from); at != std::string::npos) unit.replace(at, from.size(), to);
  }
  if (unit.size() > 2 && unit.ends_with('s') && unit != "eps") unit.pop_back();
  return unit;
}

// The first that a remark names, in one word or two. A lone letter there may be anything.
StatedUnit unit_among(const std::vector<std::string>& words, const UnitSizes& sizes) {
  for (std::size_t i = 0; i < words.size(); ++i) {
    for (const std::string& text : {words[i], i + 1 < words.size() ? words[i] + ' ' + words[i + 1] : ""}) {
      if (text.size() > 1 && sizes.contains(plain_spelling(text))) return {text};
    }
  }
  return {};
}

}  // namespace

PotentialRows rows_in(const Units& units, TableFile table, const Setting& file) {
  const auto refuse = [&](const std::string& statement) {
    file.refuse(fmt::format(
        "{}, but the config has units = \"{}\"; ignore_units = true takes its numbers as they are", statement,
        units.name));
  };
  if (!table.units.empty() && units_named(table.units) != units.name)
    refuse("its header says UNITS: " + printable(table.units));
  const auto factor = [&](StatedUnit unit, const UnitSizes& sizes, double wanted) {
    if (!unit.is_certain && !sizes.contains(plain_spelling(unit.text)))
      unit = unit_among(table.remark, sizes);
    const std::string name = in_quotes(trimmed(unit.text.substr(0, unit.text.find_last_of(")]"))));
    const auto size = sizes.find(plain_spelling(unit.text));
    if (size == sizes.end()) {
      if (unit.is_certain) refuse("its header names the unknown unit " + name);
      return 1.;
    }
    if ((size->second == 0) != units.is_reduced()) refuse("its header names the unit " + name);
    return size->second == 0 ? 1 : size->second * wanted;
  };
  const auto angle = angle_sizes.find(plain_spelling(table.length_unit.text));
  const double length =
      angle != angle_sizes.end() ? angle->second : factor(table.length_unit, length_sizes, units.angstrom());
  const double energy = factor(table.energy_unit, energy_sizes, units.electronvolt());
  for (double& x : table.rows.x) x *= length;
  for (double& value : table.rows.energy) value *= energy;
  for (double& force : table.rows.force) force *= energy / length;
  return std::move(table.rows);
}

}  // namespace perdure::engine
