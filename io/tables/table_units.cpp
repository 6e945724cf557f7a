// From the units that a table's file states to those of the config.

#include <algorithm>
#include <map>

#include "io/formats/file_title.hpp"
#include "io/tables/table_file.hpp"
#include "physics/system/electronvolt.hpp"
#include "runtime/failure.hpp"
#include "runtime/quote.hpp"

namespace perdure {
namespace {

// In Angstrom and in electronvolts; 0 for a unit that only reduced units can give a size.
using UnitSizes = std::map<std::string, double>;

const UnitSizes length_sizes{
    {"a", 1},         {"Å", 1},   {"å", 1},     {"ang", 1},  {"angstrom", 1},
    {"angstroms", 1}, {"nm", 10}, {"pm", 0.01}, {"m", 1e10}, {"bohr", 0.529177210903},
    {"sigma", 0},     {"σ", 0}};

constexpr double kilocalorie = 1 / electronvolt_in(real_units);
const UnitSizes energy_sizes{{"ev", 1},
                             {"mev", 1e-3},
                             {"kcal/mol", kilocalorie},
                             {"kcalmol", kilocalorie},
                             {"kcalmol-1", kilocalorie},
                             {"kj/mol", kilocalorie / 4.184},
                             {"kjmol", kilocalorie / 4.184},
                             {"kjmol-1", kilocalorie / 4.184},
                             {"hartree", 27.211386245988},
                             {"ha", 27.211386245988},
                             {"ry", 13.605693122994},
                             {"j", 1 / 1.602176634e-19},
                             {"k", metal_units.boltzmann},
                             {"kt", 0},
                             {"kbt", 0},
                             {"epsilon", 0},
                             {"ε", 0}};

}  // namespace

PotentialRows rows_in(const Units& units, TableFile table, const Setting& file) {
  const auto refuse = [&](const std::string& statement) {
    file.refuse(fmt::format(
        "{}, but the config has units = \"{}\"; ignore_units = true takes its numbers as they are", statement,
        units.name));
  };
  if (!table.units.empty() && units_named(table.units) != units.name)
    refuse("its first line says UNITS: " + printable(table.units));
  const auto factor = [&](const std::string& unit, const UnitSizes& sizes, double wanted) {
    const auto size = sizes.find(unit);
    if (size == sizes.end()) return 1.;
    if ((size->second == 0) != is_reduced(units)) refuse("its header names the unit " + in_quotes(unit));
    return size->second == 0 ? 1 : size->second * wanted;
  };
  const double length = factor(table.length_unit, length_sizes, 1);
  const double energy = factor(table.energy_unit, energy_sizes, electronvolt_in(units));
  for (double& x : table.rows.x) x *= length;
  for (double& value : table.rows.energy) value *= energy;
  for (double& force : table.rows.force) force *= energy / length;
  return std::move(table.rows);
}

}  // namespace perdure
