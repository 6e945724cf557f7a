#pragma once

// Names of atoms and residues, for the formats that need them.

#include <algorithm>
#include <span>

#include "io/formats/file_contents.hpp"
#include "io/formats/whole_molecules.hpp"
#include "io/text/words.hpp"

namespace perdure::engine {

inline std::string_view text_of(std::span<const char> field) { return trimmed({field.data(), field.size()}); }

inline void pad_into(std::span<char> field, std::string_view text) {
  std::ranges::fill(field, ' ');
  text.copy(field.data(), field.size());
}

// By their masses, also where hydrogens have taken some from their neighbours. Empty where none fits.
std::vector<std::string_view> elements_by_mass(const Configuration& system);

// The system's own. Without them, an atom is named after its type, and each molecule is a residue.
std::vector<AtomLabel> labels_of(const FileContents& frame, const WholeMolecules& molecules);

}  // namespace perdure::engine
