// How an attempt starts: it finds its checkpoint, and opens the journal, the device and the output files.

#include <unistd.h>

#include <utility>

#include "io/input/build_system.hpp"
#include "io/output/analysis_files.hpp"
#include "io/output/set_aside.hpp"
#include "physics/system/system_view.hpp"
#include "runtime/os/console.hpp"
#include "runtime/os/host.hpp"
#include "tools/commands/command.hpp"
#include "tools/run/attempt.hpp"
#include "tools/run/edited_results.hpp"
#include "tools/run/leader.hpp"
#include "tools/run/run_directory.hpp"

namespace perdure::engine {
namespace {

std::string scheduler_job() {
  for (const char* name : {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID"}) {
    if (const char* job = std::getenv(name)) return job;
  }
  return "";
}

JournalEntry device_entry(const GpuIdentity& gpu) {
  return JournalEntry("device")
      .text("name", gpu.name)
      .text("uuid", gpu.uuid)
      .number("index", gpu.index)
      .text("driver_version", gpu.driver_version)
      .text("runtime_version", gpu.runtime_version)
      .number("free_bytes", static_cast<std::int64_t>(gpu.free_bytes))
      .number("total_bytes", static_cast<std::int64_t>(gpu.total_bytes))
      .flag("mps", gpu.mps);
}

}  // namespace

void Attempt::plan(const Snapshot& state) {
  Model model = config_.model;
  if (replay_ && replay_->neighbor_capacity > 0) model.tuning.max_neighbors = replay_->neighbor_capacity;
  const Leader* leader = request_.leader;
  if (leader != nullptr) state_for_ranks_ = state;
  planned_.emplace(config_, model, state, history_.neighbors_needed, &kernel_defaults_,
                   leader != nullptr ? leader->division(history_.domain_enlargements) : Division{});
  provenance_.emplace(config_, kernel_defaults_, simulation());
  if (original_) evidence_ = original_->evidence_for(*provenance_);
}

void Attempt::plan_first_state() {
  fault_handler_.watchdog().expect(Activity::unwatched);  // it may take any time, and waits for nothing
  OriginalRun::Origin origin =
      original_ ? original_->origin() : OriginalRun::Origin{snapshot_of(build_system(config_))};
  if (origin.state.stage >= 0) {
    first_step_ = origin.state.step;
    origin_row_ = std::move(origin.row);
  }
  plan(origin.state);
  require_host_memory(*planned_, wants_gpu(request_.device));
}

void Attempt::resume_from(const Checkpoint& checkpoint) {
  try {
    plan(checkpoint.snapshot);
  } catch (const Failure& failure) {
    try {
      require_same_physics(config_, kernel_defaults_, checkpoint);
    } catch (const Failure& difference) {
      fail(difference.code(), "{}\nWith the checkpoint's state, this config gave: {}", difference.what(),
           failure.what());
    }
    throw;
  }
  provenance_->require_same_physics(checkpoint);
  for (const std::string& change : provenance_->changed_kernels(checkpoint)) {
    if (!request_.accept_kernel_change) {
      fail(Exit::bad_input, "{}; if the edit is meant, add --accept-kernel-change", change);
    }
    engine_changes_.push_back(change + "; accepted by --accept-kernel-change");
  }
  if (checkpoint.numerics != numerics_version) {
    engine_changes_.push_back(fmt::format(
        "the checkpoint at step {} has numerics version {} and this engine {}: the run goes on, but not with "
        "the bits that either would give alone",
        checkpoint.snapshot.step, checkpoint.numerics, numerics_version));
  }
  first_step_ = checkpoint.snapshot.step;
  resumed_digest_ = checkpoint.digest;
  resumed_tables_ = simulation().analyses().tables(checkpoint.snapshot);
  revision_.emplace(request_, *stored_config_, checkpoint, provenance_->changed_sources(checkpoint));
}

void Attempt::refuse_dropped_overrides() const {
  if (!revision_ || request_.accept_config_change) return;
  const std::string lines = revision_->dropped_overrides();
  if (lines.empty()) return;
  fail(Exit::bad_input,
       "the config differs from that of the last attempt:{}\nGive the same --set again; or, if the change is "
       "meant, add --accept-config-change",
       lines);
}

void Attempt::prepare() {
  Watchdog& watchdog = fault_handler_.watchdog();
  if (request_.leader != nullptr) page_whole_system(request_.directory);
  first_step_ = config_.model.start_step;
  final_step_ = steps_of(config_).last;
  if (config_.replay) {
    watchdog.expect(Activity::unwatched);
    require_room_for_replay(config_.replay->of, request_.directory);
    original_.emplace(config_);
  }
  if (!files::exists(request_.directory)) plan_first_state();  // a mistake then leaves no directory behind
  if (planned_ && request_.only_checks) return;

  require_nothing_in_the_way(config_, request_.directory);
  if (!lock_) lock_.emplace(request_.directory);
  stored_config_ = config_to_store(request_);
  const auto quantity = [this](const std::string& name) -> const Array& {
    return simulation().quantity(name);
  };
  store_.emplace(
      request_.directory,
      StoreOptions{config_.checkpoint.keep, final_step_, trajectory_options(config_, quantity),
                   averaged_stages(config_), config_.checkpoint.keep_every, config_.model.start_step});
  watchdog.watch_files([this] { return store_->write_progress(); });
  watchdog.expect(Activity::file_work);
  history_ = read_history(journal_path(request_.directory));
  replay_ = replay_needed(history_);
  const std::optional<Checkpoint> checkpoint = store_->find();
  watchdog.expect(Activity::unwatched);
  if (checkpoint) {
    origin_row_.reset();
    resume_from(*checkpoint);
    if (!request_.only_checks)
      set_aside_edited_results(request_.directory, history_, *checkpoint, config_, simulation(),
                               resumed_tables_);
    if (first_step_ < final_step_) require_host_memory(*planned_, wants_gpu(request_.device));
  } else if (!planned_) {
    plan_first_state();
  }
  history_.carry_over(provenance_->hash(), !checkpoint);
  replay_ = replay_needed(history_);
}

bool Attempt::was_finished() const {
  return first_step_ == final_step_ && history_.checkpoint_step == final_step_ && store_->notes().empty() &&
         !history_.attempts.empty() && history_.attempts.back().ending == Ending::finished;
}

void Attempt::open_journal() {
  fault_handler_.watchdog().expect(Activity::file_work);
  lock_->sign();
  self_.number = static_cast<int>(history_.attempts.size()) + 1;
  self_.host = host_name();
  self_.separate_buffers = request_.separate_buffers || (replay_ && replay_->separate_buffers);
  if (request_.sweep_context != nullptr) request_.sweep_context->process_handler().halt_if_exiting();
  journal_.emplace(journal_path(request_.directory));
  journal_->add(JournalEntry("start")
                    .number("attempt", self_.number)
                    .text("host", self_.host)
                    .number("pid", getpid())
                    .text("job", scheduler_job())
                    .text("version", program_version())
                    .number("numerics", numerics_version)
                    .text("physics", provenance_->hash())
                    .number("step", first_step_)
                    .text("digest", resumed_digest_)
                    .number("start_step", steps_of(config_).first)
                    .number("total_steps", final_step_)
                    .number("neighbor_capacity", simulation().neighbor_capacity())
                    .flag("separate_buffers", self_.separate_buffers));
  fault_handler_.open(*journal_, history_, first_step_, request_.sanitizer_command);
}

void Attempt::open_device() {
  DeviceRequest request = request_.device;
  if (request_.sweep_context == nullptr) request.avoid = gpus_to_avoid(history_);
  fault_handler_.watchdog().expect(Activity::starting);
  device_ = perdure::engine::open_device(request, [&](const GpuIdentity& gpu) {
    journal_->add(device_entry(gpu));
    if (request_.leader != nullptr) set_device(request_.leader->roster().places[0], gpu);
  });
  if (Gpu* gpu = as_gpu(*device_)) {
    const GpuIdentity& identity = gpu->identity();
    journal_->add(device_entry(identity));
    self_.device = {identity.name, identity.uuid};
    fault_handler_.set_has_other_gpu(identity.assigned > 1 && !request.index);
    fault_handler_.watchdog().expect(Activity::starting);
    gpu->require_memory(simulation().memory_plan().bytes(Place::device));
    gpu->time_kernels(request_.time_kernels);
  } else {
    self_.device = {"cpu"};
    if (request_.leader != nullptr) request_.leader->roster().places[0].device = self_.device.name;
    journal_->add(JournalEntry("device").text("name", "cpu").number("threads", request.threads.most));
    if (request_.time_kernels)
      complain("warning", "--time-kernels times GPU kernels, and this run is on the CPU");
  }
  say(fmt::format("attempt {} on {}: {} step {} of {}", self_.number, self_.place(),
                  resumed_digest_.empty() ? "starting at" : "resuming from", first_step_, final_step_));
}

// The journal comes first: after a kill in between, a change is recorded twice rather than never.
void Attempt::publish_config(Journal& journal) const {
  if (revision_) revision_->record(journal);
  const files::Path resolved = resolved_config_path(request_.directory);
  if (files::read(resolved) != stored_config_->text()) files::publish(resolved, stored_config_->text());
}

// How much of a stage was equilibration is often known only once its log has been looked at.
void Attempt::refresh_results() {
  fault_handler_.watchdog().expect(Activity::file_work);
  if (revision_->changes_results()) {
    if (const std::string lines = revision_->dropped_overrides();
        !lines.empty() && !request_.accept_config_change)
      return say("the results stay as they were made, unless you add --accept-config-change:" + lines);
    Journal journal(journal_path(request_.directory));
    publish_config(journal);
  }
  if (store_->refresh_averages(simulation().thermo_columns()))
    say(fmt::format("made {} again from the thermo log", averages_file_name));
  for (const std::string& message : simulation().analyses().notes()) warn(message);
  // An analysis that the checkpoint does not know has no rows, and its file is left as it is.
  std::erase_if(resumed_tables_, [](const AnalysisTable& table) { return table.rows.empty(); });
  publish_analyses(request_.directory, resumed_tables_);
}

// Cutting the outputs back loses nothing as long as the same steps follow, as after a kill or a damaged
// checkpoint. A user who changes a stage that blew up means to replace what it wrote.
bool Attempt::would_lose_results() const {
  if (store_->found_changed_outputs()) return true;  // maybe by the user's own edit
  if (history_.attempts.empty()) return revision_->changes_steps_through(revision_->last_final_step());
  if (const std::int64_t covered = history_.outputs_checkpoint_step; covered > first_step_) {
    if (!engine_changes_.empty() || revision_->changes_results() ||
        !files::exists(checkpoint_path(request_.directory, covered)))
      return true;
  }
  return !history_.outputs_end_in_blow_up && revision_->changes_steps_through(history_.outputs_step);
}

void Attempt::keep_earlier_results() {
  if (!revision_) {
    if (const auto moved = prepare_fresh_start(request_.directory, names_to_clear(config_, history_)))
      note("there is no checkpoint: " + *moved);
  } else if (would_lose_results()) {
    if (const auto copied = store_->copy_results_aside())
      note(fmt::format("the results after step {} are replaced: {}", first_step_, *copied));
  }
}

void Attempt::open_files() {
  fault_handler_.watchdog().expect(Activity::file_work);
  for (const std::string& message : engine_changes_) note(message);
  keep_earlier_results();
  publish_config(*journal_);
  files_.emplace(config_, *planned_, *store_, provenance_->texts(*stored_config_), *journal_);
  for (const std::string& message : store_->notes()) note(message);
  open_analysis_files();
}

void Attempt::open_analysis_files() {
  const Analyses& analyses = simulation().analyses();
  for (const std::string& message : analyses.notes()) note(message);
  for (const Analyses::Summary& analysis : analyses.summaries()) {
    if (!analysis.is_new) continue;
    for (const std::string& table : analysis.tables) {
      if (const auto path = set_aside_analysis(request_.directory, table))
        note(fmt::format("set the results of an earlier analysis aside as {}", path->string()));
    }
  }
  // The files on disk may be those of another checkpoint.
  publish_analyses(request_.directory, std::exchange(resumed_tables_, {}));
  store_->after_each_checkpoint([this, &analyses](const Snapshot& state) {
    publish_analyses(request_.directory, analyses.tables(state));
  });
}

// They read the config that open_files has published.
void Attempt::begin_other_ranks() {
  const RankBrief brief{std::filesystem::absolute(request_.directory),
                        provenance_->hash(),
                        gpus_to_avoid(history_),
                        {.neighbors_needed = history_.neighbors_needed,
                         .neighbor_capacity = replay_ ? replay_->neighbor_capacity : 0,
                         .enlargements = history_.domain_enlargements}};
  request_.leader->begin_attempt(brief, std::exchange(state_for_ranks_, {}), *journal_,
                                 fault_handler_.watchdog());
  self_.places = request_.leader->roster().places;
  say(request_.leader->describe_ranks());
}

void Attempt::note(const std::string& message) {
  complain("warning", message);
  journal_->add(JournalEntry("note").text("message", message));
}

}  // namespace perdure::engine
