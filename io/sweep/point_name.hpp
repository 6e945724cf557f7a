#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "io/sweep/sweep.hpp"

// Names and seeds are a promise: a sweep that is begun must find its points again.
namespace perdure::engine {

void choose_labels(std::vector<SweptKey>& keys);

// "number_density=0.8,temperature=1.5,replica=0". It needs no quoting in a shell, and has at most 140 bytes.
// Where that cannot spell out the values, a hash of them follows.
std::string point_name(const std::vector<SweptKey>& keys, const std::vector<Setting>& values,
                       std::int64_t replica);

// Of 48 bits, which JSON readers and spreadsheets keep whole.
std::int64_t point_seed(std::int64_t base_seed, const std::string& name);

}  // namespace perdure::engine
