#pragma once

// The Coeffs sections of a LAMMPS data file, whose numbers have no meaning until a config names their style.

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace perdure::engine::lammps {

inline constexpr const char* pair_ij_coeffs = "PairIJ Coeffs";

struct CoeffsRow {
  std::uint32_t first = 0, second = 0;  // its types, from 0, which differ only in PairIJ Coeffs
  std::string words;                    // those after the types
  std::int64_t line = 0;                // 0 if it comes from a checkpoint
};

struct CoeffsSection {
  std::string style;            // if the comment after its title names one
  std::vector<CoeffsRow> rows;  // one for each type, or pair of types, in order
  std::string flaw;             // the error message, which matters only to a force that reads the section
};

// By title.
using Coeffs = std::map<std::string, CoeffsSection>;

// As TOML for Configuration::force_field, without the flawed sections.
std::string coeffs_text(const Coeffs& coeffs);
Coeffs coeffs_in(std::string_view force_field);

}  // namespace perdure::engine::lammps
