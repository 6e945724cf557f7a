#include "physics/particles/group.hpp"

#include <algorithm>

namespace perdure::engine {

std::size_t type_named(const Setting& name, const std::vector<std::string>& names) {
  if (name.kind() == Setting::Kind::integer) {
    const auto numbered = std::find(names.begin(), names.end(), std::to_string(name.integer()));
    if (numbered == names.end()) name.refuse("there is no such type" + suggestion("", names));
    return numbered - names.begin();
  }
  return name.choice(names);
}

Group group_of(const std::optional<Setting>& setting, const SystemView& system) {
  if (!setting) return {};
  setting->allow_only({"types", "ids"});
  Group group{.everyone = false, .end_id_index = static_cast<std::uint32_t>(system.size())};

  if (const auto types = setting->find("types")) {
    const std::vector<std::string> names = system.type_names();
    for (const Setting& name : types->list()) {
      const std::size_t type = type_named(name, names);
      group.type_bits[type / 32] |= 1U << type % 32;
    }
  } else {
    std::fill(std::begin(group.type_bits), std::end(group.type_bits), ~0U);
  }

  if (const auto ids = setting->find("ids")) {
    if (ids->list().size() != 2) ids->refuse("must be [first, last], a range that includes both");
    const auto begin = system.ids.begin();
    group.first_id_index = static_cast<std::uint32_t>(
        std::lower_bound(begin, system.ids.end(), ids->list()[0].integer()) - begin);
    group.end_id_index = static_cast<std::uint32_t>(
        std::upper_bound(begin, system.ids.end(), ids->list()[1].integer()) - begin);
  }

  const std::size_t members = count_members(group, system);
  if (members == 0) setting->refuse("no particle is in this group");
  return members == system.size() ? Group{} : group;
}

std::size_t count_members(const Group& group, const SystemView& system) {
  if (group.everyone) return system.size();
  std::size_t members = 0;
  for (std::uint32_t id_index = group.first_id_index; id_index < group.end_id_index; ++id_index)
    members += group.contains(system.types[id_index], id_index) ? 1 : 0;
  return members;
}

std::size_t count_moved(const Group& group, const SystemView& system) {
  std::size_t moved = 0;
  for (std::uint32_t id_index = 0; id_index < system.size(); ++id_index)
    moved += is_moved(group, system, id_index) ? 1 : 0;
  return moved;
}

}  // namespace perdure::engine
