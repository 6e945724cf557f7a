#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "runtime/device/gpu.hpp"
#include "runtime/os/environment.hpp"

// Which of a node's GPUs this process should take.
namespace perdure::engine {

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
