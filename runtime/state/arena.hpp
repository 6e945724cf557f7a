#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "runtime/state/memory.hpp"
#include "runtime/state/memory_plan.hpp"

namespace perdure::engine {

// Collects requests for buffers, then serves them all from one allocation on the device and one on the host.
// Only the StateRegistry has one.
class Arena {
 public:
  struct Request {
    void* pointer;  // to the owner's pointer, which `allocate` sets
    std::size_t bytes;
    bool is_zeroed = false;        // otherwise it is filled with ArenaOptions::poison
    const void* values = nullptr;  // to copy into it; they must last until `allocate`
  };

  void request(std::string name, Place place, const Request& request);
  const MemoryPlan& plan() const { return plan_; }

  // No request may follow.
  void allocate(Memory& memory, ArenaOptions options);

 private:
  MemoryPlan plan_;
  std::vector<Request> requests_;
  bool sealed_ = false;
};

}  // namespace perdure::engine
