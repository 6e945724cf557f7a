#pragma once

// The past attempts of a run, as read from its journal.

#include <cstdint>
#include <iosfwd>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/recovery/rank_place.hpp"
#include "runtime/recovery/tuned.hpp"

namespace perdure::engine {

enum class Ending {
  none,  // killed, or still running
  finished,
  stopped,
  gpu_error,
  gpu_unavailable,
  hang,
  crash,
  unstable,
  corruption,
  mismatch,
  capacity,
  error,  // any other: the exit code says which
};

std::string_view name_of(Ending ending);

// Whether the next attempt looks for the same fault in the same steps.
inline bool is_replayed(Ending ending) {
  return ending == Ending::gpu_error || ending == Ending::crash || ending == Ending::unstable ||
         ending == Ending::corruption;
}

struct DeviceUsed {
  std::string name;  // "cpu" or the GPU's; empty if the attempt got no device
  std::string uuid, driver_version, runtime_version;
  std::int64_t free_bytes = 0;
  bool mps = false;
};

// Where an attempt's fault happened, and what may have caused it.
struct FaultSite {
  std::int64_t first_step = 0, last_step = 0;
  std::string kernel;  // known only while kernels are checked; then the two steps are one
  bool hardware = false, maybe_from_mps = false;
};

struct PastAttempt {
  int number = 0;  // from 1
  double started = 0, last_seen = 0;
  // Of several ranks, these are the leader's, or those of the rank that its ending blames.
  std::string host, job;
  DeviceUsed device;
  std::vector<RankPlace> places;  // by rank; none for a single process
  std::optional<int> blamed_rank;
  std::int64_t first_step = 0, final_step = 0;
  std::int64_t reached = 0;  // after a kill, the last step that the journal heard of
  std::int64_t saved = 0;    // where the next attempt could or did resume
  double saved_at = 0;       // when it got there
  bool stepped = false;      // got through start-up
  bool separate_buffers = false;
  int neighbor_capacity = 0;
  std::optional<Tuned> tuning;  // at a GPU error

  Ending ending = Ending::none;
  std::optional<int> exit;  // empty also where the process went on to a replay
  std::string message;
  FaultSite site;
  bool simulated = false;
  bool shared = false;          // other runs were in the process, so the fault may be another's
  bool not_reproduced = false;  // a later attempt got through the steps of its fault
  bool outvoted = false;        // two other attempts agree against its results

  std::int64_t steps_done() const { return reached - first_step; }
  std::int64_t steps_lost() const { return reached > saved ? reached - saved : 0; }
  std::size_t ranks() const { return places.empty() ? 1 : places.size(); }
  // False if any of several ranks may have caused its ending.
  bool knows_place() const { return ranks() == 1 || blamed_rank.has_value(); }
  // "node7 (NVIDIA H100, GPU-1f2e...)", or "8 ranks from node7".
  std::string place() const;
};

struct PastFingerprint {
  std::int64_t step;
  std::uint64_t value;
  int attempt;
};

// What the journal says of the state at one step. Either hash may be missing.
struct RecordedState {
  std::optional<std::uint64_t> fingerprint;
  std::string digest;
  int attempt = 0;
};

// Everything that a run's journal records.
struct History {
  std::vector<PastAttempt> attempts;
  std::size_t settled = 0;                    // the faults of this many attempts need no further replay
  std::vector<PastFingerprint> fingerprints;  // only those that the run should give again
  // By step, through all revisions of the config, less the steps that a revision replaced.
  std::map<std::int64_t, RecordedState> course;
  std::string proof;  // what a replay found
  std::set<std::string> injected;
  std::vector<std::string> notes;
  std::string physics;  // a hash of what decides the bits, as of the last attempt
  std::int64_t start_step = 0;
  int neighbors_needed = 0;
  int domain_enlargements = 0;
  std::optional<std::int64_t> checkpoint_step;  // the newest
  std::string digest;                           // of that checkpoint
  // How far the outputs have got since they were last cut back, and the last checkpoint that covered them.
  std::int64_t outputs_step = 0, outputs_checkpoint_step = 0;
  bool outputs_end_in_blow_up = false;

  // Forgets the faults and fingerprints that say nothing about a new attempt with this physics. `fresh` means
  // that it starts without a checkpoint.
  void carry_over(const std::string& new_physics, bool fresh);
};

// Skips lines that are torn, damaged or of a kind unknown to this version.
History parse_history(std::istream& journal);
// Empty if there is no such file; exit 74 if it cannot be read.
History read_history(const std::string& path);
// The same, but it leaves `fingerprints` and `course` empty, and is many times quicker on a long journal.
History skim_history(const std::string& path);

}  // namespace perdure::engine
