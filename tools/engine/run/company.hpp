#pragma once

#include "runtime/attempt/inquest.hpp"
#include "tools/engine/run/planned.hpp"

namespace perdure {

// What an attempt knows of the other runs in its process.
class Company {
 public:
  virtual ~Company() = default;
  virtual Inquest& inquest() = 0;
  // Waits until there is room for the plan. False if the process is stopping instead.
  virtual bool admit(const Planned& planned) = 0;
  virtual void opened(Device& device) = 0;
};

}  // namespace perdure
