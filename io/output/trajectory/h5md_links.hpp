// Makes a trajectory fail to open when one of its files is missing.
//
// HDF5 reads a virtual dataset whose source is missing as its fill value, with no error, but a missing
// external link is an error. So trajectory.h5 holds no numbers, only a link to the particles' group in the
// index, and that link's path passes through every source, each of which links back to the index.
// The link is named by the hash of a frame, so that it does not lead into another run's folder either.
#pragma once

#include <span>
#include <string>

#include "io/storage/hdf5_file.hpp"

namespace perdure::engine {

inline constexpr const char* h5md_index_name = "index.h5";  // beside its sources

void link_back_to_index(Hdf5File& source);
// Makes a link to the particles' group for each of `frame_hashes`.
void link_through_sources(Hdf5File& index, std::span<const std::string> sources,
                          std::span<const std::uint64_t> frame_hashes);
void link_to_index(Hdf5File& trajectory, const std::string& index_path, std::uint64_t frame_hash);

}  // namespace perdure::engine
