#pragma once

// Reads a table that is plain columns, as a spreadsheet or a script writes them.

#include "io/potentials/table_file.hpp"
#include "io/text/line_reader.hpp"

namespace perdure::engine {

// A header may name the columns and give their units.
TableFile read_columns(LineReader& reader);

// Appends a distance, or refuses it if it breaks the order of those before it.
void add_distance(const LineReader& reader, std::vector<double>& x, double next);

inline constexpr std::int64_t table_rows_max = 1'000'000;

}  // namespace perdure::engine
