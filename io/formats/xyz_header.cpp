#include "io/formats/xyz_header.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "io/formats/file_title.hpp"

namespace perdure::engine {
namespace {

// Removes a key or a value from the front: a bare word, or a text in quotes or brackets.
std::string_view take_token(std::string_view& rest, std::string_view stops) {
  if (rest.empty()) return rest;
  const char open = rest[0];
  const char close = open == '[' ? ']' : open == '{' ? '}' : open;
  if (std::string_view("\"'[{").find(open) != std::string_view::npos) {
    int depth = 1;
    for (std::size_t at = 1; at < rest.size(); at += rest[at] == '\\' ? 2 : 1) {
      depth += rest[at] == close ? -1 : rest[at] == open ? 1 : 0;
      if (depth > 0) continue;
      const std::string_view token = rest.substr(1, at - 1);
      rest = trimmed(rest.substr(at + 1));
      return token;
    }
    return std::exchange(rest, {});
  }
  const std::string_view token = rest.substr(0, rest.find_first_of(stops));
  rest = trimmed(rest.substr(token.size()));
  return token;
}

// The values of a comment line, by lower-case key. Words without a value are skipped.
std::map<std::string, std::string> key_values(std::string_view rest) {
  std::map<std::string, std::string> values;
  for (rest = trimmed(rest); !rest.empty();) {
    const std::string_view key = take_token(rest, " \t=");
    if (!rest.starts_with('=')) continue;
    rest = trimmed(rest.substr(1));
    values[lowered(key)] = take_token(rest, " \t");
  }
  return values;
}

// The `count` items of an array, in any of its spellings. They lie in `value`, whose separators become
// spaces.
std::vector<std::string_view> items_of(const LineReader& reader, const char* key, std::string& value,
                                       std::size_t count) {
  std::ranges::replace_if(
      value, [](char c) { return c == ',' || c == '[' || c == ']'; }, ' ');
  std::vector<std::string_view> items;
  split_words(value, items);
  if (items.size() != count)
    reader.refuse(fmt::format("{} must have {} values, but has {}", key, count, items.size()));
  return items;
}

Vector3<std::int32_t> read_periodic(const LineReader& reader, std::string value) {
  const auto items = items_of(reader, "pbc", value, 3);
  Vector3<std::int32_t> periodic;
  for (int axis = 0; axis < 3; ++axis) {
    const std::string word = lowered(items[axis]);
    periodic[axis] = word == "t" || word == "true" || word == "1" ? 1 : 0;
    if (periodic[axis] == 0 && word != "f" && word != "false" && word != "0") {
      reader.refuse("pbc must hold T or F, but has " + in_quotes(items[axis]));
    }
  }
  return periodic;
}

std::string units_in(const std::string& value) {
  if (std::string name = units_named(value); !name.empty()) return name;
  const std::string text = lowered(value);
  const auto has = [&](const char* part) { return text.find(part) != std::string::npos; };
  return has("ang") || has("Å") || has("å") || text == "a" || text == "ev" || text == "ase"
             ? angstrom_units
             : printable(value);
}

struct Property {
  XyzHeader::Column XyzHeader::*column;
  std::int64_t width;
  std::vector<std::string> names;  // the first that a file has is used
};

const std::vector<Property> properties{
    {&XyzHeader::type, 1, {"type_name", "species", "element", "type"}},
    {&XyzHeader::species, 1, {"species"}},
    {&XyzHeader::atomic_number, 1, {"z", "numbers"}},
    {&XyzHeader::position, 3, {"pos", "positions", "position"}},
    {&XyzHeader::id, 1, {"id"}},
    {&XyzHeader::mass, 1, {"masses", "mass"}},
    {&XyzHeader::velocity, 3, {"velo", "vel", "velocities", "velocity"}},
    {&XyzHeader::momentum, 3, {"momenta"}},
    {&XyzHeader::charge, 1, {"initial_charges", "charges", "charge"}},
    {&XyzHeader::diameter, 1, {"diameter"}},
    {&XyzHeader::radius, 1, {"radius"}},
    {&XyzHeader::molecule, 1, {"molecule", "mol-id", "mol"}},
    {&XyzHeader::image, 3, {"image", "map_shift"}},
    {&XyzHeader::quaternion, 4, {"quaternion"}},
    {&XyzHeader::orientation, 4, {"orientation"}},
};

// Properties is a series of name:type:width.
void read_columns(const LineReader& reader, std::string text, XyzHeader& header) {
  std::ranges::replace(text, ':', ' ');
  std::vector<std::string_view> fields;
  split_words(text, fields);
  if (fields.size() % 3 != 0)
    reader.refuse("Properties must be name:type:count for each, as in species:S:1:pos:R:3");
  std::map<std::string, std::pair<std::size_t, std::int64_t>> columns;  // start and width
  for (std::size_t i = 0; i < fields.size(); i += 3) {
    const std::int64_t width = reader.integer(fields[i + 2], "a count in Properties", 1, 1'000'000);
    if (!columns.emplace(lowered(fields[i]), std::pair{header.width, width}).second) {
      reader.refuse("Properties has " + in_quotes(fields[i]) + " twice");
    }
    header.width += static_cast<std::size_t>(width);
  }
  auto unused = columns;
  for (const Property& property : properties) {
    const auto name =
        std::ranges::find_if(property.names, [&](const auto& known) { return columns.contains(known); });
    if (name == property.names.end()) continue;
    const auto [start, width] = columns.at(*name);
    if (*name == "map_shift" && header.is_from_quip) continue;        // there it leads into the cell, not out
    if (width != property.width && *name == "orientation") continue;  // a direction, or an angle
    if (width != property.width)
      reader.refuse(
          fmt::format("the property {} must have {} columns, but has {}", *name, property.width, width));
    header.*property.column = start;
    if (property.column == &XyzHeader::velocity) header.velocity_name = *name;
    for (const std::string& synonym : property.names) unused.erase(synonym);
  }
  if (!header.position) reader.refuse("Properties has no pos:R:3");
  if (auto mask = unused.extract("move_mask"))
    std::tie(header.move_mask, header.move_mask_width) = mask.mapped();
  for (const auto& entry : unused) header.ignored.push_back("the property " + entry.first);
}

}  // namespace

XyzHeader parse_xyz_header(const LineReader& reader) {
  auto values = key_values(reader.line());
  XyzHeader header;
  if (auto lattice = values.extract("lattice")) {
    const auto items = items_of(reader, "Lattice", lattice.mapped(), 9);
    const auto edge = [&](std::size_t row) {
      return read_vector(reader, &items[3 * row], "a value of Lattice");
    };
    header.cell = Cell{edge(0), edge(1), edge(2), {}};
    if (auto origin = values.extract("origin")) {
      header.has_origin = true;
      header.cell->origin =
          read_vector(reader, items_of(reader, "Origin", origin.mapped(), 3).data(), "a value of Origin");
    }
  }
  if (auto pbc = values.extract("pbc")) header.periodic = read_periodic(reader, pbc.mapped());
  if (auto dimensions = values.extract("dimensions"))
    header.dimensions = static_cast<int>(reader.integer(dimensions.mapped(), "dimensions", 2, 3));
  header.is_from_lammps = values.contains("timestep");
  header.is_from_quip = values.contains("nneightol");
  auto columns = values.extract("properties");
  header.is_plain = !columns;
  read_columns(reader, columns ? columns.mapped() : "species:S:1:pos:R:3", header);
  for (const char* key : {"units", "unit", "length_units", "length_unit"}) {
    if (auto stated = values.extract(key); stated && header.units.empty())
      header.units = units_in(stated.mapped());
  }
  if (auto step = values.extract("step")) header.step = parse_integer(step.mapped()).value_or(0);
  values.erase("time");
  for (const auto& entry : values) header.ignored.push_back("the key " + entry.first);
  return header;
}

}  // namespace perdure::engine
