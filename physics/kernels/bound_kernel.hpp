#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "physics/kernels/registry.hpp"
#include "runtime/settings/default_keys.hpp"
#include "runtime/state/state_registry.hpp"

// Fills a kernel's struct with the values of a config.
namespace perdure::engine {

// Room for a kernel's struct, or for entries of it.
class KernelBytes {
 public:
  explicit KernelBytes(std::size_t size = 0) : blocks_((size + sizeof(Block) - 1) / sizeof(Block)) {}
  std::byte* data() { return reinterpret_cast<std::byte*>(blocks_.data()); }
  const std::byte* data() const { return reinterpret_cast<const std::byte*>(blocks_.data()); }
  std::size_t size() const { return blocks_.size() * sizeof(Block); }

 private:
  struct alignas(16) Block {
    std::byte bytes[16];
  };
  std::vector<Block> blocks_;
};

// A kernel with the values that the config gives its parameters.
class BoundKernel {
 public:
  // Values for parameters that no layer of the setup gives, as a mixing rule does.
  struct Derived {
    std::string name;
    double from, to;
  };

  // Refuses a value that is missing or wrong. Only the first `ramp_layers` layers may hold a ramp.
  BoundKernel(const KernelType& type, KernelSetup setup, std::size_t ramp_layers, DefaultKeys& defaults,
              const std::vector<Derived>& derived = {});

  bool is_ramped() const { return !ramps_.empty(); }
  // A real parameter's value, with progress running from 0 to 1 over the stage.
  double value(const Parameter& parameter, double progress) const;

  // Writes the struct, prepared and with host pointers to its constants. Allocates nothing.
  void write(std::byte* kernel, double progress, const Context& context) const;

  void plan_constants(StateRegistry& registry, const std::string& name);
  void point_to_device(std::byte* kernel) const;

 private:
  struct Ramp {
    const Parameter* parameter;
    Vec3d from, to;
  };

  void read(const Parameter& parameter, const Setting& setting, bool may_ramp, bool is_only_source,
            DefaultKeys& defaults);

  const KernelType* type_;
  KernelBytes bytes_;
  std::vector<Ramp> ramps_;
  std::vector<KernelConstant> constants_;
};

// `keys`, and the names of the kernel's parameters.
std::vector<std::string> with_parameters(std::vector<std::string> keys, const KernelType& type);

// "above 0", "from 0 to 1"; empty if any number will do.
std::string describe_range(const ParameterRange& range);

}  // namespace perdure::engine
