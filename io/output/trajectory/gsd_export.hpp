#pragma once

// Exports frames to a GSD file, by way of the writer of GSD trajectories.

#include "io/formats/writers.hpp"

namespace perdure::engine {

inline constexpr std::string_view gsd_export_title = "perdure export";

std::unique_ptr<FrameSink> open_gsd_export(const files::Path& path);

}  // namespace perdure::engine
