// Goes through a model's forces, stages and entries, and runs the checks of each force's family.

#include <algorithm>

#include "physics/checks/entry_checks.hpp"
#include "physics/checks/gather_checks.hpp"
#include "physics/forces/force_field.hpp"
#include "physics/neighbors/crowding.hpp"
#include "runtime/device/running_kernel.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine::checks {
namespace {

// Keeps the worst result of each check.
class Summary {
 public:
  void add(const std::vector<Result>& results, const std::string& where) {
    for (Result result : results) {
      if (result.outcome == Outcome::failed && !where.empty()) result.detail = where + ": " + result.detail;
      const auto kept = std::ranges::find(results_, result.check, &Result::check);
      if (kept == results_.end()) {
        results_.push_back(result);
      } else if (severity(result) > severity(*kept)) {
        *kept = result;
      }
    }
  }

  void report(const Force& force, const OnResult& on_result) {
    if (results_.empty()) results_.push_back({"", "finite difference", Outcome::skipped, "no stage uses it"});
    for (Result& result : results_) {
      result.subject = fmt::format("force \"{}\"", force.spec().name);
      on_result(result);
    }
  }

 private:
  static int severity(const Result& result) {
    if (result.outcome == Outcome::passed) return result.detail.empty() ? 0 : 1;
    return result.outcome == Outcome::skipped ? 2 : 3;
  }

  std::vector<Result> results_;
};

// The stages in which the force is on, with parameters that no earlier stage has had.
std::vector<int> distinct_stages(const Force& force, const Model& model) {
  std::vector<int> stages;
  bool has_plain = false;
  for (int stage = 0; stage < static_cast<int>(model.stages.size()); ++stage) {
    const bool is_plain = !stage_override(model.stages[stage], force.spec());
    if (!force.is_active(stage) || (is_plain && has_plain)) continue;
    has_plain |= is_plain;
    stages.push_back(stage);
  }
  return stages;
}

class EntryChecker {
 public:
  EntryChecker(const Model& model, const SystemView& system)
      : model_(model), system_(system), spacing_(mean_spacing(system.box, system.size())) {}

  void check(Force& force, int stage, Summary& summary) const {
    set_running_kernel({force.type().name.c_str()});
    double dt = model_.stages[stage].dt;
    force.select(stage, {model_.units, dt, system_.box.dimensions});
    const double typical = force.typical_force(system_.box, spacing_);
    // A random force falls as 1 / sqrt(dt), so a very long step leaves only the part that has an energy.
    if (force.type().family == Family::pair && draws_noise(force, dt)) {
      dt = 1e20;
      force.select(stage, {model_.units, dt, system_.box.dimensions});
    }

    const KernelType& type = force.type();
    const Family family = type.family;
    const Setting& settings = force.spec().settings;
    const Terms terms = type.term.members > 0 ? acted_terms(type, settings, system_) : Terms();
    const FieldEntries entries =
        family == Family::external ? FieldEntries(type, settings, system_) : FieldEntries();
    for (const double progress : force.is_ramped() ? std::vector{0., 1.} : std::vector{0.}) {
      force.write_entries(progress);
      // An odd stride, so that with many types it does not keep to one column of a table of pairs.
      const std::size_t stride = force.entry_count() / entries_max | 1;
      for (std::size_t index = 0; index < force.entry_count(); index += stride) {
        Probe probe(system_, model_.units);
        probe.step.dt = static_cast<Real>(dt);
        const TestedEntry tested{force, index, system_, probe, spacing_, typical};
        summary.add(family == Family::pair       ? check_pair(tested)
                    : family == Family::external ? check_external(tested, entries)
                    : family == Family::site     ? check_site(tested, force.cutoff(stage))
                                                 : check_term(tested, terms),
                    fmt::format("{} in stage {}", force.subject(index), stage));
      }
    }
    set_running_kernel({});
  }

 private:
  static constexpr std::size_t entries_max = 128;

  bool draws_noise(const Force& force, double dt) const {
    Probe probe(system_, model_.units);
    probe.step.dt = static_cast<Real>(dt);
    for (std::size_t index = 0; index < force.entry_count(); ++index) {
      if (has_noise(force, index, probe)) return true;
    }
    return false;
  }

  const Model& model_;
  const SystemView& system_;
  double spacing_;
};

}  // namespace

Result finite_result(const std::string& place) {
  if (place.empty()) return {"", "finite values", Outcome::passed};
  return {"", "finite values", Outcome::failed,
          fmt::format("the result is not finite at {}. Likely cause: a division by zero, an overflow, or the "
                      "root, logarithm or arc cosine of a number out of range",
                      place)};
}

Vec3 random_direction(const Noise& noise, std::uint32_t draw, int dimensions) {
  Vec3 direction = noise.normal3(draw);
  if (dimensions == 2) direction.z = 0;
  return direction / norm(direction);
}

Vec3 random_axis(const Noise& noise, std::uint32_t draw, int dimensions) {
  return dimensions == 2 ? Vec3{0, 0, 1} : random_direction(noise, draw, 3);
}

Quaternion random_orientation(const Noise& noise, std::uint32_t draw, int dimensions) {
  const Real angle = static_cast<Real>(2 * math::pi) * noise.uniform(draw + 1000);
  return Quaternion{}.rotated(angle * random_axis(noise, draw, dimensions));
}

void check_forces(const TestInput& input, const OnResult& on_result) {
  Model model = input.model;
  if (model.stages.empty()) model.stages.push_back({.dt = 1});
  const SystemView system(input.system);
  StateRegistry unallocated;
  DefaultKeys unused;
  const ForceField field(unallocated, model, system, unused);
  const EntryChecker checker(model, system);
  for (const auto& force : field.forces()) {
    Summary summary;
    for (const int stage : distinct_stages(*force, model)) {
      checker.check(*force, stage, summary);
      if (!force->type().pair.gathers) continue;
      summary.add(check_gather({model, input.system, input.open_cpu, input.open_gpu}, *force, stage),
                  fmt::format("stage {}", stage));
    }
    summary.report(*force, on_result);
  }
}

}  // namespace perdure::engine::checks
