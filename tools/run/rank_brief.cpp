#include "tools/run/rank_brief.hpp"

#include <unistd.h>

#include <cstring>
#include <set>

#include "runtime/os/console.hpp"
#include "runtime/os/host.hpp"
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

std::string describe_ranks(const std::vector<RankPlace>& places) {
  std::set<std::string_view> hosts, gpus;
  for (const RankPlace& place : places) {
    hosts.insert(place.host.c_str());
    if (place.gpus > 0) gpus.insert(place.uuid.c_str());
  }
  return fmt::format("{} on {}, with {}", count_of(places.size(), "rank"), count_of(hosts.size(), "host"),
                     count_of(gpus.size(), "GPU"));
}

}  // namespace perdure::engine
