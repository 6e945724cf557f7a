#include <algorithm>
#include <map>

#include "io/formats/elements.hpp"
#include "io/formats/readers.hpp"
#include "io/formats/xyz_header.hpp"
#include "runtime/failure.hpp"

namespace perdure {
namespace {

using Words = std::vector<std::string_view>;

// The reader stands at a frame's first line; it is left at the second.
std::int64_t read_count(LineReader& reader) {
  if (reader.words().size() != 1) {
    reader.refuse("expected the number of atoms that starts a frame, found " + in_quotes(reader.line()));
  }
  check_claim(reader, reader.integer(reader.words()[0], "the number of atoms", 0), 3, "atoms");
  const std::int64_t count = reader.integer(reader.words()[0], "the number of atoms", 0, particles_max);
  if (!reader.next()) reader.refuse("the file ends before the frame's comment line");
  return count;
}

void next_row(LineReader& reader, std::int64_t row, std::int64_t count) {
  if (!reader.next_with_words())
    reader.refuse(fmt::format("the file ends after {} of the frame's {} atoms", row, count));
}

// Passes over up to `most` frames, and returns how many there were.
std::int64_t skip_frames(LineReader& reader, std::int64_t most) {
  std::int64_t frames = 0;
  for (; frames < most && reader.next_with_words(); ++frames) {
    const std::int64_t count = read_count(reader);
    for (std::int64_t row = 0; row < count; ++row) next_row(reader, row, count);
  }
  return frames;
}

// A word in double quotes may hold spaces.
const Words& row_words(LineReader& reader, Words& joined) {
  const Words& words = reader.words();
  if (reader.line().find('"') == std::string_view::npos) return words;
  joined.clear();
  for (std::size_t i = 0; i < words.size(); ++i) {
    std::string_view word = words[i];
    if (word.starts_with('"')) {
      while (word.size() < 2 || !word.ends_with('"')) {
        if (++i == words.size()) reader.refuse("a quote is not closed");
        word = {word.begin(), words[i].end()};
      }
      word = word.substr(1, word.size() - 2);
    }
    joined.push_back(word);
  }
  return joined;
}

// ASE's unit of speed is sqrt(eV / u).
double ase_speed(const Units& units) {
  const std::string_view name = units.name;
  if (name == reduced_units.name) return 1;
  return (name == real_units.name ? 1e-3 : 1) / math::sqrt(metal_units.mv2_to_energy);
}

class Frame {
 public:
  Frame(LineReader& reader, const XyzOptions& options)
      : reader_(reader),
        options_(options),
        count_(read_count(reader)),
        header_line_(reader.number()),
        header_(parse_xyz_header(reader)) {
    if (count_ == 0) reader.refuse("the frame has no atoms");
  }

  Configuration read() {
    std::vector<std::int64_t> lines;
    Words joined;
    for (std::int64_t row = 0; row < count_; ++row) {
      next_row(reader_, row, count_);
      const Words& words = row_words(reader_, joined);
      if (row == 0 && header_.is_plain && words.size() > header_.width) {
        header_.width = words.size();
        header_.ignored.emplace_back("the columns after the fourth");
      }
      if (words.size() != header_.width)
        reader_.refuse(fmt::format("expected {} columns, found {}", header_.width, words.size()));
      read_particle(words);
      read_extras(words);
      lines.push_back(reader_.number());
    }
    sort_by_id(system_, reader_, lines);
    sort_types();
    place_box();
    say_ignored(reader_.name(), header_.ignored);
    return std::move(system_);
  }

 private:
  std::string_view type_name(const Words& words) const {
    if (header_.type) return words[*header_.type];
    if (!header_.atomic_number) return "A";
    const std::string_view number = words[*header_.atomic_number];
    const std::string_view symbol = element_symbol(reader_.integer(number, "an atomic number"));
    return symbol.empty() ? number : symbol;
  }

  std::uint32_t type_of(std::string_view name) {
    if (const auto known = types_.find(name); known != types_.end()) return known->second;
    if (const auto problem = name_problem(name); !problem.empty()) reader_.refuse(problem);
    if (types_.size() == types_max) reader_.refuse(fmt::format("there are more than {} types", types_max));
    weights_.push_back(static_cast<Real>(atomic_weight(name).value_or(0)));
    return types_.emplace(name, static_cast<std::uint32_t>(types_.size())).first->second;
  }

