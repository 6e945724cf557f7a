#include "io/formats/reader_support.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "runtime/os/failure.hpp"

namespace perdure::engine {
namespace {

template <class T>
void reorder(std::vector<T>& values, const std::vector<std::uint32_t>& order) {
  if (values.empty()) return;
  std::vector<T> sorted(values.size());
  std::ranges::transform(order, sorted.begin(), [&](std::uint32_t from) { return values[from]; });
  values = std::move(sorted);
}

void rotate(FileContents& contents, Cell& cell) {
  Configuration& system = contents.system;
  const Vec3d x = cell.a / norm(cell.a);
  const Vec3d z = cross(cell.a, cell.b) / norm(cross(cell.a, cell.b));
  const Vec3d y = cross(z, x);
  const auto turned = [&](Vec3d v) { return Vec3d{dot(v, x), dot(v, y), dot(v, z)}; };
  cell = {turned(cell.a), turned(cell.b), turned(cell.c), turned(cell.origin)};
  for (Vec3d& position : system.positions) position = turned(position);
  for (auto* velocities : {&system.velocities, &contents.ase_velocities}) {
    for (Vec3& velocity : *velocities) velocity = turned(velocity.as<double>()).as<Real>();
  }
  contents.is_rotated = true;
}

}  // namespace

// A quaternion whose length is 1 to within rounding is returned unchanged.
std::optional<Quaternion> normalised(Quaternion q) {
  const Vec3d vector = Vec3{q.x, q.y, q.z}.as<double>();
  const double length = math::sqrt(double{q.w} * q.w + dot(vector, vector));
  if (length == 0) return std::nullopt;
  if (math::abs(length - 1) < 1e-6) return q;
  const Vec3 unit = (vector / length).as<Real>();
  return Quaternion{static_cast<Real>(q.w / length), unit.x, unit.y, unit.z};
}

Real read_single(const LineReader& reader, std::string_view word, std::string_view what) {
  const auto value = checked_single(reader.real(word, what));
  if (!value) reader.refuse(fmt::format("{} is too large: {}", what, in_quotes(word)));
  return *value;
}

Real read_size(const LineReader& reader, std::string_view word, std::string_view what) {
  const auto value = checked_size(reader.real(word, what));
  if (!value) reader.refuse(fmt::format("{} must be from 1e-30 to 1e30, but is {}", what, in_quotes(word)));
  return *value;
}

Vec3d read_vector(const LineReader& reader, const std::string_view* words, std::string_view what) {
  Vec3d vector;
  for (int axis = 0; axis < 3; ++axis) {
    vector[axis] = reader.real(words[axis], what);
    if (math::abs(vector[axis]) > 1e30)
      reader.refuse(fmt::format("{} is too large: {}", what, in_quotes(words[axis])));
  }
  return vector;
}

Vec3 read_velocity(const LineReader& reader, const std::string_view* words) {
  return read_vector(reader, words, "a velocity").as<Real>();
}

Vector3<std::int32_t> read_image(const LineReader& reader, const std::string_view* words) {
  Vector3<std::int32_t> image;
  for (int axis = 0; axis < 3; ++axis) {
    image[axis] =
        static_cast<std::int32_t>(reader.integer(words[axis], "an image flag", -INT32_MAX, INT32_MAX));
  }
  return image;
}

void check_row_count(const LineReader& reader, std::int64_t rows, std::size_t words_each,
                     std::string_view what) {
  if (static_cast<std::uint64_t>(rows) > reader.bytes_max() / (2 * words_each)) {
    reader.refuse(fmt::format("the file is too small to hold {} {}", rows, what));
  }
}

void sort_by_id(FileContents& contents, const LineReader& reader, const std::vector<std::int64_t>& lines) {
  Configuration& system = contents.system;
  const std::vector<std::int64_t>& ids = system.ids;
  if (std::ranges::adjacent_find(ids, std::greater_equal<>()) == ids.end()) return;
  std::vector<std::uint32_t> order(ids.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::uint32_t i) { return ids[i]; });
  const auto duplicate = std::ranges::adjacent_find(order, {}, [&](std::uint32_t i) { return ids[i]; });
  if (duplicate != order.end()) {
    reader.refuse_at(lines[duplicate[1]],
                     fmt::format("the id {} is used on line {} too", ids[duplicate[0]], lines[duplicate[0]]));
  }
  const auto reorder_all = [&](auto&... arrays) { (reorder(arrays, order), ...); };
  reorder_all(system.ids, system.types, system.masses, system.positions, system.images, system.velocities,
              system.charges, system.diameters, system.orientations, system.molecules,
              contents.ase_velocities);
}

bool Cell::has_volume() const { return math::abs(dot(cross(a, b), c)) > 1e-9 * norm(a) * norm(b) * norm(c); }

void set_cell(FileContents& contents, Cell cell, const std::string& file) {
  Configuration& system = contents.system;
  if (!cell.has_volume()) fail(Exit::bad_input, "{}: the cell's three edges enclose no volume", file);
  if (dot(cross(cell.a, cell.b), cell.c) < 0) {  // the same cell, from its opposite face
    cell.origin += cell.c;
    cell.c = -cell.c;
    for (auto& image : system.images) image.z = -image.z;
  }
  if (cell.a.y != 0 || cell.a.z != 0 || cell.b.z != 0 || cell.a.x < 0 || cell.b.y < 0) {
    if (!system.orientations.empty()) {
      contents.flaws.emplace(
          OptionalField::orientations,
          file +
              ": with orientations, the cell's first edge must lie along x and its second in the xy plane");
    }
    rotate(contents, cell);
  }
  system.box.origin = cell.origin;
  system.box.lengths = {cell.a.x, cell.b.y, cell.c.z};
  system.box.xy = cell.b.x;
  system.box.xz = cell.c.x;
  system.box.yz = cell.c.y;
}

std::pair<double, double> fractional_extent(const Configuration& system, int axis) {
  const auto fraction = [&](Vec3d position) {
    return system.box.to_fractions(position - system.box.origin)[axis];
  };
  const auto [low, high] = std::ranges::minmax(system.positions, {}, fraction);
  return {fraction(low), fraction(high)};
}

void centre_box(Configuration& system, int axis) {
  const auto [low, high] = fractional_extent(system, axis);
  Vec3d shift;
  shift[axis] = (low + high - 1) / 2;
  system.box.origin += system.box.to_cartesian(shift);
}

void name_terms(const Configuration& system, std::initializer_list<std::size_t> kinds,
                std::vector<std::string>& names) {
  for (const std::size_t kind : kinds) {
    if (!system.topology[kind].types.empty()) names.emplace_back(term_names[kind]);
  }
}

std::int64_t frame_index(std::int64_t frame, std::int64_t count, const std::string& file) {
  if (count == 0) fail(Exit::bad_input, "{}: holds no frame", file);
  if (frame >= count || frame < -count) {
    fail(Exit::bad_input, "{}: there is no frame {}: the file has {}, counted from 0", file, frame, count);
  }
  return frame < 0 ? frame + count : frame;
}

}  // namespace perdure::engine
