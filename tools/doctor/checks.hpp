#pragma once

// The checks that `perdure doctor` makes of a node.

#include <filesystem>

#include "runtime/device/cuda_errors.hpp"
#include "runtime/device/gpu.hpp"
#include "runtime/device/nvml.hpp"
#include "tools/doctor/finding.hpp"

namespace perdure::engine::doctor {

Finding check_host();
Finding check_directory(const std::filesystem::path& directory);

Finding check_driver(const GpuIdentity& gpu);
Finding check_device(const GpuIdentity& gpu);
Finding check_health(const GpuHealth& health);
Finding check_memory(const GpuIdentity& started);
Finding check_copies(Device& device);

// A short run. Its digest is a fact of the finding, and must equal `cpu_digest` unless that is empty.
Finding check_run(Device& device, const std::string& cpu_digest);

}  // namespace perdure::engine::doctor
