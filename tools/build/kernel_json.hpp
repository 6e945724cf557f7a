#pragma once

// What `perdure list` and `perdure schema` both say of a kernel.

#include <nlohmann/json.hpp>

#include "physics/api/parameters.hpp"

namespace perdure::engine {

// As a config would spell it; null if there is none.
nlohmann::ordered_json default_of(const Parameter& parameter);

// A user's text need not be UTF-8.
std::string json_text(const nlohmann::ordered_json& json, int indent = -1);

}  // namespace perdure::engine
