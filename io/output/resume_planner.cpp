#include "io/output/resume_planner.hpp"

#include <algorithm>
#include <utility>

#include "io/output/analysis_files.hpp"
#include "io/output/set_aside.hpp"
#include "io/storage/mapped_state.hpp"

namespace perdure::engine {
namespace {

// Removes only the temporary files that a run writes, since the folder may hold a user's files too.
void remove_drafts(const files::Path& folder, std::string_view extension) {
  const std::string ending = fmt::format("{}{}", extension, files::Draft::suffix);
  for (const std::string& name : files::list(folder)) {
    if (name.ends_with(ending)) files::remove(folder / name);
  }
}

}  // namespace

std::optional<Checkpoint> ResumePlanner::find(std::int64_t final_step) {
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
        has_checkpoint_ = true;
        return checkpoint;
      }
      if (file->step >= final_step && !finished) finished = std::move(checkpoint);
      skipped_.push_back({file->path, "unused"});
      found_changed_outputs_ = true;
      if (!files::exists(keep_marker_of(file->path))) continue;
      note(file->path.string() + " is kept for good, so the run does not go back beyond it");
      break;
    } catch (const Damaged& damage) {
      note(damage.what());
      skipped_.push_back({file->path, "damaged"});
    }
  }
  if (candidates.empty()) return std::nullopt;
  refusal_ = explain_refusal(any_intact);
  if (!finished) throw Failure(Exit::no_usable_checkpoint, refusal_);
  // People move or delete the output of a finished run, which must still count as finished.
  for (const std::string& sentence : std::exchange(notes_, {})) warn(sentence);
  return finished;
}

std::vector<const GrowingOutput*> ResumePlanner::lost_outputs(const Marks& marks) {
  std::vector<const GrowingOutput*> lost;
  for (const GrowingOutput& output : outputs_) {
    try {
      output.check(directory_, marks, CheckDepth::last_frame);
    } catch (const Damaged& damage) {
      note(damage.what());
      lost.push_back(&output);
    }
  }
  return lost;
}

std::string ResumePlanner::explain_refusal(bool any_intact) const {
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

void ResumePlanner::require_resumable() const {
  if (!refusal_.empty()) throw Failure(Exit::no_usable_checkpoint, refusal_);
}

Marks ResumePlanner::prepare_directory() {
  require_resumable();
  const files::Path folder = checkpoint_folder(directory_);
  set_outputs_aside();
  files::make_directories(folder);
  for (const auto& [path, label] : skipped_) {
    note(fmt::format("set {} aside as {}", path.string(), files::set_aside(path, label).filename().string()));
  }
  remove_drafts(folder, ".h5");
  remove_drafts(directory_ / analysis_folder_name, ".csv");
  for (const GrowingOutput& output : outputs_) {
    if (output.trajectory().empty()) continue;
    if (output.format() == TrajectoryFormat::h5md)
      remove_drafts(directory_ / trajectory_stem(output.trajectory()), ".h5");
    if (output.trajectory() != usual_trajectory_name)
      files::remove(directory_ / output.names()[0] += files::Draft::suffix);
  }
  for (const std::string& name : result_names()) files::remove(directory_ / name += files::Draft::suffix);
  files::remove(mapped_state_path(directory_));
  // The last attempt may have died between renaming the checkpoint and this.
  files::sync_directory(folder);
  if (has_checkpoint_) files::remove(directory_ / starting_marker_name);
  return marks_;
}

// An output that the checkpoint has no marks for is moved aside, and not truncated.
void ResumePlanner::set_outputs_aside() {
  std::vector<std::string> names;
  for (const GrowingOutput& output : outputs_) {
    const auto is_its_mark = [&](const auto& mark) { return output.owns(mark.first); };
    if (std::ranges::find(restarted_, &output) != restarted_.end()) std::erase_if(marks_, is_its_mark);
    if (std::ranges::none_of(marks_, is_its_mark))
      std::ranges::copy(output.names(), std::back_inserter(names));
  }
  if (const auto sentence =
          has_checkpoint_ ? move_aside(directory_, names) : prepare_fresh_start(directory_, names))
    note(*sentence);
}

void ResumePlanner::note(std::string sentence) {
  if (std::find(notes_.begin(), notes_.end(), sentence) == notes_.end())
    notes_.push_back(std::move(sentence));
}

}  // namespace perdure::engine
