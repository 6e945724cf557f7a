// A force's table holds the engine's keys beside its kernel's parameters. Where the names meet, the kernel
// has the key, so that a new key of the engine never changes what a kernel does.
#pragma once

#include <algorithm>
#include <optional>

#include "physics/kernels/registry.hpp"

namespace perdure::engine {

inline bool declares(const KernelType& type, const std::string& key) {
  return std::ranges::count(type.parameters, key, &Parameter::name) > 0;
}

// The force's `key` if it is the engine's, which takes no number there. A number is a formula's parameter.
inline std::optional<Setting> engine_key(const Setting& force, const KernelType& type,
                                         const std::string& key) {
  std::optional<Setting> given = force.find(key);
  if (!given || declares(type, key)) return std::nullopt;
  const bool is_number = given->kind() == Setting::Kind::real || given->kind() == Setting::Kind::integer;
  return is_number && type.allows_other_keys ? std::nullopt : given;
}

}  // namespace perdure::engine
