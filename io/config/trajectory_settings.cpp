#include "io/config/trajectory_settings.hpp"

#include <array>

namespace perdure::engine {
namespace {

constexpr std::int64_t schedule_base_max = 1'000'000, frames_per_power_max = 1000;

void read_schedule(const Setting& table, std::int64_t start_step, std::int64_t steps_max,
                   TrajectorySettings& settings) {
  const auto choose = [&](const char* name, std::int64_t fallback, std::int64_t least, std::int64_t most) {
    const auto entry = table.find(name);
    const std::int64_t value = entry ? entry->integer_in(least, most) : fallback;
    if (value != fallback) settings.choices[name] = std::to_string(value);
    return value;
  };
  const std::int64_t first_step = choose("from_step", start_step, start_step, start_step + steps_max);
  if (table.choice_or("schedule", {"linear", "logarithmic"}, 0) == 0) {
    for (const char* name : {"base", "frames_per_power"}) {
      if (const auto entry = table.find(name)) entry->refuse("this needs schedule = \"logarithmic\"");
    }
    settings.every = table.at("every").integer_in(0, steps_max);
    if (settings.every > 0) settings.schedule = FrameSchedule::linear(first_step, settings.every);
    return;
  }
  settings.choices["schedule"] = "\"logarithmic\"";
  const auto every = table.find("every");
  settings.every = every ? every->integer_in(0, steps_max) : steps_max;
  if (!every) settings.choices["every"] = "not set";
  const std::int64_t base = choose("base", 2, 2, schedule_base_max);
  const auto per_power = static_cast<int>(choose("frames_per_power", 1, 1, frames_per_power_max));
  if (settings.every > 0)
    settings.schedule = FrameSchedule::logarithmic(first_step, settings.every, base, per_power);
}

void read_fields(const Setting& list, TrajectorySettings& settings) {
  FrameFields& fields = settings.fields;
  const std::vector<std::string> names{"position", "image", "velocity", "orientation", "force"};
  const std::array flags{&fields.position, &fields.image, &fields.velocity, &fields.orientation,
                         &fields.force};
  for (bool* flag : flags) *flag = false;
  for (const Setting& name : list.list()) *flags.at(name.choice(names)) = true;
  if (!fields.position && !fields.velocity && !fields.force)
    list.refuse(R"(a frame needs at least one of "position", "velocity" and "force")");
  if (fields.image && !fields.position) list.refuse(R"("image" is of no use without "position")");
  if (fields == FrameFields{}) return;
  std::string chosen;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (*flags.at(i)) chosen += (chosen.empty() ? "[\"" : ", \"") + names[i] + '"';
  }
  settings.choices["fields"] = chosen + "]";
}

}  // namespace

TrajectorySettings read_trajectory(const Setting& table, std::int64_t start_step, std::int64_t steps_max) {
  table.allow_only(
      {"every", "format", "schedule", "base", "frames_per_power", "from_step", "fields", "group"});
  TrajectorySettings settings;
  read_schedule(table, start_step, steps_max, settings);
  settings.format = static_cast<TrajectorySettings::Format>(table.choice_or("format", {"h5md", "gsd"}, 0));
  if (const auto fields = table.find("fields")) read_fields(*fields, settings);
  settings.group = table.find("group");
  return settings;
}

}  // namespace perdure::engine
