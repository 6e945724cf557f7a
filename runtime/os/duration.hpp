#pragma once

// Reads lengths of time as users write them.

#include <optional>
#include <string_view>

namespace perdure::engine {

// For messages: "expected " + duration_examples.
inline constexpr const char* duration_examples =
    R"(a duration such as "45s", "10min", "3h50min" or "03:50:00")";

// Returns seconds, from 0 to 1e9. It takes numbers with the units d, h, min (or m), s and ms, largest first,
// or Slurm's "MM:SS", "HH:MM:SS" and "D-HH:MM:SS". A bare number is not a duration.
std::optional<double> parse_duration(std::string_view text);

}  // namespace perdure::engine
