#include "physics/simulation/thermo_reader.hpp"

#include <algorithm>
#include <cctype>

#include "physics/loops/system_loops.hpp"

namespace perdure::engine {
namespace {

constexpr std::size_t tensor_parts = ForceSums::virial_parts;
constexpr std::size_t kinetic_parts = tensor_parts + 1;  // see add_kinetic_tensor

// A force's name may hold anything; a column's may not.
std::string energy_column(std::string name) {
  std::replace_if(
      name.begin(), name.end(), [](unsigned char c) { return c < 0x80 && std::isalnum(c) == 0; }, '_');
  return "energy_" + name;
}

}  // namespace

ThermoReader::ThermoReader(StateRegistry& registry, const Model& model, std::deque<Stage>& stages)
    : units_(model.units),
      columns_{
          "step",         "time",       "temperature", "pressure",    "kinetic_energy", "potential_energy",
          "total_energy", "volume",     "pressure_xx", "pressure_yy", "pressure_zz",    "pressure_xy",
          "pressure_xz",  "pressure_yz"},
      on_host_(kinetic_parts + model.forces.size()) {
  for (const ForceSpec& force : model.forces) {
    std::string column = energy_column(force.name);
    while (std::find(columns_.begin(), columns_.end(), column) != columns_.end()) column += '_';
    if (model.forces.size() > 1) columns_.push_back(column);
  }
  const std::size_t fixed_columns = columns_.size();
  for (Stage& stage : stages) {
    for (Integrator& integrator : stage.integrators) integrator.claim_columns(columns_, fixed_columns);
    kick_energies_.resize(std::max(kick_energies_.size(), stage.integrators.size()));
  }
  row_.resize(columns_.size() - 1);
  energies_.by_force.resize(model.forces.size());
  registry.array("sums", kinetic_, kinetic_parts, Lifetime::zeroed);
}

const Energies& ThermoReader::energies(Workspace& work, const Box& box) {
  work.device->download(on_host_.data(), work.force_sums.virial(), work.force_sums.size() * sizeof(ExactSum));
  for (std::size_t part = 0; part < tensor_parts; ++part) {
    const bool is_diagonal = static_cast<int>(part) < box.dimensions;
    energies_.virial[part] =
        on_host_[part].total() + (is_diagonal ? work.force_sums.total_tail().virial / box.volume() : 0);
  }
  energies_.potential = 0;
  for (std::size_t force = 0; force < energies_.by_force.size(); ++force) {
    energies_.by_force[force] =
        on_host_[tensor_parts + force].total() + work.force_sums.tail(force).energy / box.volume();
    energies_.potential += energies_.by_force[force];
  }
  return energies_;
}

std::array<double, 6> ThermoReader::kinetic_tensor(const Workspace& work, Stage& stage, std::int64_t step) {
  std::array<double, tensor_parts> tensor{};
  const ParticleArrays particles = work.store.arrays(stage.index);
  const auto collect = [&]() {
    work.close_everywhere(kinetic_, kinetic_parts);
    work.device->download(on_host_.data(), kinetic_, kinetic_parts * sizeof(ExactSum));
    for (std::size_t part = 0; part < tensor_parts; ++part) tensor[part] += on_host_[part].total();
    return on_host_[tensor_parts].total() / 2;
  };
  if (stage.integrators.empty()) {
    add_kinetic_tensor(*work.device, particles, Group{}, 0, kinetic_);
    collect();
  }
  for (std::size_t place = 0; place < stage.integrators.size(); ++place) {
    Integrator& integrator = stage.integrators[place];
    kick_energies_[place] = 0;
    if (integrator.type().integrator.prescribes_motion) continue;
    const double kick_time = integrator.unreported_kick_time(step);
    if (integrator.has_constraints() && kick_time != 0) {
      add_kinetic_tensor(*work.device, integrator.clusters(particles), static_cast<Real>(kick_time),
                         kinetic_);
    } else {
      add_kinetic_tensor(*work.device, particles, integrator.group(), kick_time, kinetic_);
    }
    kick_energies_[place] = collect();
  }
  return tensor;
}

std::span<const std::optional<double>> ThermoReader::read(Workspace& work, Stage& stage, std::int64_t step) {
  const Box& box = work.current_box(stage);
  const auto tensor = kinetic_tensor(work, stage, step);
  energies(work, box);

  Thermo thermo{.potential_energy = energies_.potential, .volume = box.volume(), .units = units_};
  std::array<double, tensor_parts> pressures{};
  for (std::size_t part = 0; part < tensor_parts; ++part) {
    const double kinetic = tensor[part];
    pressures[part] = (kinetic + energies_.virial[part]) * units_.pressure_factor / thermo.volume;
    if (static_cast<int>(part) >= box.dimensions) continue;
    thermo.kinetic_energy += kinetic / 2;
    thermo.pressure += pressures[part] / box.dimensions;
  }
  thermo.total_energy = thermo.kinetic_energy + thermo.potential_energy;
  thermo.temperature = stage.degrees_of_freedom > 0
                           ? 2 * thermo.kinetic_energy / (stage.degrees_of_freedom * units_.boltzmann)
                           : 0;

  std::fill(row_.begin(), row_.end(), std::nullopt);
  const std::array leading{stage.time_at(step),   thermo.temperature,      thermo.pressure,
                           thermo.kinetic_energy, thermo.potential_energy, thermo.total_energy,
                           thermo.volume};
  const auto next =
      std::copy(pressures.begin(), pressures.end(), std::copy(leading.begin(), leading.end(), row_.begin()));
  if (energies_.by_force.size() > 1) std::copy(energies_.by_force.begin(), energies_.by_force.end(), next);
  for (std::size_t place = 0; place < stage.integrators.size(); ++place) {
    thermo.last_kick_energy = kick_energies_[place];
    Integrator& integrator = stage.integrators[place];
    if (integrator.observes_sums()) {
      integrator.run(work.integrator_target(stage, {stage, work.status, step}), Integrator::measure, step);
      work.close_everywhere(integrator.sums().data(), integrator.sums().size());
    }
    integrator.observe(*work.device, step, thermo, row_);
  }
  return row_;
}

}  // namespace perdure::engine
