#pragma once

#include <filesystem>

#include "runtime/ranks/mpi.hpp"

// Has the site's mpicc compile runtime/ranks/mpi_shim.c, which this program holds.
namespace perdure::engine {

// With PERDURE_MPI_SHIM, or else with one that is compiled once and kept in the user's cache.
std::unique_ptr<Mpi> start_mpi();

}  // namespace perdure::engine
