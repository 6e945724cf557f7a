#pragma once

// Reads a run's CSV files for a report, row by row.

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtime/os/files.hpp"
#include "tools/report/page.hpp"

namespace perdure::engine {

using NumberRow = std::span<const std::optional<double>>;  // nothing for an empty cell

// Streams a CSV file of numbers under a header. It passes over rows that are not numbers, and stops where the
// file cannot be read on; either gives a note that names `shown_as`.
void read_number_table(Page& page, const files::Path& path, const std::string& shown_as,
                       const std::function<void(const std::vector<std::string>&)>& on_header,
                       const std::function<void(NumberRow)>& on_row);

}  // namespace perdure::engine
