#pragma once

// What the batch loop needs of a simulation, and the failures that stepping can throw.

#include <cstdint>
#include <optional>
#include <string>

#include "runtime/os/failure.hpp"
#include "runtime/recovery/tuned.hpp"

namespace perdure::engine {

// A blow-up: exit 65. The message names the step, the particle and the kernel.
struct Instability : Failure {
  Instability(const std::string& message, std::int64_t step, int rank = 0)
      : Failure(Exit::unstable, message), step(step), rank(rank) {}
  std::int64_t step;
  int rank;  // that found it
};

// An integrator says that its stage did not reach its goal: exit 65.
struct StageFailure : Failure {
  explicit StageFailure(const std::string& message) : Failure(Exit::unstable, message) {}
};

// Exit 82: the next start should plan for `needed` neighbours.
struct CapacityOutgrown : Failure {
  CapacityOutgrown(std::int64_t step, int found)
      : Failure(
            Exit::capacity,
            fmt::format(
                "by step {} a particle has {} neighbours, more than the plan holds (tuning.max_neighbors); "
                "the next start plans for {}",
                step, found, with_headroom(found))),
        needed(with_headroom(found)) {}
  int needed;

 private:
  static int with_headroom(int found) { return found + found / 4 + 8; }
};

// Exit 82: the next start should plan larger domains.
struct DomainOutgrown : Failure {
  explicit DomainOutgrown(std::int64_t step)
      : Failure(Exit::capacity, fmt::format("by step {} a domain has more particles or ghosts than the plan "
                                            "holds; the next start plans for half as many again",
                                            step)) {}
};

// The pair forces did not sum to zero: the hardware erred, or a kernel is not a pure function. Exit 70.
struct Corruption : Failure {
  Corruption(const std::string& message, std::int64_t step) : Failure(Exit::bug, message), step(step) {}
  std::int64_t step;  // the end of the batch in which it happened
};

// Whether it follows from what all ranks of a simulation know, so that each of them throws it.
inline bool is_of_all_ranks(const Failure& failure) {
  return failure.code() == Exit::unstable || failure.code() == Exit::capacity ||
         failure.code() == Exit::bad_input || dynamic_cast<const Corruption*>(&failure) != nullptr;
}

class Stepper {
 public:
  virtual ~Stepper() = default;

  virtual std::int64_t step() const = 0;
  virtual std::int64_t final_step() const = 0;

  // Steps to `to`, across stages if need be, and returns once the device is idle and the state is known to be
  // valid. With `measure`, energies are summed in the last step. It allocates nothing but, when a stage
  // begins, that stage's list of phases. How a run is cut into calls changes no bit. After one of the
  // failures above, the state is not to be used.
  virtual void advance(std::int64_t to, bool measure) = 0;

  // A hash of positions and velocities, made on the device at about the cost of a step.
  virtual std::uint64_t fingerprint() = 0;

  // A replay holds the tuning at its values from the time of the fault. Holding nullopt lets it adapt again.
  virtual Tuned tuning() const { return {}; }
  virtual void hold_tuning(std::optional<Tuned> /*tuning*/) {}
};

}  // namespace perdure::engine
