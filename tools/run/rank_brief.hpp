#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "runtime/ranks/communicator.hpp"
#include "runtime/recovery/rank_fault.hpp"

// How the leader brings the other ranks into an attempt, and what they answer.
namespace perdure::engine {

// The config and the state are files in the run directory.
struct RankBrief {
  // Without a directory, there are no more attempts.
  std::string directory, physics;
  std::vector<std::string> avoid;  // see DeviceRequest
  struct Numbers {
    int exit = 0;
    int neighbors_needed = 0, neighbor_capacity = 0, enlargements = 0;
  } numbers;

  // On all ranks.
  static RankBrief from_leader(Communicator& ranks, RankBrief own);
};

struct RankAnswer {
  RankPlace place;
  bool is_ready = true;
  RankFault fault;  // if not

  // On all ranks. The leader gets them all.
  static std::vector<RankAnswer> to_leader(Communicator& ranks, const RankAnswer& own);
};

// Of this process, without a device.
RankPlace own_place(int rank);
void set_device(RankPlace& place, const GpuIdentity& gpu);

// From now on, this process keeps arrays of the whole system beside that directory, once they take a quarter
// of its memory.
void page_whole_system(const std::filesystem::path& run_directory);

}  // namespace perdure::engine
