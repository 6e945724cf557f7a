#include <algorithm>
#include <filesystem>

#include "io/formats/unit_conversion.hpp"
#include "io/formats/writers.hpp"
#include "io/input/detect_format.hpp"
#include "io/input/run_frames.hpp"
#include "io/output/trajectory/gsd_export.hpp"
#include "io/output/trajectory/options.hpp"
#include "io/storage/hasher.hpp"
#include "io/text/input_file.hpp"
#include "io/text/words.hpp"
#include "runtime/os/quote.hpp"
#include "runtime/settings/setting_draft.hpp"
#include "tools/commands/command.hpp"
#include "tools/commands/given_paths.hpp"
#include "tools/commands/output_guard.hpp"
#include "tools/report/export_mark.hpp"

namespace perdure::engine {
namespace {

enum class ExportFormat { lammps, gsd, xyz, pdb, psf, dcd };
const std::vector<std::string> export_format_names{"lammps", "gsd", "xyz", "pdb", "psf", "dcd"};

std::optional<ExportFormat> export_format_of(const files::Path& path) {
  const std::string ending = lowered(path.extension().string());
  if (ending == ".pdb") return ExportFormat::pdb;
  if (ending == ".psf") return ExportFormat::psf;
  if (ending == ".dcd") return ExportFormat::dcd;
  const auto format = format_of_name(path);
  if (format == FileFormat::lammps) return ExportFormat::lammps;
  if (format == FileFormat::gsd) return ExportFormat::gsd;
  return format == FileFormat::xyz ? std::optional(ExportFormat::xyz) : std::nullopt;
}

Checkpoint checkpoint_to_export(const files::Path& directory) {
  if (list_checkpoints(directory).empty())
    fail(Exit::bad_input, "{} is no run directory with a checkpoint", printable(directory.string()));
  auto checkpoint = newest_intact_checkpoint(directory);
  if (!checkpoint)
    fail(Exit::no_usable_checkpoint, "no checkpoint in {} is intact", printable(directory.string()));
  return std::move(*checkpoint);
}

// Without a name: the trajectory that has none, or else the only one.
files::Path trajectory_to_export(const files::Path& directory, const std::string& wanted) {
  std::vector<std::string> names{usual_trajectory_name}, found;
  for (const files::Path file : files::list(directory / named_trajectories_folder))
    names.push_back(file.stem());
  std::map<std::string, files::Path> paths;
  for (const std::string& name : names) {
    for (const TrajectoryFormat format : {TrajectoryFormat::h5md, TrajectoryFormat::gsd}) {
      const files::Path path = directory / trajectory_file(name, format);
      if (files::exists(path) && paths.emplace(name, path).second) found.push_back(name);
    }
  }
  if (found.empty()) fail(Exit::bad_input, "{} holds no trajectory", printable(directory.string()));
  if (!wanted.empty()) return paths.at(found[Draft(wanted).finish("--name").choice(found)]);
  if (found.size() > 1 && found[0] != usual_trajectory_name) {
    fail(Exit::bad_input, "{} holds the trajectories {}; choose one with --name",
         printable(directory.string()), printable(comma_list(found)));
  }
  return paths.at(found[0]);
}

bool has_several_frames(const std::string& path, ExportFormat format) {
  if (format == ExportFormat::gsd) return open_gsd_frames(path)->size() > 1;
  if (format == ExportFormat::pdb) return pdb_has_several_frames(path);
  if (format == ExportFormat::dcd) return dcd_has_several_frames(path);
  return format == ExportFormat::xyz && xyz_has_several_frames(path);
}

FileContents ready_for_export(FileContents frame, ExportFormat format) {
  if (!frame.flaws.empty()) fail(Exit::bad_input, "{}", frame.flaws.begin()->second);
  // What a GSD file leaves out has the format's default. A single mass of 0 is a virtual site's.
  std::vector<Real>& masses = frame.system.masses;
  if (std::ranges::max(masses) == 0) std::ranges::fill(masses, 1.F);
  if (format != ExportFormat::gsd)
    leave_md_units(frame, format == ExportFormat::xyz ? metal_units : real_units);
  return frame;
}

class Export final : public Command {
 public:
  void declare(Options& options) override {
    options.argument("SOURCE", source_,
                     "A checkpoint, a trajectory, or a run directory for its newest checkpoint");
    options.argument("OUTPUT", output_, "The file to write, ending in .data, .gsd, .xyz, .pdb, .psf or .dcd");
    options.option("--format", "lammps|gsd|xyz|pdb|psf|dcd", format_,
                   "The format, where the name's ending does not tell");
    options.flag("--trajectory", trajectory_, "Take the run directory's trajectory");
    options.option("--name", "NAME", name_, "Take the run directory's trajectory of this name");
    options.option("--frame", "N", frame_, "Take one frame of a trajectory, counted from 0; -1 is the last");
    options.flag("--force", force_, "Replace a file that is no unchanged export of this run");
  }

