#include <algorithm>

#include "io/config/config.hpp"
#include "io/config/physics_record.hpp"
#include "io/config/system_spec.hpp"
#include "io/formats/conform.hpp"
#include "io/storage/checkpoint.hpp"
#include "physics/system/system_view.hpp"
#include "runtime/failure.hpp"

namespace perdure {
namespace {

// Gives a mistake that `work` finds the place of the setting that caused it.
template <class Work>
auto blaming(const Setting& cause, Work work) {
  try {
    return work();
  } catch (const Failure& failure) {
    if (failure.code() != Exit::bad_input) throw;
    cause.refuse(failure.what());
  }
}

Configuration built(const SystemSpec& spec, std::uint64_t seed) {
  const auto* crystal = std::get_if<Crystal>(&spec.source);
  const auto* chains = std::get_if<Chains>(&spec.source);
  Configuration system = crystal != nullptr  ? build(*crystal)
                         : chains != nullptr ? build(*chains, seed)
                                             : build(std::get<Scatter>(spec.source), seed);
  std::vector<double> fractions;
  for (const TypeSpec& type : spec.types) {
    system.type_names.push_back(type.name);
    fractions.push_back(type.fraction);
  }
  const std::size_t length = chains != nullptr ? chains->length : 1;
  const std::vector<std::uint32_t> molecule_types = mixture(system.size() / length, fractions, seed);
  for (std::size_t i = 0; i < system.size(); ++i) {
    system.types[i] =
        spec.sequence.empty() ? molecule_types[i / length] : spec.sequence[i % length % spec.sequence.size()];
  }
  system.masses.assign(system.size(), 1);
  return system;
}

// A damaged file is bad input here; exit 66 is about a run's own checkpoints.
Configuration read_branch_point(const Setting& file, const Units& units) {
  try {
    Checkpoint checkpoint = read_checkpoint(file.path());
    const PhysicsRecord record = parse_record(checkpoint.texts["physics"]);
    if (record.contains("units") && record.at("units") != in_quotes(units.name)) {
      file.refuse(fmt::format("the checkpoint's run has units = {}, and this config has \"{}\"",
                              printable(record.at("units")), units.name));
    }
    return configuration_of(checkpoint.snapshot);
  } catch (const Failure& failure) {
    if (failure.code() != Exit::no_usable_checkpoint) throw;
    file.refuse(failure.what());
  }
}

Configuration read_file(const Config& config, const FileSpec& spec) {
  const std::string path = spec.file.path();
  blaming(spec.file, [&] { return InputFile(path).size(); });
  const FileFormat format = spec.format ? *spec.format : detect_format(path);
  const auto only_if = [&](const char* key, bool applies) {
    if (const auto entry = config.system.find(key); entry && !applies) {
      entry->refuse("does not apply to a file of the format " + file_format_names[static_cast<int>(format)]);
    }
  };
  only_if("atom_style", format == FileFormat::lammps);
  only_if("frame", format == FileFormat::gsd || format == FileFormat::xyz);
  only_if("box", format == FileFormat::xyz);
  switch (format) {
    case FileFormat::lammps: return read_lammps_data(path, spec.atom_style);
    case FileFormat::gsd: return read_gsd(path, spec.frame);
    case FileFormat::xyz: return read_xyz(path, {spec.frame, config.model.units, spec.box});
    default: return read_branch_point(spec.file, config.model.units);
  }
}

// The first particle that is not in the plane of the very first, if any.
std::optional<std::int64_t> out_of_plane(const Configuration& system) {
  const double slack = 1e-6 * math::min(system.box.lengths.x, system.box.lengths.y);
  for (std::size_t i = 0; i < system.size(); ++i) {
    if (math::abs(system.positions[i].z - system.positions[0].z) > slack) return system.ids[i];
  }
  return std::nullopt;
}

void flatten(Configuration& system, const Setting& cause) {
  if (const auto id = out_of_plane(system)) {
    cause.refuse(
        fmt::format("in two dimensions all particles have one z, but {} and {} differ", system.ids[0], *id));
  }
  if (std::ranges::any_of(system.velocities, [](Vec3 velocity) { return velocity.z != 0; })) {
    warn("the system has two dimensions, so the file's velocities along z are ignored");
  }
  Box& box = system.box;
  box = {.origin = {box.origin.x, box.origin.y, 0},
         .lengths = {box.lengths.x, box.lengths.y, 1},
         .xy = box.xy,
         .periodic = {box.periodic.x, box.periodic.y, 1},
         .dimensions = 2};
  for (Vec3d& position : system.positions) position.z = 0;
  for (Vec3& velocity : system.velocities) velocity.z = 0;
  for (auto& image : system.images) image.z = 0;
}

void set_boundaries(Configuration& system, const Setting& table, const FileSpec& spec) {
  if (spec.dimensions == 3 && system.box.dimensions == 2)
    table.at("dimensions").refuse("the file has two dimensions");
  if (spec.dimensions.value_or(system.box.dimensions) == 2) {
    flatten(system, table.find("dimensions").value_or(spec.file));
  } else if (!spec.dimensions && system.size() >= 16 && !out_of_plane(system)) {
    warn("all particles have one z, but move in three dimensions; set dimensions = 2 or 3 in [system]");
  }
  if (const auto periodic = table.find("periodic"))
    system.box.periodic = read_periodic(*periodic, system.box.dimensions);
  for (auto& image : system.images) image = product(image, system.box.periodic);
}

// Here, so that the message names the file, and before whole numbers of boxes are taken from the positions.
void check_geometry(const Configuration& system, const Setting& cause) {
  if (const auto problem = box_problem(system.box); !problem.empty()) cause.refuse(problem);
  for (std::size_t i = 0; i < system.size(); ++i) {
    if (!(norm(system.box.to_fractions(system.positions[i] - system.box.origin)) < 1e9)) {
      cause.refuse(fmt::format("particle {} lies over 1e9 box lengths away", system.ids[i]));
    }
  }
}

void set_type_values(Configuration& system, const std::vector<TypeSpec>& types) {
  std::vector<const TypeSpec*> by_index(system.type_names.size());
  for (const TypeSpec& type : types) {
    const auto name = std::ranges::find(system.type_names, type.name);
    if (name == system.type_names.end())
      type.settings.refuse("the file has no such type" + suggestion(type.name, system.type_names));
    by_index[name - system.type_names.begin()] = &type;
    if (type.charge) system.charges.resize(system.size(), 0);
    if (type.diameter) system.diameters.resize(system.size(), 1);
  }
  for (std::size_t i = 0; i < system.size(); ++i) {
    const TypeSpec* type = by_index[system.types[i]];
    if (type == nullptr) continue;
    if (type->mass) system.masses[i] = *type->mass;
    if (type->charge) system.charges[i] = *type->charge;
    if (type->diameter) system.diameters[i] = *type->diameter;
  }
}

// In reduced units 1 is the natural mass; in others it is a guess.
void fill_masses(Configuration& system, const Units& units) {
  const auto missing = std::ranges::find(system.masses, 0.F);
  if (missing != system.masses.end() && std::string_view(units.name) != reduced_units.name) {
    warn(fmt::format("the file gives no mass for type {}, so it is 1; set it under types in [system]",
                     in_quotes(system.type_names[system.types[missing - system.masses.begin()]])));
  }
  std::ranges::replace(system.masses, 0.F, 1.F);
}

Configuration from_file(const Config& config, const FileSpec& spec) {
  Configuration system = read_file(config, spec);
  set_boundaries(system, config.system, spec);
  check_geometry(system, spec.file);
  if (const auto replicate = config.system.find("replicate")) {
    const auto copies = read_counts(*replicate, system.box.dimensions);
    if (!replicate->is_default()) system = blaming(*replicate, [&] { return replicated(system, copies); });
    check_geometry(system, *replicate);
  }
  return system;
}

}  // namespace

Configuration build_system(const Config& config) {
  const SystemSpec spec = read_system_spec(config.system);
  const Model& model = config.model;
  const auto* file = std::get_if<FileSpec>(&spec.source);
  Configuration system = file != nullptr ? from_file(config, *file)
                                         : blaming(config.system, [&] { return built(spec, model.seed); });
  set_type_values(system, spec.types);
  fill_masses(system, model.units);
  if (spec.temperature) {
    blaming(config.system.at("temperature"),
            [&] { draw_velocities(system, *spec.temperature, model.units, model.seed); });
  }
  return system;
}

}  // namespace perdure
