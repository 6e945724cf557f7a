#include "io/potentials/table_file.hpp"

#include <algorithm>
#include <array>

#include "io/formats/file_title.hpp"
#include "io/potentials/table_columns.hpp"
#include "runtime/os/failure.hpp"
#include "runtime/settings/setting.hpp"

namespace perdure::engine {
namespace {

bool is_number(std::string_view word) { return parse_real(word).has_value(); }

// The "N 500 ..." under a section's keyword.
bool is_section_header(const std::vector<std::string_view>& words) {
  const auto n = std::ranges::find(words, "N");
  const bool starts_with_option =
      std::ranges::count(std::array{"N", "R", "RSQ", "FP", "FPRIME", "EQ"}, words[0]) > 0;
  return starts_with_option && n != words.end() && n + 1 != words.end() && is_number(n[1]);
}

struct Section {
  std::string keyword;
  std::int64_t header_line;
};

struct Contents {
  std::vector<Section> sections;
  std::string units;
  std::vector<std::string> remark;
};

// "units: metal" or "units = real", or else "units: nm, kJ/mol".
void read_units_comment(std::string_view comment, Contents& contents) {
  std::string text = lowered(comment);
  const bool has_colon = text.find("units:") != std::string::npos;
  std::ranges::replace_if(
      text, [](char c) { return std::string_view(",;:=()[]").find(c) != std::string_view::npos; }, ' ');
  std::vector<std::string_view> words;
  split_words(text, words);
  const auto tag = std::ranges::find(words, "units");
  if (words.end() - tag < 2) return;
  contents.units = units_named(tag[1]);
  if (contents.units.empty() && has_colon) contents.remark.assign(tag + 1, words.end());
}

Contents scan_contents(const std::string& path) {
  Contents contents;
  LineReader reader(path);
  std::string previous;
  std::vector<std::string_view> tags;
  while (reader.next()) {
    if (reader.number() == 1) {
      split_words(reader.comment(), tags);
      const auto tag = std::ranges::find(tags, "UNITS:");
      if (tag != tags.end() && tag + 1 != tags.end()) contents.units = tag[1];
    }
    if (previous.empty() && contents.units.empty()) read_units_comment(reader.comment(), contents);
    if (reader.words().empty()) continue;
    if (is_section_header(reader.words())) contents.sections.push_back({previous, reader.number()});
    previous = reader.words()[0];
  }
  return contents;
}

const Section& choose(const LineReader& reader, const std::vector<Section>& sections,
                      const std::optional<std::string>& keyword) {
  if (!keyword && sections.size() == 1) return sections[0];
  std::vector<std::string> names;
  for (const Section& section : sections) names.push_back(section.keyword);
  if (!keyword) {
    fail(Exit::bad_input, "{}: has {} sections, so set keyword to one, such as {}", reader.name(),
         names.size(), in_quotes(names[0]));
  }
  const auto found = std::ranges::find(sections, *keyword, &Section::keyword);
  if (found == sections.end()) {
    fail(Exit::bad_input, "{}: has no section {}{}", reader.name(), in_quotes(*keyword),
         suggestion(*keyword, names));
  }
  if (std::ranges::count(names, *keyword) > 1) {
    reader.refuse_at(found->header_line,
                     fmt::format("a later section is also called {}; remove one", in_quotes(*keyword)));
  }
  return *found;
}

struct Header {
  std::int64_t count = 0;
  enum class Spacing { listed, even, even_squares } spacing = Spacing::listed;
  double low = 0, high = 0;
  std::optional<EndSlopes> force_slopes;

