#include "io/formats/atom_labels.hpp"

#include <cctype>
#include <cmath>

#include "io/config/time_units.hpp"
#include "io/formats/elements.hpp"

namespace perdure::engine {
namespace {

// Columns count bytes, and a space would end a word.
std::string plain(std::string name) {
  std::ranges::replace_if(
      name, [](char c) { return c <= ' ' || c > '~'; }, '_');
  return name;
}

std::string capitals(std::string_view symbol) {
  std::string text(symbol);
  for (char& c : text) c = static_cast<char>(std::toupper(c));
  return text;
}

}  // namespace

std::vector<std::string_view> elements_by_mass(const Configuration& system) {
  constexpr double hydrogen = 1.008, deuterium = 2.014, heaviest_hydrogen = 4.1;
  const std::vector<Link> bonds = chemical_bonds(system.topology);
  std::vector<int> bond_counts(system.size());
  for (const Link& bond : bonds) ++bond_counts[bond[0]], ++bond_counts[bond[1]];
  std::vector<double> masses(system.masses.begin(), system.masses.end());
  for (const Link& bond : bonds) {
    for (const int end : {0, 1}) {
      const double mass = system.masses[bond[end]];
      if (bond_counts[bond[end]] > 1 || mass < hydrogen || mass > heaviest_hydrogen) continue;
      masses[bond[end]] = hydrogen;
      if (std::abs(mass - deuterium) > 0.003) masses[bond[1 - end]] += mass - hydrogen;
    }
  }
  std::vector<std::string_view> elements;
  elements.reserve(masses.size());
  for (std::size_t i = 0; i < masses.size(); ++i) {
    const std::string_view restored = element_of_mass(masses[i]);
    elements.push_back(restored.empty() ? element_of_mass(system.masses[i]) : restored);
  }
  return elements;
}

std::vector<AtomLabel> labels_of(const FileContents& frame, const WholeMolecules& molecules) {
  const Configuration& system = frame.system;
  if (!system.labels.empty()) return system.labels;
  struct Formula {
    std::size_t atoms = 0, oxygens = 0, hydrogens = 0;
  };
  std::vector<Formula> formulas(molecules.count());
  std::vector<AtomLabel> labels(system.size());
  const auto elements =
      physical_units(frame.units) ? elements_by_mass(system) : std::vector<std::string_view>(system.size());
  for (std::size_t i = 0; i < system.size(); ++i) {
    const std::string name = plain(system.type_names[system.types[i]]);
    const std::string element = capitals(elements[i]);
    AtomLabel& label = labels[i];
    // Viewers read the element from the first two columns of a name.
    const std::string& shown = std::isdigit(name[0]) != 0 && !element.empty() ? element + name : name;
    pad_into(label.name, shown.size() < 4 && element.size() < 2 ? ' ' + shown : shown);
    pad_into(label.element, element);
    pad_into(label.chain, "A");
    label.insertion_code = ' ';
    label.residue_number = static_cast<std::int32_t>(molecules.molecule_of(i) + 1);
    Formula& formula = formulas[molecules.molecule_of(i)];
    formula.atoms += system.masses[i] > 0 ? 1 : 0;
    formula.oxygens += element == "O" ? 1 : 0;
    formula.hydrogens += element == "H" ? 1 : 0;
  }
  for (std::size_t i = 0; i < system.size(); ++i) {
    const Formula& formula = formulas[molecules.molecule_of(i)];
    const bool is_water = formula.atoms == 3 && formula.oxygens == 1 && formula.hydrogens == 2;
    const std::string_view element = formula.atoms == 1 ? text_of(labels[i].element) : "";
    pad_into(labels[i].residue_name, is_water ? "HOH" : element.empty() ? "MOL" : element);
  }
  return labels;
}

}  // namespace perdure::engine
