#include "io/formats/pdb_reader.hpp"

#include <algorithm>
#include <numbers>
#include <set>

#include "io/config/limits.hpp"
#include "io/formats/atom_labels.hpp"
#include "io/text/line_reader.hpp"
#include "physics/system/units.hpp"
#include "runtime/exact/math.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine {
namespace {

constexpr std::int32_t four_digits_max = 9999;

// A right angle gives an exact zero, so that the box does not count as tilted.
double cosine_of(double degrees) { return math::sin((90 - degrees) * (std::numbers::pi / 180)); }

class PdbReader {
 public:
  explicit PdbReader(const std::string& path) : reader_(path) {}

  PdbAtoms read(std::size_t particles) {
    while (reader_.next()) {
      const std::string record = lowered(trimmed(columns(1, 6)));
      if (record.starts_with("end") || (record == "model" && !atoms_.labels.empty())) break;
      if (record == "loop_") reader_.refuse("this is an mmCIF file; save it in the PDB format");
      if (record == "cryst1") read_box();
      if (record.starts_with("atom") || record == "hetatm") read_atom(record == "hetatm");
    }
    if (atoms_.labels.empty()) reader_.refuse_at(0, "has no ATOM or HETATM line");
    if (atoms_.labels.size() != particles) {
      reader_.refuse_at(
          0, fmt::format("has {} atoms, but the system has {} particles; it must list them all, with "
                         "hydrogens, water and virtual sites, in the system's order",
                         atoms_.labels.size(), particles));
    }
    return std::move(atoms_);
  }

 private:
  // As the format's manual counts them: from 1, and with the last.
  std::string_view columns(std::size_t first, std::size_t last) const {
    return reader_.line().substr(std::min(first - 1, reader_.line().size()), last + 1 - first);
  }

  double number_in(std::size_t first, std::size_t last, std::string_view what) const {
    const std::string_view word = trimmed(columns(first, last));
    if (const auto value = parse_real(word)) return *value;
    reader_.refuse(
        fmt::format("columns {} to {} must hold {}, but hold {}", first, last, what, in_quotes(word)));
  }

  void read_box() {
    const Vec3d edges{number_in(7, 15, "the length a"), number_in(16, 24, "the length b"),
                      number_in(25, 33, "the length c")};
    if (edges == Vec3d{1, 1, 1} || edges == Vec3d{}) return;  // what programs write for no cell
    const double alpha = cosine_of(number_in(34, 40, "the angle alpha"));
    const double beta = cosine_of(number_in(41, 47, "the angle beta"));
    const double gamma = cosine_of(number_in(48, 54, "the angle gamma"));
    const double b_y = math::sqrt(1 - gamma * gamma);
    const double c_y = (alpha - beta * gamma) / b_y;
    const double c_z_squared = 1 - beta * beta - c_y * c_y;
    if (!(c_z_squared > 1e-12)) reader_.refuse("the angles of CRYST1 enclose no volume");
    const Vec3d nm = md_units.angstrom() * edges;
    const Box box{.lengths = {nm.x, nm.y * b_y, nm.z * math::sqrt(c_z_squared)},
                  .xy = nm.y * gamma,
                  .xz = nm.z * beta,
                  .yz = nm.z * c_y};
    if (const auto problem = box_problem(box); !problem.empty()) reader_.refuse(problem);
    atoms_.box = box;
  }

  void read_atom(bool is_hetero) {
    const std::string_view line = trimmed(reader_.line());
    if (!std::ranges::all_of(columns(1, std::min<std::size_t>(line.size(), 78)),
                             [](char c) { return c >= ' ' && c <= '~'; }))
      reader_.refuse("an atom's line has fixed columns, so it can hold no tab and only ASCII characters");
    if (line.size() < 54) reader_.refuse("the line ends before column 54, where the z coordinate ends");
    const Vec3d position{number_in(31, 38, "the x coordinate"), number_in(39, 46, "the y coordinate"),
                         number_in(47, 54, "the z coordinate")};
    AtomLabel label = named_label();
    label.is_hetero = is_hetero ? 1 : 0;
    if (starts_residue(label)) start_residue(label);
    if (is_later_location()) return;
    label.residue_number = residue_.number;
    atoms_.labels.push_back(label);
    atoms_.positions.push_back(md_units.angstrom() * position);
  }

  AtomLabel named_label() const {
    AtomLabel label{};
    pad_into(label.name, columns(13, 16));
    pad_into(label.residue_name, trimmed(columns(18, 21)));
    // Old files have their code and a line number where the segment and the element are now.
    const std::string_view element = trimmed(columns(77, 78));
    const bool is_old = !columns(77, 80).empty() && parse_integer(trimmed(columns(77, 80)));
    const std::string_view segment = is_old ? "" : trimmed(columns(73, 76));
    pad_into(label.chain, segment.empty() ? columns(22, 22) : segment);
    pad_into(label.element, is_old ? "" : element);
    label.insertion_code = has_fifth_digit() ? ' ' : columns(27, 27)[0];
    return label;
  }

  bool has_fifth_digit() const { return parse_integer(columns(27, 27)).has_value(); }

  // The chain, the number and the insertion code, as they are written.
  std::string place_of(const AtomLabel& label) const {
    return std::string(label.chain, sizeof label.chain).append(columns(22, 27));
  }

  // VMD writes stars once it runs out of digits. A name that comes again then begins the next residue.
  bool starts_residue(const AtomLabel& label) const {
    return place_of(label) != residue_.place ||
           (columns(23, 26) == "****" && residue_.names.contains(std::string(columns(13, 16))));
  }

  // After 9999, GROMACS starts again at 0, and OpenMM and VMD each have their own hexadecimal numbers, of
  // which many look decimal. Counting on reads all of these.
  void start_residue(const AtomLabel& label) {
    const std::string_view word = trimmed(columns(23, has_fifth_digit() ? 27 : 26));
    const bool is_decimal = word.find_first_not_of("-0123456789") == std::string_view::npos;
    const bool has_run_out = residue_.number >= four_digits_max && !residue_.has_five_digits;
    const bool is_same_chain = residue_.place.starts_with(place_of(label).substr(0, sizeof label.chain + 1));
    std::int32_t number = std::max(residue_.number, four_digits_max) + 1;
    if (word.size() == 5 || (is_decimal ? !(has_run_out && is_same_chain) : word.size() < 4))
      number = word.empty()
                   ? 0
                   : static_cast<std::int32_t>(reader_.integer(word, "the residue number", -9999, 99999));
    residue_ = {.place = place_of(label),
                .name = std::string(columns(18, 21)),
                .number = number,
                .has_five_digits = word.size() == 5};
  }

  // A later location may also be of another kind of residue, with other atoms.
  bool is_later_location() {
    const char location = columns(17, 17)[0];
    if (residue_.first_location == ' ') residue_.first_location = location;
    const bool is_new = residue_.names.emplace(columns(13, 16)).second;
    return location != ' ' && location != residue_.first_location &&
           (!is_new || columns(18, 21) != residue_.name);
  }

  struct Residue {
    std::string place, name;
    std::int32_t number = 0;
    bool has_five_digits = false;
    char first_location = ' ';
    std::set<std::string> names;
  };

  LineReader reader_;
  PdbAtoms atoms_;
  Residue residue_;
};

}  // namespace

PdbAtoms read_pdb(const std::string& path, std::size_t particles) { return PdbReader(path).read(particles); }

}  // namespace perdure::engine
