#include "io/formats/atom_labels.hpp"

#include <cctype>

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

std::vector<AtomLabel> labels_of(const FileContents& frame, const WholeMolecules& molecules) {
  const Configuration& system = frame.system;
  if (!system.labels.empty()) return system.labels;
  struct Formula {
    std::size_t atoms = 0, oxygens = 0, hydrogens = 0;
  };
  std::vector<Formula> formulas(molecules.count());
  std::vector<AtomLabel> labels(system.size());
  const bool has_elements = physical_units(frame.units).has_value();
  for (std::size_t i = 0; i < system.size(); ++i) {
    const std::string name = plain(system.type_names[system.types[i]]);
    const std::string element = has_elements ? capitals(element_of_mass(system.masses[i])) : "";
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
