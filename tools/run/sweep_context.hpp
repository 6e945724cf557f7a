#pragma once

#include "runtime/recovery/process_fault_handler.hpp"
#include "tools/run/planned_simulation.hpp"

namespace perdure::engine {

// Connects an attempt to the other runs in its process, when it is a point of a sweep.
class SweepContext {
 public:
  virtual ~SweepContext() = default;
  virtual ProcessFaultHandler& process_handler() = 0;
  // Waits until there is enough memory for the simulation. Returns false if the process is stopping instead.
  virtual bool admit(const PlannedSimulation& planned) = 0;
  // Called once the attempt has its device.
  virtual void opened(Device& device) = 0;
};

}  // namespace perdure::engine
