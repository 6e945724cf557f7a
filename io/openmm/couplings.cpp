#include "io/openmm/couplings.hpp"

#include "runtime/os/format.hpp"

namespace perdure::engine::openmm {
namespace {

class Advice {
 public:
  Advice(const Element& force, const std::map<std::string, double>& parameters)
      : force_(force), parameters_(parameters) {}

  std::string thermostat() const {
    return fmt::format("{{ kind = \"langevin\", temperature = {}, damping_time = {:g} }}",
                       value("AndersenTemperature", "temperature"),
                       1 / math::max(value("AndersenCollisionFrequency", "frequency"), 1e-6));
  }

  std::string isotropic() const { return barostat(value("MonteCarloPressure", "pressure"), ""); }

  std::string anisotropic() const {
    std::string axes;
    double first = 0;
    Vec3d extra;
    for (int axis = 0; axis < 3; ++axis) {
      if (!force_.flag(std::string("scale") + "xyz"[axis])) continue;
      const double pressure =
          value(std::string("MonteCarloPressure") + "XYZ"[axis], std::string("pressure") + "xyz"[axis]);
      if (axes.empty()) first = pressure;
      extra[axis] = pressure - first;
      axes += "xyz"[axis];
    }
    std::string keys = fmt::format(R"(, coupling = "none", axes = "{}")", axes);
    if (extra != Vec3d{}) keys += fmt::format(", extra_pressure = [{}, {}, {}]", extra.x, extra.y, extra.z);
    return barostat(first, keys);
  }

  std::string membrane() const {
    std::string keys = force_.real_or("xymode", 0) == 0 ? R"(, coupling = "xy")" : R"(, coupling = "none")";
    if (force_.real_or("zmode", 0) == 1) keys += R"(, axes = "xy")";
    const bool is_plain =
        value("MonteCarloSurfaceTension", "surfaceTension") == 0 && force_.real_or("zmode", 0) != 2;
    return barostat(value("MonteCarloPressure", "pressure"), keys) +
           (is_plain ? "" : " (no barostat holds a surface tension, or the volume)");
  }

 private:
  double value(const std::string& parameter, std::string_view attribute) const {
    return parameters_.contains(parameter) ? parameters_.at(parameter) : force_.real(attribute);
  }

  // The compressibility is that of water.
  std::string barostat(double pressure, const std::string& keys) const {
    return fmt::format(
        "{{ kind = \"cell_rescaling\", temperature = {}, damping_time = 1.0, pressure = {}, "
        "pressure_damping_time = 5.0, compressibility = 4.5e-5{} }}",
        value("MonteCarloTemperature", "temperature"), pressure, keys);
  }

  Element force_;
  const std::map<std::string, double>& parameters_;
};

}  // namespace

std::optional<Coupling> coupling_of(const Element& force, const std::map<std::string, double>& parameters) {
  const std::string type(force.text("type"));
  const Advice advice(force, parameters);
  if (type == "AndersenThermostat") return Coupling{false, type, advice.thermostat()};
  if (type == "MonteCarloBarostat") return Coupling{true, type, advice.isotropic()};
  if (type == "MonteCarloAnisotropicBarostat") return Coupling{true, type, advice.anisotropic()};
  if (type == "MonteCarloMembraneBarostat") return Coupling{true, type, advice.membrane()};
  if (type == "MonteCarloFlexibleBarostat")
    return Coupling{true, type, advice.isotropic() + " (no barostat changes the box's angles)"};
  return std::nullopt;
}

}  // namespace perdure::engine::openmm
