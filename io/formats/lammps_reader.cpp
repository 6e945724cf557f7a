#include <algorithm>
#include <numeric>
#include <set>

#include "io/formats/file_title.hpp"
#include "io/formats/lammps_coeffs_reader.hpp"
#include "io/formats/readers.hpp"
#include "runtime/os/failure.hpp"
#include "runtime/settings/setting.hpp"

namespace perdure::engine {
namespace {

using lammps::at_section;
using lammps::families;

std::vector<std::string> known_sections() {
  std::vector<std::string> titles{"Velocities", "Masses", "CMAP", lammps::pair_ij_coeffs};
  for (const lammps::Keywords& family : families)
    titles.insert(titles.end(), {family.section, family.labels, family.coeffs});
  return titles;
}

class DataFile {
 public:
  DataFile(const std::string& path, std::string atom_style, bool ignores_other_styles)
      : path_(path),
        atom_style_(std::move(atom_style)),
        ignores_other_styles_(ignores_other_styles),
        reader_(path),
        header_(lammps::read_header(reader_)) {
    for (std::size_t f = 0; f < families.size(); ++f) {
      types_[f].count = header_.type_counts[f];
      for (std::int64_t type = 1; type <= types_[f].count; ++type) names(f).push_back(std::to_string(type));
    }
    masses_.resize(names(0).size());
  }

  FileContents read() {
    read_title(header_.title, contents_);
    while (!reader_.words().empty()) read_section();
    for (std::size_t f = 0; f < families.size(); ++f)
      expect_section(families[f].section, header_.counts[f], families[f].count);
    expect_section("CMAP", header_.crossterms, "crossterms");
    for (const std::uint32_t type : system_.types) system_.masses.push_back(masses_[type]);
    set_cell(contents_, header_.cell, reader_.name());
    return std::move(contents_);
  }

 private:
  using Words = std::vector<std::string_view>;

  std::vector<std::string>& names(std::size_t f) {
    return f == 0 ? system_.type_names : system_.topology[f - 1].type_names;
  }

  // Starts at a section's name, and ends at the next one's.
  void read_section() {
    section_ = lammps::phrase(reader_);
    const std::vector<std::string> known = known_sections();
    if (std::ranges::count(known, section_) == 0) {
      if (section_.ends_with(" Coeffs")) return skip_section();
      reader_.refuse("unknown section " + in_quotes(section_) + suggestion(section_, known));
    }
    if (section_ == lammps::pair_ij_coeffs) return read_coeffs(0);
    for (std::size_t f = 0; f < families.size(); ++f) {
      if (section_ == families[f].coeffs) return read_coeffs(f);
    }
    if (!seen_.insert(section_).second) reader_.refuse("this is the second " + section_ + " section");
    if (section_ == "Atoms") read_atoms();
    if (section_ == "Velocities") read_velocities();
    if (section_ == "Masses") read_masses();
    if (section_ == "CMAP") read_crossterms();
    for (std::size_t f = 0; f < families.size(); ++f) {
      if (section_ == families[f].labels) read_labels(f);
      if (section_ == families[f].section && f > 0)
        read_terms(f - 1, header_.counts[f],
                   [&](std::string_view word) { return types_[f].at(reader_, word); });
    }
  }

  void skip_section() {
    while (reader_.next_with_words() && !at_section(reader_)) {
    }
    contents_.ignored.push_back(section_);
  }

  void read_coeffs(std::size_t f) {
    const std::string place = fmt::format("{}:{}", reader_.name(), reader_.number());
    const auto [known, is_new] = contents_.coeffs.emplace(section_, lammps::read_coeffs(reader_, types_[f]));
    if (!is_new) known->second.flaw = place + ": this is the second " + section_ + " section";
  }

  template <class ReadRow>
  void for_rows(std::int64_t count, const char* counted, ReadRow read_row) {
    for (std::int64_t row = 0; row < count; ++row) {
      if (!reader_.next_with_words() || at_section(reader_)) {
        reader_.refuse(fmt::format("the {} section ends after {} rows, but the header promises {} {}",
                                   section_, row, count, counted));
      }
      read_row(reader_.words());
    }
    if (reader_.next_with_words() && !at_section(reader_)) {
      reader_.refuse(
          fmt::format("the {} section has more rows than the header's {} {}", section_, count, counted));
    }
  }

  void expect_columns(std::size_t count, std::string_view columns) {
    if (reader_.words().size() == count) return;
    reader_.refuse(fmt::format("a row of {} has the {} columns \"{}\", but this has {}", section_, count,
                               columns, reader_.words().size()));
  }

  void expect_section(const char* title, std::int64_t count, const char* counted) const {
    if (count == 0 || seen_.contains(title)) return;
    reader_.refuse(fmt::format("the header promises {} {}, but the file ends with no {} section", count,
                               counted, title));
  }

  void expect_atoms() const {
    if (!seen_.contains("Atoms")) reader_.refuse("the " + section_ + " section must come after Atoms");
  }

  std::uint32_t index_of_atom(std::string_view word) const {
    const std::int64_t id = reader_.integer(word, "an atom's id", 0);
    const std::vector<std::int64_t>& ids = system_.ids;
    const std::int64_t guess = id - ids.front();
    if (guess >= 0 && guess < std::ssize(ids) && ids[guess] == id) return static_cast<std::uint32_t>(guess);
    const auto found = std::ranges::lower_bound(ids, id);
    if (found == ids.end() || *found != id) reader_.refuse(fmt::format("no atom has the id {}", id));
    return static_cast<std::uint32_t>(found - ids.begin());
  }

