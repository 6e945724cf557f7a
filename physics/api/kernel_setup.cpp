#include "physics/api/kernel_setup.hpp"

#include "runtime/os/failure.hpp"

namespace perdure {

std::optional<Setting> KernelSetup::find(const std::string& name) const {
  for (const Setting& layer : layers) {
    if (auto found = layer.find(name)) return found;
  }
  return std::nullopt;
}

Setting KernelSetup::at(const std::string& name) const {
  if (auto found = find(name)) return *found;
  if (subject.empty()) owner.refuse(fmt::format("needs the key \"{}\"", name));
  owner.refuse(fmt::format("{0} has no \"{1}\"; write {0} = {{ {1} = ... }}", subject, name));
}

}  // namespace perdure