  void read_particle(const Words& words) {
    const XyzHeader& at = header_;
    system_.ids.push_back(at.id ? reader_.integer(words[*at.id], "an id", 0) : std::ssize(system_.ids) + 1);
    const std::uint32_t type = system_.types.emplace_back(type_of(type_name(words)));
    system_.positions.push_back(read_vector(reader_, &words[*at.position], "a coordinate"));
    const Real mass = at.mass ? read_size(reader_, words[*at.mass], "a mass") : weights_[type];
    system_.masses.push_back(at.mass || std::string_view(options_.units.name) != reduced_units.name ? mass
                                                                                                    : 0);
    if (at.velocity) {
      system_.velocities.push_back(read_velocity(reader_, &words[*at.velocity]));
    } else if (at.momentum) {
      const Vec3d velocity = ase_speed(options_.units) / (mass > 0 ? mass : 1) *
                             read_vector(reader_, &words[*at.momentum], "a momentum");
      if (!narrowed(2 * norm(velocity))) reader_.refuse("the momentum is too large");
      system_.velocities.push_back(velocity.as<Real>());
    }
  }

  void read_extras(const Words& words) {
    const XyzHeader& at = header_;
    if (at.image) system_.images.push_back(read_image(reader_, &words[*at.image]));
    if (at.charge) system_.charges.push_back(read_single(reader_, words[*at.charge], "a charge"));
    if (at.molecule) system_.molecules.push_back(reader_.integer(words[*at.molecule], "a molecule's id", 0));
    if (at.diameter) {
      system_.diameters.push_back(read_size(reader_, words[*at.diameter], "a diameter"));
    } else if (at.radius) {
      system_.diameters.push_back(2 * read_size(reader_, words[*at.radius], "a radius"));
    }
    if (at.orientation) {
      const auto part = [&](std::size_t k) {
        return read_single(reader_, words[*at.orientation + k], "a quaternion");
      };
      const auto unit = normalised({part(0), part(1), part(2), part(3)});
      if (!unit) reader_.refuse("the quaternion is zero");
      system_.orientations.push_back(*unit);
    }
  }

  // By name, so that the order of the rows does not matter.
  void sort_types() {
    std::vector<std::uint32_t> rank(types_.size());
    for (const auto& [name, type] : types_) {
      rank[type] = static_cast<std::uint32_t>(system_.type_names.size());
      system_.type_names.push_back(name);
    }
    for (std::uint32_t& type : system_.types) type = rank[type];
  }

  void place_box() {
    if (header_.cell && header_.dimensions == 2 && header_.cell->c == Vec3d{}) header_.cell->c.z = 1;
    const bool has_cell = header_.cell && header_.cell->has_volume();
    if (has_cell == options_.box.has_value()) {
      reader_.refuse_at(
          header_line_,
          has_cell ? "the frame has a Lattice, so [system] must not give a box"
                   : "the frame has no Lattice that encloses a volume; give box = [lx, ly, lz] in [system]");
    }
    if (has_cell) {
      set_cell(system_, *header_.cell, reader_.name());
    } else if (options_.box) {
      system_.box = *options_.box;
      for (int axis = 0; axis < 3; ++axis) {
        const auto [low, high] =
            std::ranges::minmax(system_.positions, {}, [&](const Vec3d& p) { return p[axis]; });
        system_.box.origin[axis] =
            (low[axis] + high[axis]) / 2 - system_.box.to_cartesian({0.5, 0.5, 0.5})[axis];
      }
    }
    system_.box.periodic = header_.periodic;
    system_.box.dimensions = header_.dimensions;
  }

  LineReader& reader_;
  const XyzOptions& options_;
  std::int64_t count_, header_line_;
  XyzHeader header_;
  std::map<std::string, std::uint32_t, std::less<>> types_;  // numbered as they appear
  std::vector<Real> weights_;                                // by type; 0 for one that is no element
  Configuration system_;
};

}  // namespace

Configuration read_xyz(const std::string& path, const XyzOptions& options) {
  // Counting stops at the wanted frame, so that a torn one after it does no harm.
  LineReader scout(path);
  const std::int64_t frames = skip_frames(scout, options.frame < 0 ? INT64_MAX : options.frame + 1);
  const std::int64_t index = frame_index(options.frame, frames, scout.name());
  LineReader reader(path);
  skip_frames(reader, index);
  reader.next_with_words();
  return Frame(reader, options).read();
}

}  // namespace perdure
