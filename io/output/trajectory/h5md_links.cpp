#include "io/output/trajectory/h5md_links.hpp"

#include <bit>

#include "io/output/trajectory/h5md_layout.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine {
namespace {

constexpr const char* links_group = "sources";
constexpr const char* back_link = "index";

std::string entry_link(std::uint64_t frame_hash) { return fmt::format("with_frame_{:016x}", frame_hash); }

// A path from links_group back to it, through these sources, of which the first has the number `first`.
// HDF5 follows at most 16 links in one path, but counts those behind an external link only while it is inside
// that one. So the first half of the sources goes behind one link, and so on: that reaches 4,096 of them.
std::string path_through(Hdf5File& index, std::span<const std::string> sources, std::size_t first) {
  const auto link = [&](const std::string& file, const std::string& object, const std::string& name) {
    index.add_external_link(file, object, fmt::format("{}/{}", links_group, name));
    return "/" + name;
  };
  if (sources.empty()) return "";
  if (sources.size() == 1) return link(sources[0], back_link, std::to_string(first));
  const std::size_t half = std::bit_floor(sources.size() - 1);
  const std::string front =
      link(h5md_index_name, links_group + path_through(index, sources.first(half), first),
           fmt::format("{}_from_{}", half, first));
  return front + path_through(index, sources.subspan(half), first + half);
}

}  // namespace

void link_back_to_index(Hdf5File& source) {
  source.add_external_link(h5md_index_name, links_group, back_link);
}

void link_through_sources(Hdf5File& index, std::span<const std::string> sources,
                          std::span<const std::uint64_t> frame_hashes) {
  index.add_group(links_group);
  const std::string group = fmt::format("{}/particles", links_group);
  index.add_hard_link(h5md_particles_group, group);
  const std::string path = links_group + path_through(index, sources, 0) + "/particles";
  for (const std::uint64_t hash : frame_hashes) index.add_soft_link(path, entry_link(hash));
}

void link_to_index(Hdf5File& trajectory, const std::string& index_path, std::uint64_t frame_hash) {
  trajectory.add_external_link(index_path, entry_link(frame_hash), h5md_particles_group);
}

}  // namespace perdure::engine
