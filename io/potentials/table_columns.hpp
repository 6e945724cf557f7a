#pragma once

#include "io/potentials/table_file.hpp"
#include "io/text/line_reader.hpp"

namespace perdure::engine {

// A table in plain columns, which a header may name and give units.
TableFile read_columns(LineReader& reader);

// Refuses a distance that breaks the order of those before it.
void add_distance(const LineReader& reader, std::vector<double>& x, double next);

inline constexpr std::int64_t table_rows_max = 1'000'000;

}  // namespace perdure::engine
