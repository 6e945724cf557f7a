#include "io/input/system_file.hpp"

#include <algorithm>

#include "io/formats/pdb_reader.hpp"
#include "io/formats/reader_support.hpp"
#include "io/formats/readers.hpp"
#include "io/input/branch.hpp"
#include "io/input/detect_format.hpp"
#include "io/input/file_boundaries.hpp"
#include "io/input/file_units.hpp"
#include "io/input/ignored_terms.hpp"
#include "io/input/openmm_input.hpp"
#include "io/input/run_frames.hpp"
#include "io/input/system_forces.hpp"
#include "physics/kernels/registry.hpp"

namespace perdure::engine {
namespace {

FileFormat checked_format(const Setting& table, const FileSpec& spec) {
  report_errors_at(spec.file, [&] { return InputFile(spec.file.path()).size(); });
  const FileFormat format = spec.format ? *spec.format : detect_format(spec.file.path());
  const auto only_if = [&](const char* key, bool applies) {
    if (const auto entry = table.find(key); entry && !applies) {
      entry->refuse("does not apply to a file of the format " + file_format_names[static_cast<int>(format)]);
    }
  };
  only_if("atom_style", format == FileFormat::lammps);
  const bool is_openmm = format == FileFormat::openmm;
  only_if("frame", format != FileFormat::lammps && format != FileFormat::checkpoint && !is_openmm);
  only_if("box", format == FileFormat::xyz || is_openmm);
  only_if("velocity_unit", format != FileFormat::checkpoint && format != FileFormat::h5md && !is_openmm);
  only_if("state", is_openmm);
  return format;
}

FileContents read_frame(const SystemSpec& system, FileFormat format) {
  const auto& spec = std::get<FileSpec>(system.source);
  const std::string path = spec.file.path();
  FileContents contents;
  switch (format) {
    case FileFormat::lammps:
      contents = read_lammps_data(path, spec.atom_style, system.ignores("other_styles"));
      break;
    case FileFormat::xyz:
      contents = read_xyz(path, {spec.frame, spec.dimensions == 2, spec.box, system.ignores("lattice")});
      break;
    case FileFormat::gsd:
    case FileFormat::h5md: contents = open_frames(path, format)->read(spec.frame); break;
    case FileFormat::openmm:
    case FileFormat::checkpoint: fail_check("the file holds frames", __FILE__, __LINE__);
  }
  if (contents.step != 0) contents.system.noise_salt = new_salt(contents);  // the frame comes from a run
  return contents;
}

FileContents read_any_format(const Config& config, const SystemSpec& system) {
  const auto& spec = std::get<FileSpec>(system.source);
  const FileFormat format = checked_format(config.system, spec);
  if (format == FileFormat::openmm) return read_openmm_input(config, system);
  try {
    FileContents contents =
        format == FileFormat::checkpoint ? read_branch_point(config, spec.file) : read_frame(system, format);
    if (const auto pdb = config.system.find("pdb")) {
      contents.system.labels =
          report_errors_at(*pdb, [&] { return read_pdb(pdb->path(), contents.system.size()); }).labels;
    }
    return contents;
  } catch (const Failure& failure) {
    // A damaged file is bad input here; exit 66 is about a run's own checkpoints.
    if (failure.code() != Exit::no_usable_checkpoint) throw;
    spec.file.refuse(failure.what());
  }
}

void check_unsupported(const FileContents& contents, const SystemSpec& spec, const Setting& file) {
  std::vector<std::string> missed;
  for (const std::string& part : contents.unsupported) {
    if (!spec.ignores(part)) missed.push_back(in_quotes(part));
  }
  if (missed.empty()) return;
  file.refuse(
      fmt::format("it has {0}, which Perdure cannot simulate; to run without them, add {0} to "
                  "ignore = [...] in [system]",
                  comma_list(missed)));
}

// An external force has a direction or a position, which was chosen for the file's axes.
void check_rotation(const Config& config, const Setting& file) {
  constexpr const char* rotated =
      "rotated, so that the cell's first edge lies along x and its second in the xy plane";
  for (const ForceSpec& force : config.model.forces) {
    if (find_force(force.settings).family != Family::external) continue;
    file.refuse(
        fmt::format("it must be {}, and the force {} would not turn with it; state that force for the "
                    "new axes, and add \"rotation\" to ignore = [...] in [system]",
                    rotated, in_quotes(force.name)));
  }
  warn(fmt::format("{}: {}", printable(file.path()), rotated));
}

// This is checked here so that the message names the file, and before the positions are wrapped into the box.
void check_geometry(const Configuration& system, const Setting& cause) {
  if (const auto problem = box_problem(system.box); !problem.empty()) cause.refuse(problem);
  for (std::size_t i = 0; i < system.size(); ++i) {
    if (!(norm(system.box.to_fractions(system.positions[i] - system.box.origin)) < 1e9)) {
      cause.refuse(fmt::format("particle {} lies over 1e9 box lengths away", system.ids[i]));
    }
  }
}

void replicate(Configuration& system, const Config& config, const Setting& setting) {
  const auto copies = read_counts(setting, system.box.dimensions);
  if (copies == Vector3<std::int32_t>{1, 1, 1}) return;
  const std::size_t cell_size = system.size();
  system = report_errors_at(setting, [&] { return replicated(system, copies); });
  check_geometry(system, setting);
  replicate_system_forces(system, copies, setting);
  // This does not use the seed, or replicas that differ in nothing else would look independent.
  if (will_run(config)) perturb_copies(system, cell_size, system.noise_salt);
}

}  // namespace

FileContents read_system_file(const Config& config, const SystemSpec& spec) {
  const auto& file = std::get<FileSpec>(spec.source);
  FileContents contents = read_any_format(config, spec);
  drop_ignored_terms(contents, config, spec);
  if (will_run(config)) check_unsupported(contents, spec, file.file);
  if (contents.is_rotated && !spec.ignores("rotation")) check_rotation(config, file.file);
  if (!contents.ignored.empty())
    warn(printable(file.file.path()) + ": ignored: " + printable(comma_list(contents.ignored), 600));
  convert_units(contents, config, spec);
  set_boundaries(contents, config, spec);
  Configuration& system = contents.system;
  check_geometry(system, file.file);
  if (const auto changes = config.system.find("forces")) change_system_forces(system, *changes);
  if (contents.lacks_images) refuse_unwrapped_forces(system, file.file);
  if (const auto copies = config.system.find("replicate")) replicate(system, config, *copies);
  return contents;
}

bool has_final_masses(const FileContents& contents, const Config& config, const SystemSpec& spec) {
  const auto* file = std::get_if<FileSpec>(&spec.source);
  if (file == nullptr) return false;
  const FileFormat format = checked_format(config.system, *file);
  const Configuration& system = contents.system;
  const bool is_from_a_run = format == FileFormat::checkpoint || !system.force_field.empty() ||
                             !system.topology[term_kind::virtual_sites].types.empty();
  return format == FileFormat::openmm || (is_from_a_run && std::ranges::count(system.masses, 0.F) != 0);
}

}  // namespace perdure::engine
