#include <algorithm>
#include <map>

#include "io/config/time_units.hpp"
#include "io/formats/elements.hpp"
#include "io/formats/readers.hpp"
#include "io/formats/xyz_cell.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine {
namespace {

using Words = std::vector<std::string_view>;

// The reader must be at a frame's first line, and is left at the second.
std::int64_t read_count(LineReader& reader) {
  if (reader.words().size() != 1) {
    reader.refuse("expected the number of atoms that starts a frame, found " + in_quotes(reader.line()));
  }
  check_row_count(reader, reader.integer(reader.words()[0], "the number of atoms", 0), 3, "atoms");
  const std::int64_t count = reader.integer(reader.words()[0], "the number of atoms", 0, particles_max);
  if (!reader.next()) reader.refuse("the file ends before the frame's comment line");
  return count;
}

void next_row(LineReader& reader, std::int64_t row, std::int64_t count) {
  if (!reader.next_with_words())
    reader.refuse(fmt::format("the file ends after {} of the frame's {} atoms", row, count));
}

// Skips up to `most` frames, and returns how many there were.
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

class XyzFrame {
 public:
  XyzFrame(LineReader& reader, const XyzOptions& options)
      : reader_(reader),
        options_(options),
        count_(read_count(reader)),
        header_line_(reader.number()),
        header_(parse_xyz_header(reader)) {
    if (count_ == 0) reader.refuse("the frame has no atoms");
  }

  FileContents read() {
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
      read_motion(words);
      read_extras(words);
      lines.push_back(reader_.number());
    }
    sort_by_id(contents_, reader_, lines);
    sort_types();
    set_xyz_box(contents_, header_, options_, fmt::format("{}:{}", reader_.name(), header_line_));
    take_header();
    return std::move(contents_);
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
    return types_.emplace(name, static_cast<std::uint32_t>(types_.size())).first->second;
  }

  // Appends what `read` gives, or a default if it refuses.
  template <class T, class Read>
  void append(OptionalField field, std::vector<T>& values, Read read) {
    T& value = values.emplace_back();
    contents_.try_reading(field, [&] { value = read(); });
  }

  void read_particle(const Words& words) {
    const XyzHeader& at = header_;
    system_.ids.push_back(at.id ? reader_.integer(words[*at.id], "an id", 0) : std::ssize(system_.ids) + 1);
    system_.types.push_back(type_of(type_name(words)));
    system_.positions.push_back(read_vector(reader_, &words[*at.position], "a coordinate"));
    append(OptionalField::masses, system_.masses,
           [&] { return at.mass ? read_size(reader_, words[*at.mass], "a mass") : 0; });
  }

  // What ASE multiplied the velocity by.
  double mass_in_ase(const Words& words) const {
    if (header_.mass) return read_size(reader_, words[*header_.mass], "a mass");
    return atomic_weight(header_.species ? words[*header_.species] : type_name(words)).value_or(1);
  }

  void read_motion(const Words& words) {
    const XyzHeader& at = header_;
    if (at.velocity)
      append(OptionalField::velocities, system_.velocities,
             [&] { return read_velocity(reader_, &words[*at.velocity]); });
    if (at.momentum) {
      append(OptionalField::velocities, contents_.ase_velocities, [&] {
        const Vec3d velocity = read_vector(reader_, &words[*at.momentum], "a momentum") / mass_in_ase(words);
        if (!(norm(velocity) < 1e30)) reader_.refuse("the momentum is too large");
        return velocity.as<Real>();
      });
    }
    for (std::int64_t k = 0; at.move_mask && k < at.move_mask_width; ++k)
      has_fixed_atoms_ = has_fixed_atoms_ || words[*at.move_mask + k].find_first_of("Ff0") == 0;
  }

  Quaternion read_orientation(const Words& words) const {
    const XyzHeader& at = header_;
    const auto part = [&](std::size_t k) {  // OVITO's `orientation` has w last
      return read_single(reader_, words[at.quaternion ? *at.quaternion + k : *at.orientation + (k + 3) % 4],
                         "a quaternion");
    };
    const auto unit = normalised({part(0), part(1), part(2), part(3)});
    if (!unit) reader_.refuse("the quaternion is zero");
    return *unit;
  }

  void read_extras(const Words& words) {
    const XyzHeader& at = header_;
    if (at.image) system_.images.push_back(read_image(reader_, &words[*at.image]));
    if (at.charge)
      append(OptionalField::charges, system_.charges,
             [&] { return read_single(reader_, words[*at.charge], "a charge"); });
    if (at.molecule) system_.molecules.push_back(reader_.integer(words[*at.molecule], "a molecule's id", 0));
    if (at.diameter || at.radius) {
      append(OptionalField::diameters, system_.diameters, [&] {
        return at.diameter ? read_size(reader_, words[*at.diameter], "a diameter")
                           : 2 * read_size(reader_, words[*at.radius], "a radius");
      });
    }
    if (at.quaternion || at.orientation)
      append(OptionalField::orientations, system_.orientations, [&] { return read_orientation(words); });
  }

  // Types are sorted by name, so that the order of the rows does not matter.
  void sort_types() {
    std::vector<std::uint32_t> sorted_index(types_.size());
    for (const auto& [name, type] : types_) {
      sorted_index[type] = static_cast<std::uint32_t>(system_.type_names.size());
      system_.type_names.push_back(name);
    }
    for (std::uint32_t& type : system_.types) type = sorted_index[type];
  }

  // `velo` is in the system's own units, but in Angstrom/fs from QUIP, as is GPUMD's `vel`. Other names have
  // no fixed unit.
  void take_header() {
    contents_.units = header_.units;
    contents_.step = header_.step;
    contents_.names_elements = true;
    contents_.ignored = header_.ignored;
    if (has_fixed_atoms_) contents_.unsupported.emplace_back("constraints");
    const bool is_from_gpumd = header_.velocity_name == "vel" && !header_.is_from_lammps;
    if (!header_.units.empty() && header_.units != angstrom_units) return;
    if (is_from_gpumd || header_.is_from_quip) {
      contents_.time_unit = femtosecond;
    } else {
      contents_.is_time_unit_unknown = header_.velocity && header_.velocity_name != "velo";
    }
    if (header_.is_from_quip || header_.momentum) contents_.units = angstrom_units;
  }

  LineReader& reader_;
  const XyzOptions& options_;
  std::int64_t count_, header_line_;
  XyzHeader header_;
  std::map<std::string, std::uint32_t, std::less<>> types_;  // numbered as they appear
  bool has_fixed_atoms_ = false;
  FileContents contents_;
  Configuration& system_ = contents_.system;
};

}  // namespace

bool xyz_has_several_frames(const std::string& path) {
  LineReader reader(path);
  skip_frames(reader, 1);
  return reader.next_with_words();
}

FileContents read_xyz(const std::string& path, const XyzOptions& options) {
  // Counting stops at the wanted frame, so that an incomplete one after it does no harm.
  LineReader lookahead(path);
  const std::int64_t frames = skip_frames(lookahead, options.frame < 0 ? INT64_MAX : options.frame + 1);
  const std::int64_t index = frame_index(options.frame, frames, lookahead.name());
  LineReader reader(path);
  skip_frames(reader, index);
  reader.next_with_words();
  return XyzFrame(reader, options).read();
}

}  // namespace perdure::engine
