#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "runtime/device/gpu.hpp"

namespace perdure::engine {

using Environment = std::map<std::string, std::string, std::less<>>;
Environment process_environment();
std::string_view variable_in(const Environment& environment,
                             std::string_view name);  // empty if it is not set

// Digits alone, within an int.
std::optional<int> whole_number(std::string_view text);

// This process's place among those that a launcher started on this node.
std::optional<int> local_rank(const Environment& environment);

// Why a GPU ought to work here, or nothing. Looks at files under `root` and asks no driver, which may be the
// very thing that is broken.
std::optional<std::string> sign_of_gpu(const Environment& environment,
                                       const std::filesystem::path& root = "/");

// For a request that leads to a GPU: exit 2 if the one that CUDA would give may belong to another job.
void require_own_gpu(const DeviceRequest& request, const Environment& environment,
                     const std::filesystem::path& root = "/");

// Throws GpuUnavailable if the request names a GPU that is not among these.
const GpuIdentity& choose_gpu(std::span<const GpuIdentity> assigned, const DeviceRequest& request, int rank);

}  // namespace perdure::engine
