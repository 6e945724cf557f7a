#pragma once

#include <vector>

#include "runtime/settings/setting.hpp"

namespace perdure::engine {

// A table with a number for `from` or `to`.
bool is_sweep_range(const Setting& setting);

// Its values, rounded as one would type them, so that a longer or finer range has the same ones again.
std::vector<Setting> values_of_range(const Setting& range);

}  // namespace perdure::engine
