#pragma once

#include <cstddef>
#include <filesystem>

// Memory for arrays that have a row for each particle of a system, which may be far too large for one rank.
// Past a budget, large blocks lie in unnamed files, which the system pages in and out as it must.
namespace perdure::engine::paged {

// Until this is called, all blocks come from malloc. The folder must exist.
void set_budget(std::size_t bytes, const std::filesystem::path& folder);

bool has_budget();

// Null if there is no memory; exit 74 if there is no room on the disk.
void* allocate(std::size_t bytes, bool is_zeroed = false);
void free(void* block) noexcept;

}  // namespace perdure::engine::paged
