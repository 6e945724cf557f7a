#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "runtime/device/device.hpp"
#include "runtime/state/memory_plan.hpp"

namespace perdure::engine {

// What a buffer holds when the run starts or resumes. There is no default, so none escapes the question.
enum class Lifetime {
  saved,    // its owner restores it from the snapshot; zero until then
  zeroed,   // zero, and zero again whenever a checkpoint can be taken
  scratch,  // poison: always written before it is read
};

// Collects requests, then serves them all from one allocation on the device and one on the host.
// The pointers given must stay where they are until then.
class Arena {
 public:
  template <class T>
  void array(std::string name, T*& pointer, std::size_t count, Lifetime lifetime) {
    request(std::move(name), Place::device, count * sizeof(T), {&pointer, lifetime, nullptr});
  }

  // A copy of the values, which must last until allocate().
  template <class T>
  void constant(std::string name, const T*& pointer, std::span<const T> values) {
    request(std::move(name), Place::device, values.size_bytes(),
            {&pointer, Lifetime::scratch, values.data()});
  }

  void host_array(std::string name, std::byte*& pointer, std::size_t bytes) {
    request(std::move(name), Place::host, bytes, {&pointer, Lifetime::scratch, nullptr});
  }

  const MemoryPlan& plan() const { return plan_; }

  // Once; it seals the arena.
  void allocate(Device& device, ArenaOptions options);

 private:
  struct Request {
    void* pointer;  // to the owner's pointer
    Lifetime lifetime;
    const void* values;
    std::size_t bytes = 0;
  };

  void request(std::string name, Place place, std::size_t bytes, Request details);

  MemoryPlan plan_;
  std::vector<Request> requests_;
  bool sealed_ = false;
};

}  // namespace perdure::engine
