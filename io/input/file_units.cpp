#include "io/input/file_units.hpp"

#include <algorithm>

#include "io/config/time_units.hpp"
#include "io/formats/elements.hpp"
#include "io/formats/unit_conversion.hpp"
#include "io/formats/xyz_header.hpp"
#include "runtime/os/quote.hpp"

namespace perdure::engine {
namespace {

// The physical units that the file's numbers are in, if they are not to be taken as the config's.
std::optional<Units> units_to_convert(const FileContents& contents, const Units& wanted,
                                      const Setting& file) {
  const std::string& stated = contents.units;
  const bool is_md = std::string_view(wanted.name) == md_units.name;
  if (stated == angstrom_units) return is_md ? std::optional(metal_units) : std::nullopt;
  if (stated.empty() || stated == wanted.name || (is_md && stated == "nm")) return std::nullopt;
  const auto units = physical_units(stated);
  // The forces that come with an OpenMM System are not converted.
  if (units && !wanted.is_reduced() && (stated != md_units.name || contents.system.force_field.empty()))
    return units;
  const bool is_known = units || stated == reduced_units.name;
  file.refuse(
      fmt::format("it says that it is in {} units, but the config has units = \"{}\"; {}add \"units\" to "
                  "ignore = [...] in [system] to take its numbers as they are",
                  stated, wanted.name, is_known ? fmt::format("set units = \"{}\", or ", stated) : ""));
}

// XYZ files are mostly in Angstrom, and do not say so. Matter then has under one atom to the unit of volume,
// and in nm about a hundred. A handful of atoms tell nothing.
void check_unstated_nanometres(const FileContents& contents, const Setting& file) {
  const Configuration& system = contents.system;
  if (!contents.names_elements || system.size() < 10 ||
      static_cast<double>(system.size()) > system.box.volume() ||
      std::ranges::count(atomic_numbers_of(system.type_names), 0) != 0)
    return;
  file.refuse(
      "it does not state its units, and its atoms lie as far apart as if it were in Angstrom; put "
      "units=Angstrom or units=nm in its second line");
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
  const Units& units = config.model.units;
  const bool uses_file_units = !spec.ignores("units");
  const Units stated =
      (uses_file_units ? units_to_convert(contents, units, file.file) : std::nullopt).value_or(units);
  if (uses_file_units && contents.units.empty() && units.angstrom() != 1)
    check_unstated_nanometres(contents, file.file);
  if (stated.angstrom() != units.angstrom())
    scale_lengths(contents.system, units.angstrom() / stated.angstrom());

  std::vector<Vec3>& velocities = contents.system.velocities;
  std::vector<Vec3>& from_momenta = contents.ase_velocities;
  const auto mark_unit_unclear = [&](const char* why) {
    contents.flaws.emplace(OptionalField::velocities,
                           fmt::format("{}: {}", printable(file.file.path()), why));
  };
  if (!units.is_reduced()) {
    const double wanted = velocity_time_of(units);
    const double given = uses_file_units ? contents.time_unit.value_or(velocity_time_of(stated)) : wanted;
    multiply(velocities, wanted / file.time_unit.value_or(given), contents);
    multiply(from_momenta, wanted / ase_time_unit(), contents);
    const bool moves = std::ranges::any_of(velocities, [](Vec3 velocity) { return velocity != Vec3{}; });
    if (contents.is_time_unit_unknown && uses_file_units && !file.time_unit && moves && from_momenta.empty())
      mark_unit_unclear(
          R"(its velocities have no known unit; set system.velocity_unit to "Angstrom/fs", "Angstrom/ps", "nm/ps" or "ase")");
  } else if (file.time_unit && file.time_unit != ase_time_unit()) {
    config.system.at("velocity_unit").refuse(R"(needs units = "real", "metal" or "md")");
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