  // As in LAMMPS, R and RSQ replace the listed distances, which may have few digits.
  double distance(std::int64_t row, double listed) const {
    if (spacing == Spacing::listed) return listed;
    if (row == count - 1) return high;
    const double share = static_cast<double>(row) / static_cast<double>(count - 1);
    return spacing == Spacing::even ? low + (high - low) * share
                                    : math::sqrt(low * low + (high * high - low * low) * share);
  }
};

Header read_header(LineReader& reader) {
  Header header;
  const auto& words = reader.words();
  for (std::size_t at = 0; at < words.size();) {
    const std::string_view option = words[at++];
    const auto word = [&] {
      if (at == words.size()) reader.refuse(fmt::format("{} lacks a value", option));
      return words[at++];
    };
    if (option == "N") {
      header.count = reader.integer(word(), "N", 2, table_rows_max);
    } else if (option == "R" || option == "RSQ") {
      header.spacing = option == "R" ? Header::Spacing::even : Header::Spacing::even_squares;
      header.low = reader.real(word(), "the first distance");
      header.high = reader.real(word(), "the last distance");
    } else if (option == "FP" || option == "FPRIME") {
      header.force_slopes = {reader.real(word(), "the force's first slope"),
                             reader.real(word(), "the force's last slope")};
    } else if (option == "EQ") {
      reader.real(word(), "EQ");
    } else if (option == "BITMAP") {
      reader.refuse("BITMAP tables are not read; write the table with R or RSQ");
    } else {
      reader.refuse("unknown option " + in_quotes(option) +
                    suggestion(option, {"N", "R", "RSQ", "FP", "FPRIME", "EQ"}));
    }
  }
  if (header.count == 0) reader.refuse("N is missing");
  return header;
}

PotentialRows read_section(LineReader& reader, const Section& section, bool checks_distances) {
  while (reader.number() < section.header_line && reader.next()) continue;
  const Header header = read_header(reader);
  PotentialRows rows{.force_slopes = header.force_slopes};
  for (std::int64_t row = 0; row < header.count; ++row) {
    if (!reader.next_with_words() || (reader.words().size() == 1 && !is_number(reader.words()[0]))) {
      reader.refuse_at(section.header_line,
                       fmt::format("N is {}, but the section has {} rows", header.count, row));
    }
    const auto& words = reader.words();
    if (words.size() != 4) {
      reader.refuse(
          fmt::format("expected 4 columns (index, distance or angle, energy, force), not {}", words.size()));
    }
    reader.integer(words[0], "the index");
    const double listed = reader.real(words[1], "the distance or angle"), x = header.distance(row, listed);
    const bool is_placeholder = listed == 0 || listed == static_cast<double>(row + 1);
    if (checks_distances && header.spacing != Header::Spacing::listed &&
        math::abs(listed - x) > 1e-2 * header.high && !is_placeholder) {
      reader.refuse(
          fmt::format("the distance is listed as {:g}, but R or RSQ makes it {:g}; correct or remove that "
                      "option, or say ignore_units = true to go by it",
                      listed, x));
    }
    add_distance(reader, rows.x, x);
    rows.energy.push_back(reader.real(words[2], "the energy"));
    rows.force.push_back(reader.real(words[3], "the force"));
  }
  if (reader.next_with_words() && reader.words().size() == 4 &&
      std::ranges::all_of(reader.words(), is_number)) {
    reader.refuse(fmt::format("the section has more rows than its N, {}", header.count));
  }
  return rows;
}

// Catches a wrong sign, wrong units and swapped columns, and passes rounding noise and a capped core: most
// steps must disagree, both by count and by energy.
bool force_contradicts_energy(const PotentialRows& rows) {
  double by_count = 0, by_energy = 0;
  for (std::size_t i = 1; i < rows.force.size(); ++i) {
    const double drop = rows.energy[i - 1] - rows.energy[i], mean = drop / (rows.x[i] - rows.x[i - 1]);
    const auto [least, most] = std::minmax(rows.force[i - 1], rows.force[i]);
    const double slack = 0.2 * math::abs(mean);
    const double vote = drop == 0 ? 0 : mean < least - slack || mean > most + slack ? 1 : -1;
    by_count += vote;
    by_energy += vote * math::abs(drop);
  }
  return by_count > 0 && by_energy > 0;
}

}  // namespace

TableFile read_table_file(const std::string& path, const std::optional<std::string>& keyword,
                          bool checks_distances) {
  const Contents contents = scan_contents(path);
  LineReader reader(path);
  if (keyword && contents.sections.empty()) {
    fail(Exit::bad_input,
         "{}: has no LAMMPS sections (a keyword, then a line \"N <rows>\"), so none called {}", reader.name(),
         in_quotes(*keyword));
  }
  TableFile table = contents.sections.empty()
                        ? read_columns(reader)
                        : TableFile{.rows = read_section(reader, choose(reader, contents.sections, keyword),
                                                         checks_distances)};
  table.units = contents.units;
  table.remark = contents.remark;
  PotentialRows& rows = table.rows;
  if (rows.x[1] < rows.x[0]) {
    for (auto* column : {&rows.x, &rows.energy, &rows.force}) std::ranges::reverse(*column);
    if (rows.force_slopes) std::swap(rows.force_slopes->low, rows.force_slopes->high);
  }
  if (force_contradicts_energy(rows)) {
    fail(Exit::bad_input,
         "{}: the force column is not minus the slope of the energy column; check its sign, its units (per "
         "degree for angles) and the order of the columns",
         reader.name());
  }
  return table;
}

}  // namespace perdure::engine
