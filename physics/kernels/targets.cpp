#include "physics/kernels/targets.hpp"

#include "runtime/os/failure.hpp"

namespace perdure::engine {

std::vector<std::string> target_names() {
  std::vector<std::string> names;
  names.reserve(targets.size());
  for (const Target& target : targets) names.emplace_back(target.name);
  return names;
}

const Target& default_target(const KernelType& type) {
  for (const Target& target : targets) {
    if (type.default_on.empty() ? target.family == type.family
                                : target.name == type.default_on && target.takes(type.family))
      return target;
  }
  refuse_input("{}: the {} kernel \"{}\" cannot act on its default_on, \"{}\"", type.source_file,
               name_of(type.family), type.name, type.default_on);
}

const Target& target_of(const Setting& force, const KernelType& type) {
  const auto on = force.find("on");
  return on ? targets[on->choice(target_names())] : default_target(type);
}

const KernelType* kernel_for(const Target& target, std::span<const KernelType* const> namesakes) {
  for (const KernelType* type : namesakes) {
    if (type->family == target.family) return type;
  }
  for (const KernelType* type : namesakes) {
    if (target.takes(type->family)) return type;
  }
  return nullptr;
}

}  // namespace perdure::engine
