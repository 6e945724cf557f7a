#pragma once

#include <optional>

#include "physics/particles/particle_arrays.hpp"
#include "physics/system/system_view.hpp"
#include "runtime/settings/setting.hpp"

// Reads a config's `group`.
namespace perdure::engine {

// A data file's types are named by numbers, which may be written without quotes.
std::size_t type_named(const Setting& name, const std::vector<std::string>& names);

// From `group = { types = ["A"], ids = [first, last] }`; everyone if there is none. Refuses an empty one.
Group group_of(const std::optional<Setting>& setting, const SystemView& system);

std::size_t count_members(const Group& group, const SystemView& system);

// By an integrator with that group, which passes over particles without a mass.
inline bool is_moved(const Group& group, const SystemView& system, std::uint32_t id_index) {
  return system.masses[id_index] != 0 && group.contains(system.types[id_index], id_index);
}
std::size_t count_moved(const Group& group, const SystemView& system);

}  // namespace perdure::engine
