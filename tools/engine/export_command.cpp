#include <filesystem>

#include "io/formats/readers.hpp"
#include "io/formats/writers.hpp"
#include "io/storage/checkpoint.hpp"
#include "io/text/input_file.hpp"
#include "io/trajectory/gsd_writer.hpp"
#include "runtime/quote.hpp"
#include "runtime/setting_draft.hpp"
#include "tools/engine/cli/command.hpp"
#include "tools/engine/cli/given_paths.hpp"

namespace perdure {
namespace {

namespace fs = std::filesystem;

fs::file_type type_of(const fs::path& path) {
  std::error_code ignored;
  return fs::status(path, ignored).type();
}

Checkpoint newest_intact(const fs::path& directory) {
  refuse_sweep_directory(directory);
  std::vector<CheckpointFile> files = list_checkpoints(directory);
  if (files.empty())
    fail(Exit::bad_input, "{} is no run directory with a checkpoint", printable(directory.string()));
  for (; !files.empty(); files.pop_back()) {
    try {
      return read_checkpoint(files.back());
    } catch (const Damaged& damage) {
      warn(damage.what());
    }
  }
  fail(Exit::no_usable_checkpoint, "no checkpoint in {} is intact", printable(directory.string()));
}

class Export final : public Command {
 public:
  void declare(Options& options) override {
    options.argument("CHECKPOINT|DIR", source_, "A checkpoint, or a run directory for its newest one");
    options.argument("OUTPUT", output_, "The file to write: NAME.data, NAME.gsd or NAME.xyz");
    options.option("--format", "lammps|gsd|xyz", format_,
                   "The format, where the name's ending does not tell");
  }

  Exit run() override {
    const FileFormat format = chosen_format();
    check_output();
    const Checkpoint checkpoint = read_source();
    const Snapshot& state = checkpoint.snapshot;
    if (format == FileFormat::gsd) {
      write_gsd(output_, state, checkpoint.time);
    } else if (format == FileFormat::xyz) {
      write_xyz(output_, configuration_of(state), state.step, checkpoint.time);
    } else {
      write_lammps_data(output_, configuration_of(state), state.step);
    }
    fmt::print("wrote step {} to {}\n", state.step, printable(output_));
    return Exit::finished;
  }

 private:
  FileFormat chosen_format() const {
    if (!format_.empty()) {
      const std::vector<std::string> names(file_format_names.begin(), file_format_names.end() - 1);
      return static_cast<FileFormat>(Draft(format_).finish("--format").choice(names));
    }
    const auto format = format_of_name(output_);
    if (!format || format == FileFormat::checkpoint) {
      fail(Exit::bad_input, "cannot tell the format of {}: end it in .data, .gsd or .xyz, or give --format",
           printable(output_));
    }
    return *format;
  }

  void check_output() const {
    const fs::path folder = (fs::path(".") / output_).parent_path();
    const fs::file_type type = type_of(output_);
    const auto refuse = [&](const char* why) {
      fail(Exit::bad_input, "cannot export to {}: {}", printable(output_), why);
    };
    if (type_of(folder) != fs::file_type::directory) refuse("its folder does not exist");
    if (type == fs::file_type::not_found) return;
    if (type != fs::file_type::regular) refuse("it is not a regular file");
    const bool is_trajectory =
        fs::path(output_).filename() == gsd_file_name && files::exists(checkpoint_folder(folder));
    if (is_trajectory || format_of_name(output_) == FileFormat::checkpoint)
      refuse("that would replace a file of a run");
  }

  Checkpoint read_source() const {
    if (type_of(source_) == fs::file_type::directory) return newest_intact(source_);
    const InputFile file(source_);
    if (detect_format(source_) != FileFormat::checkpoint) file.refuse("is not a checkpoint");
    return read_checkpoint(source_);
  }

  std::string source_, output_, format_;
};

const Registered<Export> export_command(Topic::results, "export",
                                        "Write a checkpoint as LAMMPS data, GSD or extended XYZ");

}  // namespace
}  // namespace perdure
