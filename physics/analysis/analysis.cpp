#include "physics/analysis/analysis.hpp"

#include "physics/system/array_names.hpp"
#include "runtime/exact/noise.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine {

std::string Analysis::array_name(const std::string& name, const std::string& part) {
  return fmt::format("{}{}/{}", array_names::analysis_folder, name, part);
}

void Analysis::Plan::allow_only(std::vector<std::string> keys) const {
  keys.insert(keys.end(), {"kind", "name", "every", "stages", "from_step", "equilibration_steps", "group"});
  settings.allow_only(keys);
}

std::uint32_t Analysis::Plan::count(const char* key, std::int64_t fallback, std::int64_t most) {
  const auto given = settings.find(key);
  const std::int64_t value = given ? given->integer_in(1, most) : fallback;
  define(key, std::to_string(value));
  return static_cast<std::uint32_t>(value);
}

double Analysis::Plan::positive(const char* key) {
  const Setting given = settings.at(key);
  if (given.positive() < 1e-15 || given.real() > 1e15) given.refuse("must be from 1e-15 to 1e15");
  define(key, fmt::format("{}", given.real()));
  return given.real();
}

void Analysis::Plan::define(const char* key, const std::string& value) {
  definition += fmt::format("{} = {}\n", key, value);
}

void Analysis::Plan::define_group(const Group& group) {
  std::uint64_t members = 0, hash = 0;
  for (std::uint32_t id_index = 0; id_index < system.size(); ++id_index) {
    if (!group.contains(system.types[id_index], id_index)) continue;
    ++members;
    hash += scramble(id_index + 1);
  }
  define("group", group.everyone ? "all particles" : fmt::format("{} particles ({:016x})", members, hash));
}

}  // namespace perdure::engine
