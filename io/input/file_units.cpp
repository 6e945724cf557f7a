#include "io/input/file_units.hpp"

#include <algorithm>

#include "io/config/time_units.hpp"
#include "runtime/os/quote.hpp"

namespace perdure::engine {
namespace {

void check_stated_units(const std::string& stated, std::string_view units, const Setting& file) {
  if (stated.empty() || stated == units || (is_real_or_metal(stated) && is_real_or_metal(units))) return;
  const bool is_known = is_real_or_metal(stated) || stated == reduced_units.name;
  file.refuse(
      fmt::format("it says that it is in {} units, but the config has units = \"{}\"; {}add \"units\" to "
                  "ignore = [...] in [system] to take its numbers as they are",
                  stated, units, is_known ? fmt::format("set units = \"{}\", or ", stated) : ""));
}

void multiply(std::vector<Vec3>& velocities, double factor, FileContents& contents) {
  for (Vec3& velocity : velocities) velocity = (factor * velocity.as<double>()).as<Real>();
  if (!std::ranges::all_of(velocities, [](Vec3 velocity) { return is_finite(velocity); }))
    contents.flaws.emplace(OptionalField::velocities, "a velocity is too large");
}

// Whether the velocities agree to the digits that a text file is likely to have.
bool agree(const std::vector<Vec3>& first, const std::vector<Vec3>& second) {
  double difference = 0;
  double size = 0;
  for (std::size_t i = 0; i < first.size(); ++i) {
    difference += norm(first[i].as<double>() - second[i].as<double>());
    size += norm(first[i].as<double>());
  }
  return difference <= 1e-3 * size;
}

}  // namespace

void convert_units(FileContents& contents, const Config& config, const SystemSpec& spec) {
  const auto& file = std::get<FileSpec>(spec.source);
  const std::string_view units = config.model.units.name;
  const bool uses_file_units = !spec.ignores("units");
  if (uses_file_units) check_stated_units(contents.units, units, file.file);

  std::vector<Vec3>& velocities = contents.system.velocities;
  std::vector<Vec3>& from_momenta = contents.ase_velocities;
  const auto mark_unit_unclear = [&](const char* why) {
    contents.flaws.emplace(OptionalField::velocities,
                           fmt::format("{}: {}", printable(file.file.path()), why));
  };
  if (is_real_or_metal(units)) {
    const double wanted = time_unit_of(units);
    const double stated =
        contents.time_unit.value_or(is_real_or_metal(contents.units) ? time_unit_of(contents.units) : wanted);
    multiply(velocities, wanted / file.time_unit.value_or(uses_file_units ? stated : wanted), contents);
    multiply(from_momenta, wanted / ase_time_unit(), contents);
    const bool moves = std::ranges::any_of(velocities, [](Vec3 velocity) { return velocity != Vec3{}; });
    if (contents.is_time_unit_unknown && uses_file_units && !file.time_unit && moves && from_momenta.empty())
      mark_unit_unclear(
          R"(its velocities have no known unit; set system.velocity_unit to "Angstrom/fs", "Angstrom/ps" or "ase")");
  } else if (file.time_unit && file.time_unit != ase_time_unit()) {
    config.system.at("velocity_unit").refuse(R"(needs units = "real" or "metal")");
  }

  if (from_momenta.empty()) return;
  if (velocities.empty() || file.time_unit == ase_time_unit() ||
      (contents.is_time_unit_unknown && uses_file_units && !file.time_unit)) {
    velocities = std::move(from_momenta);
  } else if (uses_file_units && !file.time_unit && !agree(velocities, from_momenta)) {
    // ASE passes the other column through unchanged when it moves the atoms, and OVITO the momenta.
    mark_unit_unclear(
        R"(its velocities and its momenta disagree; set system.velocity_unit = "ase" to take the momenta, or remove them)");
  }
}

}  // namespace perdure::engine
