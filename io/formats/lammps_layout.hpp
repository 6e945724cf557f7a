#pragma once

// Reads the header of a LAMMPS data file, and finds the columns of its Atoms section.

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/formats/reader_support.hpp"

namespace perdure::engine::lammps {

// The keywords for one kind of item. Atoms come first, and then the terms in a Topology's order.
struct Keywords {
  const char* count;
  const char* types;
  const char* section;
  const char* labels;
  const char* coeffs;
};

inline constexpr std::array<Keywords, 5> families{{
    {"atoms", "atom types", "Atoms", "Atom Type Labels", "Pair Coeffs"},
    {"bonds", "bond types", "Bonds", "Bond Type Labels", "Bond Coeffs"},
    {"angles", "angle types", "Angles", "Angle Type Labels", "Angle Coeffs"},
    {"dihedrals", "dihedral types", "Dihedrals", "Dihedral Type Labels", "Dihedral Coeffs"},
    {"impropers", "improper types", "Impropers", "Improper Type Labels", "Improper Coeffs"},
}};

// The words of the reader's line from `first` on, with one space between them.
std::string phrase(LineReader& reader, std::size_t first = 0);

// Whether the line is the name of a section. Unlike a row, it holds no number.
bool at_section(LineReader& reader);

struct Header {
  std::array<std::int64_t, families.size()> counts{}, type_counts{};
  std::int64_t crossterms = 0;
  Cell cell;
  std::string title;
};

// Leaves the reader at the first line of the body, if there is one.
Header read_header(LineReader& reader);

// The types of one family, which a row gives by number or by label.
struct TypeTable {
  std::int64_t count = 0;
  std::map<std::string, std::uint32_t, std::less<>> labels;

  std::optional<std::uint32_t> find(std::string_view word) const;
  std::uint32_t at(const LineReader& reader, std::string_view word) const;
};

// id [molecule] type [charge] x y z [three image flags]
struct AtomColumns {
  bool molecule = false, charge = false, images = false;

  std::size_t count() const { return 5 + (molecule ? 1 : 0) + (charge ? 1 : 0) + (images ? 3 : 0); }
  std::string names() const;
};

// Everything from which the atom style can be inferred.
struct AtomStyleHints {
  std::string configured, hint;
  const std::string& path;
  const Header& header;
  const TypeTable& types;
  bool ignores_other_styles;
};

// The reader must be at the first row of Atoms.
AtomColumns find_columns(LineReader& reader, const AtomStyleHints& hints);

}  // namespace perdure::engine::lammps
