#include <algorithm>
#include <cmath>
#include <map>

#include "physics/checks/test_run.hpp"
#include "physics/kernels/bound_kernel.hpp"
#include "physics/neighbors/crowding.hpp"
#include "physics/system/system_view.hpp"
#include "runtime/device/running_kernel.hpp"
#include "runtime/settings/setting_draft.hpp"

namespace perdure::engine::checks {
namespace {

constexpr std::int64_t steps_per_stage = 30;
constexpr int poison = 0xFF;  // NaN as a real, and far out of range as an index

// A box that reached its target in so few steps would crush the particles, so it only grows a little.
Model shortened(const TestInput& subject) {
  Model model = subject.model;
  const Box box = SystemView(subject.system).box;
  double growth = 1;
  for (StageSpec& stage : model.stages) {
    stage.steps = std::min(stage.steps, steps_per_stage);
    if (!stage.box) continue;
    growth *= 1.002;
    std::vector<Draft> lengths(box.dimensions);
    for (int axis = 0; axis < box.dimensions; ++axis) lengths[axis] = growth * box.lengths[axis];
    stage.box = Draft::table({{"lengths", Draft::list(lengths)}}).finish();
  }
  return model;
}

// For overlaps that a short stage leaves behind: a force that moves a particle a tenth of the way to its
// neighbour in one such stage.
void limit_later_forces(Model& model, const SystemView& system) {
  const double mass = std::ranges::min(system.masses) * model.units.mv2_to_energy;
  for (std::size_t index = 1; index < model.stages.size(); ++index) {
    StageSpec& stage = model.stages[index];
    const double time = steps_per_stage * stage.dt;
    stage.force_limit = 0.2 * mean_spacing(system.box, system.size()) * mass / (time * time);
  }
}

// A step at which runs are compared.
struct Mark {
  std::int64_t step;
  std::size_t stage;
  bool is_cut;  // the split run is restarted here
};

std::vector<Mark> marks_of(const Model& model) {
  std::vector<Mark> marks{{model.start_step, 0, false}};
  for (std::size_t stage = 0; stage < model.stages.size(); ++stage) {
    const std::int64_t first = marks.back().step;
    const std::int64_t steps = model.stages[stage].steps;
    for (const std::int64_t part : {steps * 3 / 8, steps * 3 / 4, steps}) {
      if (first + part > marks.back().step) marks.push_back({first + part, stage, part != steps * 3 / 4});
    }
  }
  return marks;
}

// The bits of each saved array and each thermo column, by name.
using Record = std::map<std::string, std::string>;

Record record_of(Simulation& simulation) {
  Record record;
  const auto row = simulation.thermo();
  for (std::size_t cell = 0; cell < row.size(); ++cell) {
    const std::optional<double> value = row[cell];
    if (!value) continue;
    record["the column " + simulation.thermo_columns()[cell + 1]] =
        std::isnan(*value) ? "nan" : fmt::format("{}", *value);
  }
  for (const Array& array : simulation.capture().arrays) {
    if (array.live) record[array.name] = digest({.arrays = {array}});
  }
  return record;
}

Snapshot owned_copy(const Snapshot& snapshot) {
  Snapshot copy{snapshot.step, snapshot.stage};
  for (const Array& array : snapshot.arrays) {
    if (!array.live) continue;
    std::ranges::copy(array.bytes(), copy.add(array.name, array.scalar, array.rows, array.columns).data);
  }
  return copy;
}

class Runs {
 public:
  Runs(Model model, const Snapshot& system)
      : model_(std::move(model)), system_(system), marks_(marks_of(model_)) {}

  std::vector<Record> unbroken(const OpenDevice& open) const {
    std::vector<Record> records;
    simulate(model_, system_, open, 0, [&](Simulation& simulation) {
      records.clear();
      for (const Mark& mark : marks_) {
        simulation.advance(mark.step, true);
        records.push_back(record_of(simulation));
      }
    });
    return records;
  }

  // A step at a time, so that no two hooks are fused, and each part from the last one's saved state alone.
  std::vector<Record> split(const OpenDevice& open) const {
    std::vector<Record> records;
    for (Snapshot state = system_; records.size() < marks_.size();) {
      const std::size_t done = records.size();
      simulate(model_, Snapshot(state), open, poison, [&](Simulation& simulation) {
        records.resize(done);
        for (bool is_cut = false; !is_cut && records.size() < marks_.size();) {
          const Mark& mark = marks_[records.size()];
          for (std::int64_t step = simulation.step() + 1; step <= mark.step; ++step)
            simulation.advance(step, true);
          records.push_back(record_of(simulation));
          is_cut = mark.is_cut;
        }
        state = owned_copy(simulation.capture());
      });
    }
    return records;
  }

