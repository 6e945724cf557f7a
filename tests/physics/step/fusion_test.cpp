// Counts real launches, so that a fusion cannot stop while `perdure plan` still reports it.
#include "physics/step/fusion.hpp"

#include <gmock/gmock.h>

#include <map>

#include "physics/simulation/dynamics.hpp"
#include "runtime/settings/setting_draft.hpp"

namespace perdure::engine {
namespace {

class CountingDevice final : public Device {
 public:
  CountingDevice() : Device(false, {}) {}

  void* allocate(std::size_t bytes) override { return cpu_->allocate(bytes); }
  void* allocate_host(std::size_t bytes) override { return cpu_->allocate_host(bytes); }
  void upload(void* to, const void* from, std::size_t bytes) override { cpu_->upload(to, from, bytes); }
  void download(void* to, const void* from, std::size_t bytes) override {
    ++counts["download"];
    cpu_->download(to, from, bytes);
  }
  void fill(void* to, int byte, std::size_t bytes) override { cpu_->fill(to, byte, bytes); }
  void synchronize() override {}
  void launching(const char* kernel) override { ++counts[kernel]; }
  void launched() override {}
  volatile Mailbox* mailbox() override { return cpu_->mailbox(); }
  Mailbox::Message await_mail(std::uint32_t ticket) override {
    ++counts["wait"];
    return cpu_->await_mail(ticket);
  }

  bool runs_ahead() const override { return is_like_a_gpu; }

  std::map<std::string, int> counts;
  bool is_like_a_gpu = false;

 private:
  std::unique_ptr<Device> cpu_ = open_cpu({});
};

Snapshot cubic_crystal() {
  Configuration crystal{.box = {.lengths = {6.6, 6.6, 6.6}}, .type_names = {"A"}};
  for (int i = 0; i < 216; ++i) {
    crystal.ids.push_back(i + 1);
    crystal.types.push_back(0);
    crystal.masses.push_back(1);
    crystal.positions.push_back(1.1 * Vector3<int>{i % 6, i / 6 % 6, i / 36}.as<double>());
    crystal.velocities.push_back(Noise(0, 0, i).normal3(0));
  }
  return snapshot_of(crystal);
}

Model model_with(const Draft& integrator, bool fuses, double dt) {
  const Draft lj = Draft::table({{"kind", "lj"}, {"cutoff", 2.5}, {"epsilon", 1}, {"sigma", 1}});
  return {.forces = {{"lj", lj.finish()}},
          .stages = {{.steps = 1000, .dt = dt, .integrators = {integrator.finish()}}},
          .tuning = {.fuse = fuses}};
}

struct Crystal {
  // The default steps are so short that the first list serves for all of them.
  explicit Crystal(const Draft& integrator, bool fuses = true, double dt = 1e-5)
      : model(model_with(integrator, fuses, dt)) {
    registry.finish_plan();
    registry.allocate(device, {});
    dynamics.start(device, state);
    dynamics.advance(100, false);
  }

  std::map<std::string, int> counts_in_100_steps() {
    device.counts.clear();
    dynamics.advance(200, false);
    return device.counts;
  }

  std::vector<std::byte> last_state() {
    // In batches of many lengths.
    for (std::int64_t step = 100, length = 1; step < 1000; length = 1 + length * 7 % 97)
      dynamics.advance(step = std::min<std::int64_t>(step + length, 1000), length % 3 == 0);
    std::vector<std::byte> bytes;
    for (const Array& array : registry.capture(device, 1000, 0).arrays) {
      if (array.live) bytes.insert(bytes.end(), array.bytes().begin(), array.bytes().end());
    }
    return bytes;
  }

  CountingDevice device;
  Model model;
  Snapshot state = cubic_crystal();
  StateRegistry registry;
  DefaultKeys defaults;
  Dynamics dynamics{registry, registry, model, SystemView(state), 0, {}, defaults};
};

Draft nve() { return Draft::table({{"kind", "nve"}}); }

TEST(Fusion, ThePlainExecutorLaunchesEachPhaseAndWaitsInEachStep) {
  auto counts = Crystal(nve(), false).counts_in_100_steps();
  EXPECT_EQ(counts["nve"], 200);
  EXPECT_EQ(counts["lj"], 100);
  EXPECT_EQ(counts["wait"], 100);
}

TEST(Fusion, ThePairLaunchMovesTheParticlesInAllStepsButTheLast) {
  auto counts = Crystal(nve()).counts_in_100_steps();
  EXPECT_EQ(counts["nve"], 2);
  EXPECT_EQ(counts["wait"], 7);  // once in 16 steps
  EXPECT_EQ(counts["download"], 1);
}

TEST(Fusion, AnyIntegratorEndsOneStepAndBeginsTheNextInOneLaunch) {
  auto counts = Crystal(Draft::table({{"kind", "capped"}, {"max_displacement", 0.1}})).counts_in_100_steps();
  EXPECT_EQ(counts["capped"], 101);
  EXPECT_EQ(counts["download"], 1);
}

TEST(Fusion, AThermostatScalesAndMeasuresInItsOwnPasses) {
  auto counts = Crystal(Draft::table({{"kind", "nose_hoover"}, {"temperature", 1}, {"damping_time", 0.1}}))
                    .counts_in_100_steps();
  EXPECT_EQ(counts["nose_hoover"], 202);  // one pass, and both global hooks in one launch
  EXPECT_EQ(counts["scale velocities"], 1);
}

TEST(Fusion, QueueingAheadOfTheDeviceChangesNoBit) {
  for (const Draft& integrator :
       {nve(), Draft::table({{"kind", "langevin"}, {"temperature", 3}, {"damping_time", 1}}),
        Draft::table({{"kind", "npt"},
                      {"temperature", 3},
                      {"damping_time", 0.5},
                      {"pressure", 5},
                      {"pressure_damping_time", 2}})}) {
    Crystal plain(integrator, false, 0.005), ahead(integrator, true, 0.005);
    ahead.device.is_like_a_gpu = true;
    EXPECT_TRUE(ahead.last_state() == plain.last_state());
    EXPECT_GT(ahead.device.counts["build neighbours"], 10);
  }
}

// The fused lines, with one more phase after the second kick.
std::vector<std::string> fusions_with(const Phase& added) {
  Crystal crystal(nve());
  Phases step = plan_stage(crystal.dynamics.stage(), crystal.dynamics.work()).step;
  step.push_back(added);
  return fuse(step).fusions;
}

TEST(Fusion, GoesByWhatANewPhaseDeclares) {
  using testing::Contains;
  using testing::HasSubstr;
  const auto merges_kicks = Contains(HasSubstr("after_forces + before_forces"));
  EXPECT_THAT(fusions_with({"constrain", data::other_particles, data::own_particle}),
              testing::Not(merges_kicks));
  EXPECT_THAT(fusions_with({"read velocities", data::other_particles, 0}), testing::Not(merges_kicks));
  EXPECT_THAT(fusions_with({"stretch the box", data::box, data::box}), testing::Not(merges_kicks));
  EXPECT_THAT(fusions_with({"read the box", data::box, 0}), merges_kicks);
}

}  // namespace
}  // namespace perdure::engine
