#pragma once

#include "runtime/recovery/process_fault_handler.hpp"
#include "tools/run/planned_simulation.hpp"

namespace perdure::engine {

// What an attempt knows of the other runs in its process.
class SweepContext {
 public:
  virtual ~SweepContext() = default;
  virtual ProcessFaultHandler& inquest() = 0;
  // Waits until there is room for the plan. False if the process is stopping instead.
  virtual bool admit(const PlannedSimulation& planned) = 0;
  virtual void opened(Device& device) = 0;
};

}  // namespace perdure::engine