  void read_atom(const lammps::AtomColumns& columns, const std::string_view* word) {
    system_.ids.push_back(reader_.integer(*word++, "an atom's id", 0));
    if (columns.molecule) system_.molecules.push_back(reader_.integer(*word++, "a molecule's id", 0));
    system_.types.push_back(types_[0].at(reader_, *word++));
    if (columns.charge) {
      Real& charge = system_.charges.emplace_back();
      contents_.try_reading(OptionalField::charges,
                            [&] { charge = read_single(reader_, *word, "a charge"); });
      ++word;
    }
    system_.positions.push_back(read_vector(reader_, word, "a coordinate"));
    if (columns.images) system_.images.push_back(read_image(reader_, word + 3));
  }

  void read_atoms() {
    const lammps::AtomStyleHints hints{atom_style_, std::string(reader_.comment()), path_, header_,
                                       types_[0],   ignores_other_styles_};
    lammps::AtomColumns columns;
    std::string column_names;
    std::vector<std::int64_t> lines;
    for_rows(header_.counts[0], "atoms", [&](const Words& words) {
      if (lines.empty()) {
        columns = lammps::find_columns(reader_, hints);
        column_names = columns.names();
      }
      expect_columns(columns.count(), column_names);
      read_atom(columns, words.data());
      lines.push_back(reader_.number());
    });
    if (std::ranges::max(system_.ids) == 0) std::iota(system_.ids.begin(), system_.ids.end(), 1);
    sort_by_id(contents_, reader_, lines);
  }

  void read_velocities() {
    expect_atoms();
    system_.velocities.resize(system_.size());
    std::vector<bool> given(system_.size());
    for_rows(header_.counts[0], "atoms", [&](const Words& words) {
      expect_columns(4, "id vx vy vz");
      const std::uint32_t index = index_of_atom(words[0]);
      if (given[index]) reader_.refuse(fmt::format("atom {} has a velocity already", system_.ids[index]));
      given[index] = true;
      contents_.try_reading(OptionalField::velocities,
                            [&] { system_.velocities[index] = read_velocity(reader_, &words[1]); });
    });
  }

  void read_masses() {
    std::vector<bool> given(masses_.size());
    for_rows(types_[0].count, "atom types", [&](const Words& words) {
      expect_columns(2, "type mass");
      const std::uint32_t type = types_[0].at(reader_, words[0]);
      if (given[type]) reader_.refuse("type " + in_quotes(words[0]) + " has a mass already");
      given[type] = true;
      contents_.try_reading(OptionalField::masses,
                            [&] { masses_[type] = read_size(reader_, words[1], "a mass"); });
    });
  }

  void read_labels(std::size_t f) {
    std::vector<bool> given(names(f).size());
    for_rows(types_[f].count, families[f].types, [&](const Words& words) {
      if (words.size() < 2) expect_columns(2, "type label");
      const std::uint32_t type = types_[f].at(reader_, words[0]);
      const std::string label = lammps::phrase(reader_, 1);
      if (const auto problem = name_problem(label); !problem.empty()) reader_.refuse(problem);
      if (parse_real(label)) reader_.refuse("a label must not be a number, but is " + in_quotes(label));
      if (given[type]) reader_.refuse("type " + in_quotes(words[0]) + " has a label already");
      if (!types_[f].labels.emplace(label, type).second)
        reader_.refuse("two types are labelled " + in_quotes(label));
      given[type] = true;
      names(f)[type] = label;
    });
  }

  // The header does not count their types, so there is one for each map that a row names.
  void read_crossterms() {
    std::vector<std::string>& names = system_.topology[term_kind::crossterms].type_names;
    std::map<std::int64_t, std::uint32_t> types;
    read_terms(term_kind::crossterms, header_.crossterms, [&](std::string_view word) {
      const std::int64_t map = reader_.integer(word, "the type", 1, term_types_max);
      const auto [known, is_new] = types.emplace(map, static_cast<std::uint32_t>(types.size()));
      if (is_new) names.push_back(std::to_string(map));
      return known->second;
    });
  }

  template <class TypeOf>
  void read_terms(std::size_t kind, std::int64_t count, TypeOf type_of) {
    expect_atoms();
    Terms& terms = system_.topology[kind];
    const std::size_t members = term_sizes[kind];
    const std::string_view columns =
        std::string_view("id type atom atom atom atom atom").substr(0, 7 + 5 * members);
    for_rows(count, term_names[kind], [&](const Words& words) {
      expect_columns(2 + members, columns);
      reader_.integer(words[0], "the row's id");
      terms.types.push_back(type_of(words[1]));
      for (std::size_t k = 0; k < members; ++k) {
        const std::uint32_t index = index_of_atom(words[2 + k]);
        if (std::count(terms.members.end() - static_cast<std::ptrdiff_t>(k), terms.members.end(), index) !=
            0) {
          reader_.refuse(fmt::format("atom {} appears twice in this row", system_.ids[index]));
        }
        terms.members.push_back(index);
      }
    });
  }

  std::string path_, atom_style_;
  bool ignores_other_styles_;
  LineReader reader_;
  lammps::Header header_;
  std::array<lammps::TypeTable, families.size()> types_;
  std::vector<Real> masses_;  // by type
  std::string section_;
  std::set<std::string> seen_;
  FileContents contents_;
  Configuration& system_ = contents_.system;
};

}  // namespace

FileContents read_lammps_data(const std::string& path, const std::string& atom_style,
                              bool ignores_other_styles) {
  return DataFile(path, atom_style, ignores_other_styles).read();
}

}  // namespace perdure::engine
