#pragma once

// Expands a range in [sweep], such as { from = 1, to = 2, count = 5 }, into its values.

#include <vector>

#include "runtime/settings/setting.hpp"

namespace perdure::engine {

// Whether this is a table with a number for `from` or `to`.
bool is_sweep_range(const Setting& setting);

// The values are rounded as a person would type them, so that a longer or finer range has them too.
std::vector<Setting> values_of_range(const Setting& range);

}  // namespace perdure::engine
