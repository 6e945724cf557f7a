#include "tools/run/follower.hpp"

#include "io/storage/mapped_state.hpp"
#include "runtime/os/warnings.hpp"
#include "runtime/recovery/injected_fault.hpp"
#include "tools/commands/current_failure.hpp"
#include "tools/commands/shared_options.hpp"
#include "tools/run/planned_simulation.hpp"
#include "tools/run/provenance.hpp"
#include "tools/run/stored_config.hpp"

namespace perdure::engine {
namespace {

// A follower's part of one attempt.
class Share {
 public:
  void plan(const RankBrief& brief, Communicator& ranks) {
    const MutedWarnings muted;  // the leader has given them
    config_ = ConfigOptions{.path = resolved_config_path(brief.directory)}.load(false);
    Model model = config_.model;
    if (brief.numbers.neighbor_capacity > 0) model.tuning.max_neighbors = brief.numbers.neighbor_capacity;
    DefaultKeys defaults;
    planned_.emplace(config_, model, map_state(mapped_state_path(brief.directory)),
                     brief.numbers.neighbors_needed, &defaults, Division{&ranks, brief.numbers.enlargements});
    if (Provenance(config_, defaults, simulation()).hash() != brief.physics)
      fail(Exit::bad_input, "the file of a potential is not the same here as for rank 0");
  }

  void open_device(const DeviceRequest& request, RankPlace& place) {
    require_host_memory(*planned_, wants_gpu(request));
    device_ = engine::open_device(request, [&](const GpuIdentity& gpu) { set_device(place, gpu); });
    if (Gpu* gpu = as_gpu(*device_)) gpu->require_memory(simulation().memory_plan().bytes(Place::device));
    if (!device_->is_gpu()) place.device = std::string_view("cpu");
  }

  void check_kernels(bool on) {
    checks_kernels_ = on;
    if (Gpu* gpu = as_gpu(*device_)) gpu->check_kernels(on);
  }

  // Until the leader dismisses it.
  void obey(Communicator& ranks, const Follower::Report& report) {
    for (Order order; (order = ranks.from_leader(order)).kind != Order::Kind::dismiss;) {
      if (simulation().obey(order, *device_)) continue;
      if (order.kind == Order::Kind::check_kernels) check_kernels(order.values[0] != 0);
      if (order.kind == Order::Kind::inject && order.values[0] == ranks.rank()) inject(order, report);
    }
  }

 private:
  Simulation& simulation() { return *planned_.value().simulation; }

  void inject(const Order& order, const Follower::Report& report) {
    commit_fault(static_cast<Injection::Kind>(order.values[1]), order.values[2],
                 {*device_, checks_kernels_, static_cast<double>(order.values[3]),
                  [&](const FatalGpuError& error) { report(RankFault::of(error, true)); },
                  [this](bool exponent) {
                    simulation().flip(exponent ? Simulation::Bit::exponent : Simulation::Bit::low);
                  }});
  }

  Config config_;
  std::unique_ptr<Device> device_;  // outlives the simulation
  std::optional<PlannedSimulation> planned_;
  bool checks_kernels_ = false;
};

}  // namespace

int Follower::run() {
  while (true) {
    const RankBrief brief = RankBrief::from_leader(ranks_, {});
    if (brief.directory.empty()) return brief.numbers.exit;
    {
      const std::lock_guard lock(mutex_);
      directory_ = brief.directory;
    }
    take_part(brief);
  }
}

void Follower::take_part(const RankBrief& brief) {
  page_whole_system(brief.directory);
  Share share;
  RankAnswer answer{own_place(ranks_.rank())};
  const auto unless_failed = [&answer](const auto& work) {
    try {
      if (answer.is_ready) work();
    } catch (...) {
      answer.is_ready = false;
      answer.fault = RankFault::of(current_failure());
    }
  };
  unless_failed([&] { share.plan(brief, ranks_); });
  ranks_.meet();
  DeviceRequest request = device_;
  request.avoid = brief.avoid;
  unless_failed([&] { share.open_device(request, answer.place); });
  RankAnswer::to_leader(ranks_, answer);
  if (answer.is_ready) return share.obey(ranks_, report_);
  ranks_.from_leader(Order{});  // its dismissal
}

std::string Follower::directory() {
  const std::lock_guard lock(mutex_);
  return directory_;
}

}  // namespace perdure::engine