  // Where two runs first part; empty if they do not.
  std::string difference(const std::vector<Record>& one, const std::vector<Record>& other) const {
    const auto [ours, theirs] = std::ranges::mismatch(one, other);
    if (ours == one.end()) return "";
    std::string names;
    int count = 0;
    for (const auto& [name, bits] : *ours) {
      const auto found = theirs->find(name);
      if ((found == theirs->end() || found->second != bits) && ++count <= 3)
        names += (count > 1 ? ", " : "") + name;
    }
    const Mark& mark = marks_[ours - one.begin()];
    return fmt::format("by step {}, in {}, the runs differ in {}{}", mark.step, describe(mark.stage), names,
                       count > 3 ? " and more" : "");
  }

  std::int64_t steps() const { return marks_.back().step - marks_.front().step; }

 private:
  std::string describe(std::size_t stage) const {
    std::string text = fmt::format("stage {}", stage);
    if (stage >= model_.stages.size()) return text;
    for (const Setting& integrator : model_.stages[stage].integrators)
      text += fmt::format(" with \"{}\"", integrator.at("kind").text());
    return text;
  }

  Model model_;
  const Snapshot& system_;
  std::vector<Mark> marks_;
};

// Empty if the split run has the unbroken one's bits.
std::string split_failure(const Runs& runs, const OpenDevice& open, const std::vector<Record>& unbroken) {
  std::string seen;
  try {
    seen = runs.difference(unbroken, runs.split(open));
  } catch (const Instability& failure) {
    seen = fmt::format("only when split, {}", failure.what());
  }
  if (seen.empty()) return seen;
  if (runs.unbroken(open) != unbroken) {
    return seen +
           ". Two unbroken runs differ too. Likely cause: a static or mutable variable, a race between "
           "particles, or a random number generator other than noise()";
  }
  return seen + ". Likely cause: undeclared state. Every member that a hook changes must be named in `state`";
}

// On the host alone, so that whoever watches the running kernel sees what `load` and `prepare` call.
void prepare_integrators(const Model& model, int dimensions) {
  for (const StageSpec& stage : model.stages) {
    for (const Setting& settings : stage.integrators) {
      const KernelType& type = find_integrator(settings);
      const Context context{model.units, stage.dt, dimensions};
      KernelBytes kernel(type.size);
      set_running_kernel({type.name.c_str()});
      BoundKernel(type, {.layers = {settings}, .owner = settings, .context = context}, 1)
          .write(kernel.data(), 0, context);
      set_running_kernel({});
    }
  }
}

Result result_of(const char* check, const std::string& failure, std::string success = "") {
  return {"all stages", check, failure.empty() ? Outcome::passed : Outcome::failed,
          failure.empty() ? std::move(success) : failure};
}

Result compare_devices(const TestInput& subject, const Runs& runs, const std::vector<Record>& on_cpu) {
  constexpr const char* check = "CPU against GPU";
  if (!subject.open_gpu) return {"all stages", check, Outcome::skipped, "no GPU is in use"};
  try {
    const std::vector<Record> on_gpu = runs.unbroken(subject.open_gpu);
    if (const std::string seen = runs.difference(on_cpu, on_gpu); !seen.empty()) {
      return result_of(check, seen +
                                  ". Likely cause: std::exp or the like in place of perdure::math's, a CUDA "
                                  "intrinsic, or a conversion out of range");
    }
    const std::string failure = split_failure(runs, subject.open_gpu, on_gpu);
    return result_of(check, failure.empty() ? "" : "in a split run on the GPU, " + failure);
  } catch (const Instability& failure) {
    return result_of(check, fmt::format("only on the GPU, {}", failure.what()));
  }
}

void compare_runs(const TestInput& subject, const Model& model, const char* remark, const OnResult& tell) {
  const Runs runs(model, subject.system);
  const std::vector<Record> on_cpu = runs.unbroken(subject.open_cpu);
  tell(result_of("split run", split_failure(runs, subject.open_cpu, on_cpu),
                 fmt::format("{} steps{}", runs.steps(), remark)));
  tell(compare_devices(subject, runs, on_cpu));
}

}  // namespace

void check_runs(const TestInput& subject, const OnResult& tell) {
  const SystemView system(subject.system);
  Model model = shortened(subject);
  prepare_integrators(model, system.box.dimensions);
  try {
    try {
      compare_runs(subject, model, "", tell);
    } catch (const Instability& failure) {
      if (model.stages.size() < 2 || failure.step < model.start_step + model.stages[0].steps) throw;
      limit_later_forces(model, system);
      compare_runs(subject, model, ", with forces limited after the first stage, as it blew up otherwise",
                   tell);
    }
  } catch (const Instability& failure) {
    tell(result_of("short run", failure.what()));
  } catch (const Corruption& failure) {
    tell(result_of("short run", failure.what()));
  }
}

}  // namespace perdure::engine::checks
