#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "physics/analysis/spec.hpp"
#include "runtime/state/snapshot.hpp"

namespace perdure::engine {

class StateRegistry;
class Measurement;
class Sampling;
struct Model;
struct Observed;
struct SystemView;

// All the analyses of a run: when each samples, and what it takes over from a checkpoint.
class Analyses {
 public:
  struct Summary {
    std::string name;
    std::int64_t samples;  // by the end of the run
    bool is_new;           // the state that the run starts from knows nothing of it
    std::vector<std::string> tables;
  };

  // An analysis that a kernel defines.
  struct OfKernel {
    const AnalysisSpec& spec;
    const Sampling& sampling;
    Measurement& measurement;
    bool keeps_results;  // and so has a use without a trajectory
    bool has_samples;    // in the state that the run starts from
    bool is_as_before;   // that state defines it in the same way
  };

  // Refuses a mistake, or a change that would spoil the samples in the system's snapshot.
  Analyses(const std::vector<AnalysisSpec>& specs, const Model& model, const SystemView& system,
           StateRegistry& registry);
  ~Analyses();

  // The state, less what belongs to analyses that begin anew.
  Snapshot to_restore(Snapshot state) const;

  std::int64_t next_due() const;  // a step, maybe the present one; the greatest integer if there is none
  // Queues those that are due. Allocates nothing, and waits for nothing.
  void sample(const Observed& observed);
  // Follows that, even on a rank that takes no samples.
  void count_sample(std::int64_t step);

  // From a captured state or a checkpoint's. Any thread may ask, even while another samples.
  std::vector<AnalysisTable> tables(const Snapshot& state) const;

  std::vector<Summary> summaries() const;
  std::vector<OfKernel> of_kernels() const;
  const std::vector<std::string>& notes() const { return notes_; }  // for the user, a sentence each
  std::size_t added_bytes() const { return added_bytes_; }          // to a checkpoint, beyond the given state

 private:
  struct Entry;

  void require_distinct_files() const;
  void note_removed(const Snapshot& state);

  std::vector<std::unique_ptr<Entry>> entries_;
  std::vector<std::string> notes_;
  std::size_t added_bytes_ = 0;
};

}  // namespace perdure::engine