  Exit run() override {
    const ExportFormat format = chosen_format();
    std::error_code unknown;
    if (std::filesystem::is_directory(source_, unknown)) {
      refuse_sweep_directory(source_);
      if (!trajectory_ && !frame_ && name_.empty()) return write_state(checkpoint_to_export(source_), format);
      source_ = trajectory_to_export(source_, name_);
    } else if (!name_.empty()) {
      fail(Exit::bad_input, "--name chooses among the trajectories of a run directory, and {} is none",
           printable(source_));
    }
    const InputFile file(source_);
    const FileFormat source = detect_format(source_);
    if (source == FileFormat::gsd || source == FileFormat::h5md)
      return write_frames(*open_frames(source_, source), format);
    if (source != FileFormat::checkpoint) file.refuse("is not a checkpoint or a trajectory");
    if (trajectory_ || frame_) file.refuse("is a checkpoint, so --trajectory and --frame do not apply");
    return write_state(read_checkpoint(source_), format);
  }

 private:
  ExportFormat chosen_format() const {
    if (!format_.empty())
      return static_cast<ExportFormat>(Draft(format_).finish("--format").choice(export_format_names));
    const auto format = export_format_of(output_);
    if (!format) {
      fail(Exit::bad_input,
           "cannot tell the format of {}: end it in .data, .gsd, .xyz, .pdb, .psf or .dcd, or give --format",
           printable(output_));
    }
    return *format;
  }

  // One frame does not take the place of a whole trajectory.
  void publish(FrameSink& sink, ExportFormat format, const files::Path& run, std::int64_t frames) const {
    sink.publish([&](const files::Path& draft) {
      const std::string hash = hash_of_file(draft);
      if (!force_ && files::exists(output_) && std::filesystem::file_size(output_) > 0) {
        const std::string earlier = hash_of_file(output_);
        if (earlier != hash && (!is_marked_as_export(output_, earlier, run) ||
                                (frames == 1 && has_several_frames(output_, format)))) {
          fail(Exit::bad_input,
               "cannot write the export to {}: that would replace a file that is no unchanged export of this "
               "kind from this run; --force allows it",
               printable(output_, 1000));
        }
      }
      mark_as_export(draft, hash, run);
    });
  }

  std::unique_ptr<FrameSink> open_output(ExportFormat format, const files::Path& run,
                                         std::int64_t frames) const {
    // Whether the file may be replaced is known once the new one is written.
    check_output_file({.path = output_,
                       .kind = "export",
                       .is_earlier_output = [] { return true; },
                       .inputs = {source_},
                       .runs = {run}});
    switch (format) {
      case ExportFormat::lammps: return open_lammps_export(output_);
      case ExportFormat::gsd: return open_gsd_export(output_);
      case ExportFormat::xyz: return open_xyz_export(output_);
      case ExportFormat::pdb: return open_pdb_export(output_, frames > 1);
      case ExportFormat::psf: return open_psf_export(output_);
      case ExportFormat::dcd: return open_dcd_export(output_);
    }
    fail_check("the format can be written", __FILE__, __LINE__);
  }

  void warn_of_quantities(const FileContents& frame, ExportFormat format) const {
    if (format == ExportFormat::gsd || format == ExportFormat::xyz) return;
    std::vector<std::string> names;
    for (const FrameQuantity& quantity : frame.quantities) names.push_back(printable(quantity.name));
    warn_left_out(output_, names);
  }

  Exit write_one(FileContents frame, ExportFormat format, const files::Path& run) const {
    const auto sink = open_output(format, run, 1);
    const std::int64_t step = frame.step;
    warn_of_quantities(frame, format);
    sink->add(ready_for_export(std::move(frame), format));
    publish(*sink, format, run, 1);
    fmt::print("wrote step {} to {}\n", step, printable(output_));
    return Exit::finished;
  }

  Exit write_state(const Checkpoint& checkpoint, ExportFormat format) const {
    return write_one(contents_of(checkpoint), format,
                     std::filesystem::absolute(checkpoint.path).parent_path().parent_path());
  }

  Exit write_frames(FrameSource& frames, ExportFormat format) const {
    const files::Path run = run_around(source_);
    if (frame_ || frames.size() <= 1 || format == ExportFormat::psf)
      return write_one(frames.read(frame_.value_or(0)), format, run);
    if (format == ExportFormat::lammps)
      fail(Exit::bad_input, "a LAMMPS data file holds one frame; choose one of the {} with --frame",
           frames.size());
    const auto sink = open_output(format, run, frames.size());
    for (std::int64_t index = 0; index < frames.size(); ++index) {
      const FileContents frame = ready_for_export(frames.read(index), format);
      if (index == 0) warn_of_quantities(frame, format);
      sink->add(frame);
    }
    publish(*sink, format, run, frames.size());
    fmt::print("wrote {} frames to {}\n", frames.size(), printable(output_));
    return Exit::finished;
  }

  std::string source_, output_, format_, name_;
  std::optional<std::int64_t> frame_;
  bool trajectory_ = false, force_ = false;
};

const Registered<Export> export_command(
    Topic::results, "export", "Write a checkpoint or a trajectory as LAMMPS data, GSD, XYZ, PDB, PSF or DCD");

}  // namespace
}  // namespace perdure::engine
