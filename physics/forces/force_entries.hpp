#pragma once

#include <deque>
#include <functional>
#include <memory>

#include "physics/forces/force_inputs.hpp"
#include "physics/forces/force_state.hpp"
#include "physics/kernels/bound_kernel.hpp"
#include "physics/kernels/step_table.hpp"

namespace perdure::engine {

// A force's kernel with its parameters in each stage, as a table of entries: one for each type, each ordered
// pair of types, or each term or particle that it lists.
class ForceEntries {
 public:
  explicit ForceEntries(const ForceInputs& inputs);
  ForceEntries(const ForceEntries&) = delete;
  ForceEntries& operator=(const ForceEntries&) = delete;
  virtual ~ForceEntries() = default;

  const KernelType& type() const { return type_; }
  const ForceSpec& spec() const { return spec_; }
  bool is_active(int stage) const { return active_[stage]; }
  bool is_ramped_in(int stage) const { return variant(stage).is_ramped; }

  // Starts or resumes a stage. Neither this nor a step allocates.
  virtual void enter(Device& device, int stage, const Context& context);
  // Under a ramp: writes that step's row of the table. Progress runs from 0 to 1 over the stage.
  virtual void write_step(std::int64_t step, double progress);
  StepTable& table() { return table_; }

  std::size_t entry_count() const { return entry_count_; }
  // As in "params.A.B" or "terms.3".
  const std::string& subject(std::size_t index) const {
    return subjects_.empty() ? variant_->bindings[variant_->binding_of[index]].subject : subjects_[index];
  }
  // An Entry of the kernel, for use on the host, as of the latest write_entries.
  const std::byte* entry(std::size_t index) const { return host_.data() + index * entry_bytes_; }
  const void* kernel(std::size_t index) const { return entry(index) + sizeof(Cutoff); }
  const Cutoff& cut(std::size_t index) const { return *reinterpret_cast<const Cutoff*>(entry(index)); }
  // These two set the host's entries to a stage and to a point of its ramps. They need no device.
  void select(int stage, const Context& context);
  void write_entries(double progress);
  const Context& context() const { return context_; }
  bool is_ramped() const { return variant_->is_ramped; }
  // The host's entries read it for the two particles of a Probe.
  ForceState& state() const { return *state_; }
  // What an entry that sees pairs gives for these two particles alone, with no shift.
  virtual PairForce evaluate(std::size_t index, const Pair& pair) const {
    return type().pair.evaluate(entry(index), pair, Shift::none);
  }

 protected:
  struct Binding {
    BoundKernel kernel;
    std::string subject;
    double cutoff = 0;
  };
  // The force as written, or as one stage overrides it.
  struct Variant {
    std::deque<Binding> bindings;
    std::vector<std::size_t> binding_of;  // for each entry
    Shift shift = Shift::none;
    bool is_ramped = false;
    double longest_cutoff = 0, shortest_cutoff = INFINITY;  // of those above zero
  };
  // The tables that a variant reads: a stage's, if any, and then the force's.
  using Sources = std::vector<Setting>;

  // Calls `bind` for each variant that some stage uses, and plans their memory.
  void bind_variants(const ForceInputs& inputs, const std::function<void(const Sources&, Variant&)>& bind);
  // For a force with one entry for each of these types.
  void bind_by_type(const ForceInputs& inputs, const std::vector<std::string>& type_names,
                    const std::vector<std::string>& own_keys);
  // For a force with one entry for each table of this list. `id_key` says there which particles it is for.
  void bind_listed(const ForceInputs& inputs, const Setting& list, const std::string& id_key,
                   const std::vector<std::string>& own_keys);
  // For a kernel that is loaded once, and reads in `load` what `params` says of each type. All its entries
  // share one binding.
  void check_keys_of_all_types(const ForceInputs& inputs, const std::vector<std::string>& own_keys) const;
  void bind_all_types(const ForceInputs& inputs, const Sources& sources, std::size_t entries,
                      Variant& variant) const;
  // A setup whose layers are each source's `particular` table, if it has one, and then the source itself.
  static KernelSetup setup_from(
      const ForceInputs& inputs, const Sources& sources, const std::string& subject,
      const std::function<std::optional<Setting>(const Setting& params)>& particular,
      std::size_t& ramp_layers);
  void allow_only(const Setting& table, const std::vector<std::string>& own_keys) const;

  const Variant& variant() const { return *variant_; }
  const Variant& variant(int stage) const { return *variant_of_stage_[stage]; }
  // The largest value of `size_of(entry index)` at the stage's two ends.
  template <class Measure>
  double largest_over_stage(const Measure& size_of) {
    double largest = 0;
    for (const double progress : {1., 0.}) {
      write_entries(progress);
      for (std::size_t index = 0; index < entry_count_; ++index) largest = math::max(largest, size_of(index));
    }
    return largest;
  }

  // Fills in what an entry's Cutoff takes from its kernel.
  virtual void finish_entry(std::byte* /*entry*/) const {}
  std::size_t index_of(const std::byte* entry) const { return (entry - host_.data()) / entry_bytes_; }

 private:
  // Adds an entry. Those that have no values of their own share one binding, whose place is kept in `plain`.
  void bind_entry(const ForceInputs& inputs, const KernelSetup& setup, std::size_t ramp_layers, bool is_plain,
                  std::optional<std::size_t>& plain, Variant& variant) const;

  const KernelType& type_;
  const ForceSpec& spec_;
  std::vector<bool> active_;
  StepTable table_;
  std::unique_ptr<ForceState> state_;
  std::vector<std::string> subjects_;  // of each entry; empty for pairs
  std::deque<Variant> variants_;
  std::vector<const Variant*> variant_of_stage_;  // null where the force is off
  const Variant* variant_ = nullptr;
  Context context_;
  std::size_t entry_count_ = 0, entry_bytes_ = 0;
  KernelBytes host_;
};

}  // namespace perdure::engine
