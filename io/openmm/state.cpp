#include "io/openmm/state.hpp"

#include "io/config/limits.hpp"
#include "runtime/os/format.hpp"
#include "runtime/os/quote.hpp"

namespace perdure::engine::openmm {
namespace {

const Names axes{"x", "y", "z"};

Vec3d vector_of(const Element& row) { return {row.real("x"), row.real("y"), row.real("z")}; }

std::vector<Element> particle_rows(const Element& list, std::string_view tag, std::size_t particles) {
  std::vector<Element> rows = list.rows(tag, axes);
  if (rows.size() != particles)
    list.refuse(
        fmt::format("there are {} {}, and the System has {} particles", rows.size(), list.tag(), particles));
  return rows;
}

}  // namespace

Element root_of(const Document& document, std::string_view type) {
  const Element root = document.root();
  const std::string_view found = root.find("type").value_or(root.tag());
  if (found == type) return root;
  const std::string_view advice =
      found == "ForceField"
          ? "; have OpenMM make a System of it with createSystem, and save that with XmlSerializer"
      : found == "State" || found == "System" ? "; system.file names the System, and system.state the State"
                                              : "";
  root.refuse(fmt::format("expected an OpenMM {}, found {}{}", type, in_quotes(found), advice));
}

std::optional<Box> box_in(const Element& root) {
  const auto vectors = root.child("PeriodicBoxVectors");
  if (!vectors) return std::nullopt;
  vectors->allow_only({}, {"A", "B", "C"});
  if (vectors->children().size() != 3) vectors->refuse("a box needs the vectors A, B and C");
  const Vec3d a = vector_of(*vectors->child("A")), b = vector_of(*vectors->child("B")),
              c = vector_of(*vectors->child("C"));
  if (a.y != 0 || a.z != 0 || b.z != 0) vectors->refuse("A must lie along x, and B in the xy plane");
  const Box box{.lengths = {a.x, b.y, c.z}, .xy = b.x, .xz = c.x, .yz = c.y};
  if (const std::string problem = box_problem(box); !problem.empty()) vectors->refuse(problem);
  return box;
}

State read_state(const std::string& path, std::size_t particles) {
  const Document document(path);
  const Element root = root_of(document, "State");
  root.allow_only({"openmmVersion", "type", "version", "time", "stepCount"},
                  {"PeriodicBoxVectors", "Parameters", "Positions", "Velocities", "Forces", "Energies",
                   "IntegratorParameters"});
  State state{.box = box_in(root)};
  const auto positions = root.child("Positions");
  if (!positions) root.refuse("the State has no positions; ask getState for them");
  for (const Element& row : particle_rows(*positions, "Position", particles))
    state.positions.push_back(vector_of(row));
  if (const auto velocities = root.child("Velocities")) {
    for (const Element& row : particle_rows(*velocities, "Velocity", particles)) {
      const Vec3d velocity = vector_of(row);
      if (!checked_single(norm(velocity))) row.refuse("the velocity is too large");
      state.velocities.push_back(velocity.as<Real>());
    }
  }
  if (const auto parameters = root.child("Parameters")) {
    for (const std::string_view name : parameters->attributes())
      state.parameters.emplace(name, parameters->real(name));
  }
  return state;
}

}  // namespace perdure::engine::openmm
