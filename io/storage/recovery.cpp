#include "io/storage/recovery.hpp"

#include <algorithm>
#include <utility>

#include "io/results/analysis_files.hpp"
#include "io/trajectory/h5md_writer.hpp"

namespace perdure {
namespace {

void remove_drafts(const files::Path& folder, std::string_view prefix = "") {
  for (const std::string& name : files::list(folder)) {
    if (name.starts_with(prefix) && name.ends_with(files::Draft::suffix)) files::remove(folder / name);
  }
}

}  // namespace

std::optional<Checkpoint> Recovery::find(std::int64_t final_step) {
  const std::vector<CheckpointFile> candidates = list_checkpoints(directory_);
  const bool may_restart = files::exists(directory_ / restart_outputs_name);
  bool any_intact = false;
  std::optional<Checkpoint> finished;
  for (auto file = candidates.rbegin(); file != candidates.rend(); ++file) {
    try {
      Checkpoint checkpoint = read_checkpoint(*file);
      any_intact = true;
      restarted_ = lost_outputs(checkpoint.marks);
      if (restarted_.empty() || may_restart) {
        marks_ = checkpoint.marks;
        return checkpoint;
      }
      if (file->step >= final_step && !finished) finished = std::move(checkpoint);
      passed_over_.push_back({file->path, "unused"});
    } catch (const Damaged& damage) {
      note(damage.what());
      passed_over_.push_back({file->path, "damaged"});
    }
  }
  if (candidates.empty()) return std::nullopt;
  dead_end_ = explain_dead_end(any_intact);
  if (!finished) throw Failure(Exit::no_usable_checkpoint, dead_end_);
  // People move or delete the output of a finished run, and it is no less finished.
  for (const std::string& sentence : std::exchange(notes_, {})) warn(sentence);
  return finished;
}

std::vector<const GrowingOutput*> Recovery::lost_outputs(const Marks& marks) {
  std::vector<const GrowingOutput*> lost;
  for (const GrowingOutput& output : growing_outputs()) {
    if (output.format != TrajectoryFormat::none && output.format != format_) continue;
    try {
      output.check(directory_, marks, Depth::last_frame);
    } catch (const Damaged& damage) {
      note(damage.what());
      lost.push_back(&output);
    }
  }
  return lost;
}

std::string Recovery::explain_dead_end(bool any_intact) const {
  std::string causes;
  for (const std::string& sentence : notes_) causes += "\n  " + sentence;
  const std::string advice =
      any_intact
          ? fmt::format(
                "Put the output back as it was; or, to go on from the newest intact checkpoint and begin "
                "that output anew, make the empty file {}",
                (directory_ / restart_outputs_name).string())
          : "Put a sound copy of a checkpoint back, or start again with another --dir";
  return fmt::format("no checkpoint in {} is usable, and nothing was changed:{}\n{}", directory_.string(),
                     causes, advice);
}

Marks Recovery::clear_the_way() {
  if (!dead_end_.empty()) throw Failure(Exit::no_usable_checkpoint, dead_end_);
  // This folder is made before any output, so outputs without it are not ours to cut back.
  const files::Path folder = checkpoint_folder(directory_);
  if (!files::exists(folder)) {
    for (const GrowingOutput& output : growing_outputs()) {
      if (output.format == TrajectoryFormat::none || output.format == format_) restarted_.push_back(&output);
    }
  }
  move_away(restarted_);
  files::make_directories(folder);
  for (const auto& [path, label] : passed_over_) {
    note(fmt::format("set {} aside as {}", path.string(), files::set_aside(path, label).filename().string()));
  }
  remove_drafts(folder);
  remove_drafts(directory_ / analysis_folder_name);
  remove_drafts(directory_ / h5md_folder_name);
  for (const GrowingOutput& output : growing_outputs()) {
    for (const std::string& name : output.names) remove_drafts(directory_, name);
  }
  // The last attempt may have died between renaming the checkpoint and this.
  files::sync_directory(folder);
  return marks_;
}

// Into a folder, because the files of an H5MD trajectory find each other by name.
void Recovery::move_away(const std::vector<const GrowingOutput*>& outputs) {
  files::Path folder;
  for (const GrowingOutput* output : outputs) {
    std::erase_if(marks_, [&](const auto& mark) { return mark.first.starts_with(output->mark_prefix); });
    for (const std::string& name : output->names) {
      if (!files::exists(directory_ / name)) continue;
      for (int n = 1; folder.empty(); ++n) {
        const files::Path candidate = directory_ / fmt::format("set-aside-{}", n);
        if (!files::exists(candidate)) folder = candidate;
      }
      files::make_directories(folder);
      files::rename(directory_ / name, folder / name);
      note(fmt::format("moved {} into {}, to begin a new one", name, folder.string()));
    }
  }
  if (folder.empty()) return;
  files::sync_directory(folder);
  files::sync_directory(directory_);
}

void Recovery::note(std::string sentence) {
  if (std::find(notes_.begin(), notes_.end(), sentence) == notes_.end())
    notes_.push_back(std::move(sentence));
}

}  // namespace perdure
