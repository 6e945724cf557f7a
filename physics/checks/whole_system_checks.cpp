// Checks a force that gathers, such as EAM, by moving all the particles.

#include "physics/checks/entry_checks.hpp"
#include "physics/checks/test_run.hpp"
#include "physics/neighbors/crowding.hpp"
#include "runtime/settings/setting_draft.hpp"

namespace perdure::engine::checks {
namespace {

constexpr int lines = 3;

// The force alone, with the keys of its own table.
Model alone(const Model& whole, const Force& force, int stage) {
  Model model = whole;
  model.forces = {force.spec()};
  const StageSpec& spec = whole.stages[stage];
  model.stages = {{.dt = spec.dt, .forces = Draft::table({{force.spec().name, true}}).finish()}};
  return model;
}

class WholeSystemChecker {
 public:
  WholeSystemChecker(const TestInput& input, Model model)
      : model_(std::move(model)),
        open_(input.open_gpu ? input.open_gpu : input.open_cpu),
        start_(configuration_of(input.system)),
        spacing_(mean_spacing(start_.box, start_.size())) {}

  // The particles are first displaced at random, since a perfect lattice has no forces. Then each moves along
  // its force, so that their work adds up.
  Slope slope(int line) const {
    Configuration displaced = start_;
    for (std::size_t i = 0; i < displaced.size(); ++i) {
      const Vec3 shift =
          random_direction(Noise(0, line, static_cast<std::uint32_t>(i)), 0, start_.box.dimensions);
      displaced.positions[i] += 0.03 * spacing_ * within_box(shift.as<double>());
    }
    std::vector<Vec3d> direction = measure(displaced).forces;
    for (Vec3d& part : direction) part = within_box(part == Vec3d{} ? part : part / norm(part));

    const auto along = [&](double offset) {
      Configuration moved = displaced;
      for (std::size_t i = 0; i < moved.size(); ++i) moved.positions[i] += offset * direction[i];
      const Measurement found = measure(moved);
      LineSample sample{found.energy, 0};
      for (std::size_t i = 0; i < moved.size(); ++i) sample.force += dot(found.forces[i], direction[i]);
      return sample;
    };
    Slope found = slope_of({along, spacing_ / 4, 0});
    found.place = "a move of all particles along their forces";
    return found;
  }

 private:
  struct Measurement {
    double energy = 0;
    std::vector<Vec3d> forces;
  };

  // Drops the parts along axes that are not periodic, where a particle could leave the box.
  Vec3d within_box(Vec3d move) const {
    const Box& box = start_.box;
    return box.to_cartesian(product(box.to_fractions(move), box.periodic.as<double>()));
  }

  Measurement measure(const Configuration& configuration) const {
    Measurement found;
    simulate(model_, snapshot_of(configuration), open_, 0, {}, [&](Simulation& simulation) {
      found.energy = simulation.energies().potential;
      const std::vector<double> forces = simulation.forces();
      for (std::size_t k = 0; k < forces.size(); k += 3)
        found.forces.push_back({forces[k], forces[k + 1], forces[k + 2]});
    });
    return found;
  }

  Model model_;
  OpenDevice open_;
  Configuration start_;
  double spacing_;
};

}  // namespace

std::vector<Result> check_whole_system(const TestInput& input, const Force& force, int stage) {
  const WholeSystemChecker checker(input, alone(input.model, force, stage));
  try {
    std::vector<Slope> slopes(lines);
    for (int line = 0; line < lines; ++line) slopes[line] = checker.slope(line);
    return {finite_result(""), summarise_slopes(slopes, "force")};
  } catch (const Instability&) {
    return {finite_result("positions near the system's")};
  } catch (const Corruption& failure) {
    return {{"", "symmetry", Outcome::failed, failure.what()}};
  }
}

}  // namespace perdure::engine::checks
