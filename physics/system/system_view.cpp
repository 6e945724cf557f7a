#include "physics/system/system_view.hpp"

#include <algorithm>
#include <cstring>

#include "physics/system/array_names.hpp"
#include "physics/system/fixed_point.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine {
namespace {

namespace names = array_names;

// Rows of type Row, each a few numbers of type Number.
template <class Number, class Row>
std::span<Row> add_rows(Snapshot& snapshot, const std::string& name, std::size_t rows) {
  constexpr std::size_t width = sizeof(Number);
  const Array& array = snapshot.add(name, scalar_of<Number>(), rows, sizeof(Row) / width);
  return {reinterpret_cast<Row*>(array.data), rows};
}

template <class Number, class Row>
void add_if_any(Snapshot& snapshot, const std::string& name, const std::vector<Row>& rows) {
  if (!rows.empty())
    std::copy(rows.begin(), rows.end(), add_rows<Number, Row>(snapshot, name, rows.size()).begin());
}

template <class Number, class Row = Number>
std::span<const Row> rows_of(const Array& array, std::size_t rows) {
  const std::span<const Number> numbers = array.as<const Number>();
  if (numbers.size_bytes() != rows * sizeof(Row)) {
    refuse_saved_state("the saved array {} has the wrong size", array.name);
  }
  return {reinterpret_cast<const Row*>(numbers.data()), rows};
}

template <class Number, class Row = Number>
std::span<const Row> rows_if_any(const Snapshot& snapshot, const char* name, std::size_t rows) {
  const Array* array = snapshot.find(name);
  return array == nullptr ? std::span<const Row>() : rows_of<Number, Row>(*array, rows);
}

template <class T>
std::vector<T> copy_of(std::span<const T> values) {
  return {values.begin(), values.end()};
}

// Each name ends in a zero byte.
void add_names(Snapshot& snapshot, const std::string& name, const std::vector<std::string>& list) {
  std::vector<char> text;
  for (const std::string& entry : list)
    text.insert(text.end(), entry.c_str(), entry.c_str() + entry.size() + 1);
  add_if_any<char>(snapshot, name, text);
}

std::vector<std::string> names_of(const Array& array) {
  std::vector<std::string> list(1);
  for (const char letter : array.as<const char>()) {
    if (letter == 0) {
      list.emplace_back();
    } else {
      list.back() += letter;
    }
  }
  list.pop_back();
  return list;
}

struct Wrapped {
  std::uint64_t fraction;
  double periods;
};

Wrapped wrap(double share) {
  const double whole = math::floor(share);
  const double units = math::rint((share - whole) * 0x1p53);
  return {static_cast<std::uint64_t>(units) << FixedPoint::unused_bits, units == 0x1p53 ? whole + 1 : whole};
}

void add_positions(Snapshot& snapshot, const Configuration& from) {
  const auto fractions =
      add_rows<std::uint64_t, FixedPoint::Fractions>(snapshot, names::position, from.size());
  const auto images = add_rows<std::int32_t, Vector3<std::int32_t>>(snapshot, names::image, from.size());
  for (std::size_t i = 0; i < from.size(); ++i) {
    const Vec3d shares = from.box.to_fractions(from.positions[i] - from.box.origin);
    for (int axis = 0; axis < from.box.dimensions; ++axis) {
      const char letter = "xyz"[axis];
      if (from.box.periodic[axis] == 0) {
        if (!(math::abs(shares[axis] - 0.5) <= 0.5 + 1e-12)) {
          refuse_input("particle {} lies outside the box on the {} axis, which is not periodic", from.ids[i],
                       letter);
        }
        fractions[i][axis] = wrap(std::clamp(shares[axis] / 2, 0., 0.5 - 0x1p-53)).fraction;
        continue;
      }
      const double given_image = from.images.empty() ? 0 : from.images[i][axis];
      if (!(math::abs(shares[axis] + given_image) < 2e9)) {
        refuse_input("particle {} lies over 2e9 boxes away along {}", from.ids[i], letter);
      }
      const Wrapped wrapped = wrap(shares[axis]);
      fractions[i][axis] = wrapped.fraction;
      images[i][axis] = static_cast<std::int32_t>(wrapped.periods + given_image);
    }
  }
}

void add_box(Snapshot& snapshot, const Box& box) {
  add_if_any<double, Vec3d>(snapshot, names::box, {box.origin, box.lengths, {box.xy, box.xz, box.yz}});
  add_if_any<std::int32_t, std::int32_t>(snapshot, names::boundary,
                                         {box.periodic.x, box.periodic.y, box.periodic.z, box.dimensions});
}

Box box_of(const Snapshot& snapshot) {
  const auto cell = rows_of<double, Vec3d>(snapshot.at(names::box), 3);
  const auto boundary = rows_of<std::int32_t>(snapshot.at(names::boundary), 4);
  return {cell[0],    cell[1], cell[2].x, cell[2].y, cell[2].z, {boundary[0], boundary[1], boundary[2]},
          boundary[3]};
}

std::uint64_t salt_of(const Snapshot& snapshot) {
  const auto salt = rows_if_any<std::uint64_t>(snapshot, names::noise_salt, 1);
  return salt.empty() ? 0 : salt[0];
}

std::string term_array(std::size_t family, const char* part) {
  return std::string(term_names[family]) + "/" + part;
}

}  // namespace

