#include <algorithm>

#include "io/formats/file_title.hpp"
#include "io/formats/lammps_layout.hpp"
#include "io/formats/writers.hpp"

namespace perdure::engine {
namespace {

using lammps::families;

class DataWriter {
 public:
  DataWriter(const files::Path& path, const Configuration& system)
      : out_(path),
        system_(system),
        coeffs_(lammps::coeffs_in(system.force_field)),
        id_shift_(system.ids.front() == 0 ? 1 : 0) {}

  // Returns what was left out.
  std::vector<std::string> write(const std::string& title, const DraftCheck& check) {
    out_.print("{}\n\n", title);
    write_header();
    for (std::size_t f = 0; f < families.size(); ++f) write_labels(f);
    write_masses();
    for (std::size_t f = 0; f < families.size(); ++f) write_coeffs(families[f].coeffs, f);
    write_coeffs(lammps::pair_ij_coeffs, 0);
    write_atoms();
    for (std::size_t f = 1; f < families.size(); ++f) write_terms(families[f].section, f - 1);
    write_terms("CMAP", term_kind::crossterms);
    out_.publish(check);
    // With Coeffs, the special pairs are those that the dihedrals bring.
    if (coeffs_.empty()) name_terms(system_, {term_kind::special_pairs}, left_out_);
    name_terms(system_, {term_kind::constraints, term_kind::exclusions, term_kind::virtual_sites}, left_out_);
    if (!system_.diameters.empty()) left_out_.emplace_back("diameters");
    if (!system_.orientations.empty()) left_out_.emplace_back("orientations");
    return left_out_;
  }

 private:
  std::size_t count(std::size_t f) const {
    return f == 0 ? system_.size() : system_.topology[f - 1].types.size();
  }
  const std::vector<std::string>& names(std::size_t f) const {
    return f == 0 ? system_.type_names : system_.topology[f - 1].type_names;
  }

  // LAMMPS's ids start at 1.
  std::uint64_t id(std::size_t index) const {
    return static_cast<std::uint64_t>(system_.ids[index]) + id_shift_;
  }

  void write_header() {
    for (std::size_t f = 0; f < families.size(); ++f) {
      if (count(f) > 0)
        out_.print("{} {}\n{} {}\n", count(f), families[f].count, names(f).size(), families[f].types);
    }
    if (const std::size_t crossterms = system_.topology[term_kind::crossterms].types.size(); crossterms > 0)
      out_.print("{} crossterms\n", crossterms);
    const Box box = with_thickness(system_.box);
    out_.print("\n");
    for (int axis = 0; axis < 3; ++axis) {
      out_.print("{0} {1} {2}lo {2}hi\n", box.origin[axis], box.origin[axis] + box.lengths[axis],
                 "xyz"[axis]);
    }
    if (box.is_tilted()) out_.print("{} {} {} xy xz yz\n", box.xy, box.xz, box.yz);
  }

  void write_labels(std::size_t f) {
    bool numbered = true;
    for (std::size_t type = 0; type < names(f).size(); ++type)
      numbered = numbered && names(f)[type] == std::to_string(type + 1);
    if (numbered || count(f) == 0) return;
    out_.print("\n{}\n\n", families[f].labels);
    int type = 0;
    for (const std::string& label : one_word_names(names(f), true)) out_.print("{} {}\n", ++type, label);
  }

  void write_masses() {
    std::vector<std::optional<Real>> masses(names(0).size());
    for (std::size_t i = 0; i < system_.size(); ++i) {
      std::optional<Real>& mass = masses[system_.types[i]];
      if (!mass) mass = system_.masses[i];
      if (mass != system_.masses[i]) {
        fail(Exit::bad_input,
             "a LAMMPS data file has one mass for each type, but those of {} differ; export to GSD or XYZ",
             in_quotes(names(0)[system_.types[i]]));
      }
    }
    out_.print("\nMasses\n\n");
    constexpr Real massless = 1e-29F;  // LAMMPS takes no mass of 0
    for (std::size_t type = 0; type < masses.size(); ++type)
      out_.print("{} {}\n", type + 1, masses[type] == 0 ? massless : masses[type].value_or(1));
  }

