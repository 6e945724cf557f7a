#include <algorithm>

#include "io/formats/conform.hpp"
#include "io/formats/gsd_chunks.hpp"
#include "io/formats/readers.hpp"
#include "physics/builders/builders.hpp"
#include "runtime/failure.hpp"

namespace perdure {
namespace {

constexpr const char* id_log = "log/particles/id";

// The box is centred on the origin, and its tilts are ratios.
Box read_box(GsdChunks& chunks) {
  std::vector<double> values = chunks.numbers("configuration/box", 6, 1);
  if (values.empty()) values = {1, 1, 1, 0, 0, 0};
  const std::vector<double> stated = chunks.numbers("configuration/dimensions", 1, 1);
  if (!stated.empty() && stated[0] != 2 && stated[0] != 3) {
    chunks.file().refuse(fmt::format("configuration/dimensions is {}, not 2 or 3", stated[0]));
  }
  const bool is_flat = values[2] == 0 || (!stated.empty() && stated[0] == 2);
  const double lz = is_flat ? 0 : values[2];
  Box box{.lengths = {values[0], values[1], lz},
          .xy = values[3] * values[1],
          .xz = values[4] * lz,
          .yz = values[5] * lz,
          .dimensions = is_flat ? 2 : 3};
  box.origin = -box.to_cartesian({0.5, 0.5, 0.5});
  if (is_flat) box.lengths.z = 1;
  return box;
}

// The rows of a chunk, each turned by `convert`, which gives nothing for one that is wrong.
template <class T, class Convert>
std::vector<T> rows_of(GsdChunks& chunks, const std::string& name, std::size_t rows, std::size_t columns,
                       std::string_view wanted, Convert convert) {
  const std::vector<double> values = chunks.numbers(name, rows, columns);
  std::vector<T> result;
  result.reserve(values.size() / columns);
  for (std::size_t at = 0; at < values.size(); at += columns) {
    const std::optional<T> row = convert(&values[at]);
    if (!row) chunks.file().refuse(fmt::format("row {} of {} must be {}", at / columns, name, wanted));
    result.push_back(*row);
  }
  return result;
}

bool is_index(double value, std::size_t count) {
  return value >= 0 && value < static_cast<double>(count) && value == math::floor(value);
}

std::vector<std::uint32_t> read_types(GsdChunks& chunks, const std::string& group, std::size_t rows,
                                      std::size_t type_count) {
  const std::string wanted = fmt::format("the index of one of the {} names in {}/types", type_count, group);
  auto types = rows_of<std::uint32_t>(chunks, group + "/typeid", rows, 1, wanted, [&](const double* row) {
    return is_index(*row, type_count) ? std::optional(static_cast<std::uint32_t>(*row)) : std::nullopt;
  });
  types.resize(rows);
  return types;
}

Vec3d vector_at(const double* row) { return {row[0], row[1], row[2]}; }

std::optional<Vector3<std::int32_t>> image_at(const double* row) {
  if (!std::all_of(row, row + 3, [](double x) { return is_index(math::abs(x), INT32_MAX); }))
    return std::nullopt;
  return vector_at(row).as<std::int32_t>();
}

std::optional<std::int64_t> id_at(const double* row) {
  return is_index(*row, std::size_t{1} << 53) ? std::optional(static_cast<std::int64_t>(*row)) : std::nullopt;
}

std::optional<Quaternion> orientation_at(const double* row) {
  const Vec3 vector = vector_at(row + 1).as<Real>();
  return normalised({static_cast<Real>(row[0]), vector.x, vector.y, vector.z});
}

Configuration read_particles(GsdChunks& chunks) {
  const std::size_t count = chunks.count("particles");
  if (count == 0) chunks.file().refuse("the frame has no particles");
  auto positions = rows_of<Vec3d>(chunks, "particles/position", count, 3, "", vector_at);
  // A writer leaves out what has its default, and only a lone particle can do without a position.
  if (positions.empty() && count > 1)
    chunks.file().refuse(fmt::format("the frame has {} particles, but no particles/position", count));
  Configuration system = numbered_particles(read_box(chunks), count);
  system.positions = std::move(positions);
  system.positions.resize(count);
  system.type_names = chunks.type_names("particles");
  if (system.type_names.empty()) system.type_names = {"A"};
  system.types = read_types(chunks, "particles", count, system.type_names.size());

  const auto sizes = [&](const char* name) {
    return rows_of<Real>(chunks, name, count, 1, "from 1e-30 to 1e30",
                         [](const double* row) { return narrowed_size(*row); });
  };
  system.masses = sizes("particles/mass");
  system.masses.resize(count, 1);
  system.diameters = sizes("particles/diameter");
  system.charges = rows_of<Real>(chunks, "particles/charge", count, 1, "",
                                 [](const double* row) { return narrowed(*row); });
  system.velocities = rows_of<Vec3>(chunks, "particles/velocity", count, 3, "",
                                    [](const double* row) { return vector_at(row).as<Real>(); });
  system.images =
      rows_of<Vector3<std::int32_t>>(chunks, "particles/image", count, 3, "whole numbers", image_at);
  system.orientations = rows_of<Quaternion>(chunks, "particles/orientation", count, 4,
                                            "a quaternion other than zero", orientation_at);
  system.molecules = rows_of<std::int64_t>(chunks, "perdure/molecule", count, 1, "an id", id_at);
  return system;
}

// GSD has no ids; Perdure logs its own. Another program's log of that name may mean something else.
bool take_logged_ids(GsdChunks& chunks, Configuration& system) {
  const std::vector<double> ids = chunks.numbers(id_log, system.size(), 1);
  const bool are_ids = std::ranges::all_of(ids, [](double id) { return id_at(&id).has_value(); }) &&
                       std::ranges::adjacent_find(ids, std::greater_equal<>()) == ids.end();
  if (are_ids)
    std::ranges::transform(ids, system.ids.begin(), [](double id) { return static_cast<std::int64_t>(id); });
  return are_ids;
}

Terms read_terms(GsdChunks& chunks, const std::string& group, std::size_t members, std::size_t particles) {
  const std::size_t count = chunks.count(group);
  Terms terms{.type_names = chunks.type_names(group)};
  if (count == 0) return terms;
  const std::vector<double> values = chunks.numbers(group + "/group", count, members);
  if (values.empty() || terms.type_names.empty()) {
    chunks.file().refuse(fmt::format("the frame has {0} {1}, but no {1}/{2}", count, group,
                                     values.empty() ? "group" : "types"));
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!is_index(values[i], particles) || std::count(&values[i - i % members], &values[i], values[i]) != 0) {
      chunks.file().refuse(fmt::format("row {} of {}/group must name {} different particles, from 0 to {}",
                                       i / members, group, members, particles - 1));
    }
    terms.members.push_back(static_cast<std::uint32_t>(values[i]));
  }
  terms.types = read_types(chunks, group, count, terms.type_names.size());
  return terms;
}

}  // namespace

Configuration read_gsd(const std::string& path, std::int64_t frame) {
  GsdChunks chunks(path, frame);
  Configuration system = read_particles(chunks);
  for (std::size_t kind = 0; kind < system.topology.size(); ++kind) {
    system.topology[kind] = read_terms(chunks, term_names[kind], kind + 2, system.size());
  }
  std::vector<std::string> ignored = chunks.unused();
  if (take_logged_ids(chunks, system)) std::erase(ignored, id_log);
  for (const char* name : {"configuration/step", "log/time", "perdure/padding"}) std::erase(ignored, name);
  say_ignored(chunks.file().name(), ignored);
  return system;
}

}  // namespace perdure