Snapshot snapshot_of(const Configuration& from) {
  if (from.size() == 0) refuse_input("the system has no particles");
  Snapshot snapshot;
  add_box(snapshot, from.box);
  add_names(snapshot, names::type_names, from.type_names);
  add_if_any<std::int64_t>(snapshot, names::id, from.ids);
  add_if_any<std::uint32_t>(snapshot, names::type, from.types);
  add_if_any<Real>(snapshot, names::mass, from.masses);
  add_if_any<Real>(snapshot, names::charge, from.charges);
  add_if_any<Real>(snapshot, names::diameter, from.diameters);
  add_if_any<Real>(snapshot, names::orientation, from.orientations);
  add_if_any<std::int64_t>(snapshot, names::molecule, from.molecules);
  add_if_any<std::uint32_t>(snapshot, names::label, from.labels);
  add_if_any<char, char>(snapshot, names::force_field, {from.force_field.begin(), from.force_field.end()});
  add_positions(snapshot, from);

  const auto velocities = add_rows<Real, Vec3>(snapshot, names::velocity, from.size());
  std::copy(from.velocities.begin(), from.velocities.end(), velocities.begin());
  if (from.box.dimensions == 2) {
    for (Vec3& velocity : velocities) velocity.z = 0;
  }

  for (std::size_t family = 0; family < from.topology.size(); ++family) {
    const Terms& terms = from.topology[family];
    if (terms.types.empty()) continue;
    add_names(snapshot, term_array(family, "type_names"), terms.type_names);
    add_if_any<std::uint32_t>(snapshot, term_array(family, "type"), terms.types);
    add_if_any<double>(snapshot, term_array(family, "values"), terms.values);
    const Array& members =
        snapshot.add(term_array(family, "members"), Scalar::u32, terms.types.size(), term_sizes[family]);
    PERDURE_CHECK(terms.members.size() == members.rows * members.columns);
    std::memcpy(members.data, terms.members.data(), members.bytes().size());
  }

  if (from.noise_salt != 0)
    add_if_any<std::uint64_t, std::uint64_t>(snapshot, names::noise_salt, {from.noise_salt});
  for (const Array& array : from.particle_state.arrays)
    std::ranges::copy(array.bytes(), snapshot.add(array.name, array.scalar, array.rows, array.columns).data);
  return snapshot;
}

Configuration configuration_of(const Snapshot& snapshot) {
  const SystemView view(snapshot);
  std::vector<Vec3d> positions(view.size());
  for (std::size_t i = 0; i < view.size(); ++i) positions[i] = view.position(i);
  return {.box = view.box,
          .type_names = view.type_names(),
          .ids = copy_of(view.ids),
          .types = copy_of(view.types),
          .masses = copy_of(view.masses),
          .positions = std::move(positions),
          .images = copy_of(view.images),
          .velocities = copy_of(view.velocities),
          .charges = copy_of(view.charges),
          .diameters = copy_of(view.diameters),
          .orientations = copy_of(view.orientations),
          .molecules = copy_of(view.molecules),
          .labels = copy_of(view.labels),
          .topology = view.topology(),
          .force_field = std::string(view.force_field()),
          .noise_salt = salt_of(snapshot)};
}

std::uint64_t noise_seed(std::uint64_t seed, const Snapshot& snapshot) { return seed ^ salt_of(snapshot); }

SystemView::SystemView(const Snapshot& snapshot)
    : snapshot(snapshot),
      box(box_of(snapshot)),
      ids(snapshot.at(names::id).as<const std::int64_t>()),
      types(rows_of<std::uint32_t>(snapshot.at(names::type), size())),
      masses(rows_of<Real>(snapshot.at(names::mass), size())),
      fractions(rows_of<std::uint64_t, FixedPoint::Fractions>(snapshot.at(names::position), size())),
      images(rows_of<std::int32_t, Vector3<std::int32_t>>(snapshot.at(names::image), size())),
      velocities(rows_of<Real, Vec3>(snapshot.at(names::velocity), size())),
      charges(rows_if_any<Real>(snapshot, names::charge, size())),
      diameters(rows_if_any<Real>(snapshot, names::diameter, size())),
      orientations(rows_if_any<Real, Quaternion>(snapshot, names::orientation, size())),
      molecules(rows_if_any<std::int64_t>(snapshot, names::molecule, size())),
      labels(rows_if_any<std::uint32_t, AtomLabel>(snapshot, names::label, size())) {}

Vec3d SystemView::position(std::size_t i) const { return FixedPoint::position(box, fractions[i]); }

std::vector<std::string> SystemView::type_names() const { return names_of(snapshot.at(names::type_names)); }

std::string_view SystemView::force_field() const {
  const Array* text = snapshot.find(names::force_field);
  return text == nullptr ? std::string_view() : std::string_view(text->as<const char>().data(), text->rows);
}

bool SystemView::has_terms(std::size_t kind) const {
  return snapshot.find(term_array(kind, "type")) != nullptr;
}

Topology SystemView::topology() const {
  Topology topology;
  for (std::size_t family = 0; family < topology.size(); ++family) {
    const Array* term_types = snapshot.find(term_array(family, "type"));
    if (term_types == nullptr) continue;
    const Array& members = snapshot.at(term_array(family, "members"));
    topology[family] = {names_of(snapshot.at(term_array(family, "type_names"))),
                        copy_of(term_types->as<const std::uint32_t>()),
                        copy_of(rows_of<std::uint32_t>(members, term_types->rows * term_sizes[family]))};
    if (term_value_counts[family] == 0) continue;
    topology[family].values =
        copy_of(rows_of<double>(snapshot.at(term_array(family, "values")),
                                topology[family].type_names.size() * term_value_counts[family]));
  }
  return topology;
}

}  // namespace perdure::engine
