#include <cstdio>
#include <nlohmann/json.hpp>

#include "io/input/build_system.hpp"
#include "io/input/system_forces.hpp"
#include "physics/system/system_view.hpp"
#include "runtime/os/files.hpp"
#include "tools/commands/output_guard.hpp"
#include "tools/commands/shared_options.hpp"
#include "tools/run/planned_simulation.hpp"

namespace perdure::engine {
namespace {

std::string energies_json(const Model& model, const Energies& energies) {
  using Json = nlohmann::ordered_json;
  Json json{{"potential_energy", energies.potential}, {"terms", Json::object()}};
  for (std::size_t i = 0; i < model.forces.size(); ++i)
    json["terms"][model.forces[i].name] = energies.by_force[i];
  constexpr std::array components{"xx", "yy", "zz", "xy", "xz", "yz"};
  for (std::size_t i = 0; i < components.size(); ++i) json["virial"][components[i]] = energies.virial[i];
  return json.dump(2);
}

constexpr const char* forces_header = "id,fx,fy,fz\n";

// Not by rename: the path may be a pipe or a device.
void write_forces(const std::string& path, std::span<const std::int64_t> ids,
                  const std::vector<double>& forces) {
  std::FILE* file = std::fopen(path.c_str(), "w");
  if (file == nullptr) files::fail_on("create", path, errno);
  std::fputs(forces_header, file);
  for (std::size_t i = 0; i < ids.size(); ++i) {
    const double* force = &forces[3 * i];
    std::fputs(fmt::format("{},{},{},{}\n", ids[i], force[0], force[1], force[2]).c_str(), file);
  }
  const bool failed = std::ferror(file) != 0;
  if (std::fclose(file) != 0 || failed) files::fail_on("write", path, errno);
}

class Energy final : public Command {
 public:
  void declare(Options& options) override {
    config_.declare(options);
    options.option("--forces", "CSV", forces_path_, "Write id,fx,fy,fz for each particle");
    device_.declare(options);
  }

  Exit run() override {
    const DeviceRequest request = device_.request();
    Config config = config_.load();
    config.model.is_trial = true;
    std::vector<files::Path> inputs = files_named_in(config.root);
    inputs.emplace_back(config_.path);
    check_table_path(forces_path_, "id,fx,fy,fz", inputs);
    const Snapshot state = snapshot_of(build_system(config));
    compute(config, state, request, [&](Simulation& simulation) {
      const std::string json = energies_json(with_system_forces(config.model, state), simulation.energies());
      if (!forces_path_.empty()) write_forces(forces_path_, SystemView(state).ids, simulation.forces());
      std::puts(json.c_str());
    });
    return Exit::finished;
  }

 private:
  ConfigOptions config_;
  DeviceOptions device_;
  std::string forces_path_;
};

const Registered<Energy> energy_command(Topic::checking, "energy",
                                        "Print the starting energies and virial as JSON");

}  // namespace
}  // namespace perdure::engine