  void write_coeffs(const char* title, std::size_t f) {
    const auto found = coeffs_.find(title);
    if (found == coeffs_.end() || count(f) == 0) return;
    const lammps::CoeffsSection& section = found->second;
    out_.print("\n{}{}\n\n", title, section.style.empty() ? "" : " # " + section.style);
    for (const lammps::CoeffsRow& row : section.rows) {
      if (found->first == lammps::pair_ij_coeffs) out_.print("{} ", row.first + 1);
      out_.print("{} {}\n", row.second + 1, row.words);
    }
  }

  void write_atoms() {
    const bool molecular = !system_.molecules.empty() || count(1) + count(2) + count(3) + count(4) > 0;
    const bool charged = !system_.charges.empty();
    out_.print("\nAtoms # {}\n\n",
               molecular ? (charged ? "full" : "molecular") : (charged ? "charge" : "atomic"));
    for (std::size_t i = 0; i < system_.size(); ++i) {
      out_.print("{}", id(i));
      if (molecular) out_.print(" {}", system_.molecules.empty() ? 0 : system_.molecules[i]);
      out_.print(" {}", system_.types[i] + 1);
      if (charged) out_.print(" {}", system_.charges[i]);
      out_.print_vector(system_.positions[i]);
      if (!system_.images.empty()) out_.print_vector(system_.images[i]);
      out_.print("\n");
    }
    if (!system_.velocities.empty()) out_.print("\nVelocities\n\n");
    for (std::size_t i = 0; i < system_.velocities.size(); ++i) {
      const Vec3 velocity = system_.velocities[i];
      out_.print("{} {} {} {}\n", id(i), velocity.x, velocity.y, velocity.z);
    }
  }

  // Crossterms have no labels, so those that are named by numbers keep them.
  std::vector<std::int64_t> type_numbers(std::size_t kind) const {
    const std::vector<std::string>& names = system_.topology[kind].type_names;
    const auto is_number = [](const std::string& name) { return parse_integer(name).value_or(0) > 0; };
    const bool keeps_names = kind == term_kind::crossterms && std::ranges::all_of(names, is_number);
    std::vector<std::int64_t> numbers;
    for (const std::string& name : names)
      numbers.push_back(keeps_names ? parse_integer(name).value_or(0) : std::ssize(numbers) + 1);
    return numbers;
  }

  void write_terms(const char* title, std::size_t kind) {
    const Terms& terms = system_.topology[kind];
    const std::size_t members = term_sizes[kind];
    const std::vector<std::int64_t> numbers = type_numbers(kind);
    if (!terms.types.empty()) out_.print("\n{}\n\n", title);
    for (std::size_t term = 0; term < terms.types.size(); ++term) {
      out_.print("{} {}", term + 1, numbers[terms.types[term]]);
      for (std::size_t k = 0; k < members; ++k) out_.print(" {}", id(terms.members[term * members + k]));
      out_.print("\n");
    }
  }

  TextOutput out_;
  const Configuration& system_;
  lammps::Coeffs coeffs_;
  std::uint64_t id_shift_;
  std::vector<std::string> left_out_;
};

class LammpsExport final : public FrameSink {
 public:
  explicit LammpsExport(files::Path path) : path_(std::move(path)) {}

  void add(const FileContents& frame) override { frame_ = frame; }

  void publish(const DraftCheck& check) override {
    const std::string title = fmt::format("{}, timestep = {}{}, dimension = {}", lammps_export_title,
                                          frame_.step, title_ending(frame_), frame_.system.box.dimensions);
    warn_left_out(path_, DataWriter(path_, frame_.system).write(title, check));
  }

 private:
  files::Path path_;
  FileContents frame_;
};

}  // namespace

std::unique_ptr<FrameSink> open_lammps_export(const files::Path& path) {
  return std::make_unique<LammpsExport>(path);
}

}  // namespace perdure::engine
