#pragma once

#include <string>
#include <vector>

#include "runtime/settings/setting.hpp"

// The [[force]] of the kind "eam": its keys, and its entry in the registry of kernels.
namespace perdure::engine::eam {

// Refuses a key that this kind does not take.
void check_keys(const Setting& force, const std::vector<std::string>& types);

}  // namespace perdure::engine::eam
