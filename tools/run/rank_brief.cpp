#include "tools/run/rank_brief.hpp"

#include <unistd.h>

#include <cstring>

#include "runtime/os/host.hpp"
#include "runtime/os/paged_memory.hpp"
#include "tools/commands/shell.hpp"

namespace perdure::engine {

RankBrief RankBrief::from_leader(Communicator& ranks, RankBrief own) {
  own.avoid.resize(ranks.from_leader(own.avoid.size()));
  for (std::string& uuid : own.avoid) uuid = ranks.text_from_leader(uuid);
  return {ranks.text_from_leader(own.directory), ranks.text_from_leader(own.physics), own.avoid,
          ranks.from_leader(own.numbers)};
}

std::vector<RankAnswer> RankAnswer::to_leader(Communicator& ranks, const RankAnswer& own) {
  std::vector<RankAnswer> all;
  for (const std::string& bytes : ranks.texts_to_leader({reinterpret_cast<const char*>(&own), sizeof(own)}))
    std::memcpy(&all.emplace_back(), bytes.data(), sizeof(RankAnswer));
  return all;
}

RankPlace own_place(int rank) { return {rank, getpid(), host_name(), environment("SLURMD_NODENAME")}; }

void set_device(RankPlace& place, const GpuIdentity& gpu) {
  place.device = gpu.name;
  place.uuid = gpu.uuid;
  place.gpu_index = gpu.index;
  place.gpus = gpu.assigned;
}

void page_whole_system(const std::filesystem::path& run_directory) {
  // A new run builds its system before it makes its directory.
  std::filesystem::path folder = std::filesystem::absolute(run_directory);
  while (!std::filesystem::is_directory(folder)) folder = folder.parent_path();
  paged::set_budget(host_memory_limit().bytes / 4, folder);
}

}  // namespace perdure::engine
