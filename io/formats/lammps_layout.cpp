#include "io/formats/lammps_layout.hpp"

#include <algorithm>
#include <set>

#include "io/formats/readers.hpp"
#include "runtime/os/failure.hpp"
#include "runtime/settings/setting.hpp"

namespace perdure::engine::lammps {
namespace {

// A header line is some numbers, then a keyword.
const std::map<std::string, std::size_t> numbers_before{{"atoms", 1},
                                                        {"bonds", 1},
                                                        {"angles", 1},
                                                        {"dihedrals", 1},
                                                        {"impropers", 1},
                                                        {"atom types", 1},
                                                        {"bond types", 1},
                                                        {"angle types", 1},
                                                        {"dihedral types", 1},
                                                        {"improper types", 1},
                                                        {"extra bond per atom", 1},
                                                        {"extra angle per atom", 1},
                                                        {"extra dihedral per atom", 1},
                                                        {"extra improper per atom", 1},
                                                        {"extra special per atom", 1},
                                                        {"ellipsoids", 1},
                                                        {"lines", 1},
                                                        {"triangles", 1},
                                                        {"bodies", 1},
                                                        {"crossterms", 1},
                                                        {"xlo xhi", 2},
                                                        {"ylo yhi", 2},
                                                        {"zlo zhi", 2},
                                                        {"xy xz yz", 3},
                                                        {"avec", 3},
                                                        {"bvec", 3},
                                                        {"cvec", 3},
                                                        {"abc origin", 3}};

bool is_number(std::string_view word) { return parse_real(word).has_value(); }

using Entries = std::map<std::string, Vec3d>;

[[noreturn]] void refuse_keyword(LineReader& reader) {
  const auto& words = reader.words();
  std::vector<std::string> known;
  for (const auto& entry : numbers_before) {
    const std::string& keyword = known.emplace_back(entry.first);
    const auto length = static_cast<std::size_t>(std::ranges::count(keyword, ' ') + 1);
    if (words.size() < length || phrase(reader, words.size() - length) != keyword) continue;
    for (std::size_t i = 0; i + length < words.size(); ++i)
      reader.real(words[i], "a value of " + in_quotes(keyword));
    reader.refuse(fmt::format("expected {} number{} before {}", entry.second, entry.second == 1 ? "" : "s",
                              in_quotes(keyword)));
  }
  const std::string keyword = phrase(reader, 1);
  reader.refuse("unknown header line " + in_quotes(phrase(reader)) + suggestion(keyword, known));
}

void read_count(LineReader& reader, const std::string& keyword, Header& header) {
  const std::string what = "the number of " + keyword;
  const std::int64_t count = reader.integer(reader.words()[0], what, 0);
  if (keyword == "crossterms") header.crossterms = count;
  for (std::size_t f = 0; f < families.size(); ++f) {
    if (keyword == families[f].count) {
      check_row_count(reader, count, f == 0 ? 5 : 2 + term_sizes[f - 1], keyword);
      header.counts[f] = reader.integer(reader.words()[0], what, f == 0 ? 1 : 0, particles_max);
    } else if (keyword == families[f].types) {
      header.type_counts[f] = reader.integer(reader.words()[0], what, 0, f == 0 ? types_max : term_types_max);
    }
  }
}

Cell cell_of(const LineReader& reader, Entries entries) {
  const auto need = [&](const char* keyword) {
    if (!entries.contains(keyword)) reader.refuse(fmt::format("the header ends without \"{}\"", keyword));
    return entries[keyword];
  };
  if (entries.contains("avec")) {
    if (entries.contains("xlo xhi")) reader.refuse(R"(the header has both "avec" and "xlo xhi")");
    entries.emplace("cvec", Vec3d{0, 0, 1});
    return {need("avec"), need("bvec"), need("cvec"), entries["abc origin"]};
  }
  entries.emplace("zlo zhi", Vec3d{-0.5, 0.5});
  const Vec3d x = need("xlo xhi");
  const Vec3d y = need("ylo yhi");
  const Vec3d z = need("zlo zhi");
  const Vec3d tilt = entries["xy xz yz"];
  return {{x.y - x.x, 0, 0}, {tilt.x, y.y - y.x, 0}, {tilt.y, tilt.z, z.y - z.x}, {x.x, y.x, z.x}};
}

AtomColumns columns_of(const std::string& style) {
  return {.molecule = style != "atomic" && style != "charge", .charge = style == "charge" || style == "full"};
}

// The style that the config or the comment after "Atoms" names, or nothing. `width` is without image flags.
std::string stated_style(const LineReader& reader, const AtomStyleHints& hints, std::size_t width) {
  const std::string hint = lowered(hints.hint.substr(0, hints.hint.find_first_of(" \t/")));
  const std::vector<std::string> others{
      "amoeba",   "apip",      "body",   "bpm",  "dielectric", "dipole",   "dpd",  "edpd",
      "electron", "ellipsoid", "hybrid", "line", "mdpd",       "oxdna",    "peri", "rheo",
      "smd",      "sph",       "sphere", "spin", "tdpd",       "template", "tri",  "wavepacket"};
  if (hints.ignores_other_styles && !hints.configured.empty()) return hints.configured;
  if (std::ranges::count(others, hint) != 0 && !hints.ignores_other_styles)
    reader.refuse("the atom style " + in_quotes(hint) + " cannot be read" + suggestion("", atom_style_names));
  if (std::ranges::count(atom_style_names, hint) == 0) return hints.configured;
  if (hints.configured.empty()) return hint;
  // A comment that does not fit the rows is evidently the wrong one of the two.
  if (columns_of(hint).count() == width && columns_of(hint).names() != columns_of(hints.configured).names()) {
    reader.refuse(
        fmt::format("the file says \"Atoms # {}\", but system.atom_style is \"{}\"; correct one of them",
                    hint, hints.configured));
  }
  return hints.configured;
}

bool has_terms(const Header& header) {
  return std::ranges::any_of(header.counts.begin() + 1, header.counts.end(), [](auto n) { return n > 0; });
}

// Whether `test` holds for any row of Atoms, of which the reader is at the first.
template <class Test>
bool any_row(LineReader& reader, const AtomStyleHints& hints, Test test) {
  LineReader lookahead(hints.path);
  while (lookahead.number() + 1 < reader.number() && lookahead.next()) {
  }
  for (std::int64_t row = 0; row < hints.header.counts[0] && lookahead.next_with_words(); ++row) {
    // Reading a row of another width will name the mistake.
    if (lookahead.words().size() != reader.words().size() || test(lookahead.words())) return true;
  }
  return false;
}

[[noreturn]] void refuse_unnamed_style(const LineReader& reader, const char* style, const char* other) {
  reader.refuse(
      fmt::format("the atom style could be {0} ({1}) or {2}; if it is {0}, set atom_style in [system], or "
                  "write \"Atoms # {0}\"",
                  style, columns_of(style).names(), other));
}

// Both styles have six columns: id type charge x y z, and id molecule type x y z.
bool is_molecular(LineReader& reader, const AtomStyleHints& hints) {
  if (has_terms(hints.header)) return true;
  bool molecular = false;
  const auto settles = [&](const auto& words) {
    if (!hints.types.find(words[2])) return true;
    molecular = !hints.types.find(words[1]) || !parse_real(words[2]);
    return molecular;
  };
  if (!any_row(reader, hints, settles))
    refuse_unnamed_style(reader, "charge", "molecular (id molecule type x y z)");
  return molecular;
}

// The other styles with seven columns are id type, a size, a density, x y z.
bool is_surely_full(LineReader& reader, const AtomStyleHints& hints) {
  return has_terms(hints.header) || any_row(reader, hints, [&](const auto& words) {
           return !hints.types.find(words[1]) || parse_real(words[3]).value_or(0) <= 0;
         });
}

Vec3d vector_in(const std::string_view* words) {
  return {parse_real(words[0]).value_or(0), parse_real(words[1]).value_or(0),
          parse_real(words[2]).value_or(0)};
}

// Whether the atom lies just inside each face that its flags say it has come in through.
bool was_just_wrapped(const Cell& cell, Vec3d position, Vec3d flags) {
  const std::array edges{cell.a, cell.b, cell.c};
  for (int axis = 0; axis < 3; ++axis) {
    const Vec3d normal = cross(edges[(axis + 1) % 3], edges[(axis + 2) % 3]);
    const double fraction = dot(position - cell.origin, normal) / dot(edges[axis], normal);
    if (flags[axis] != 0 && !(flags[axis] == 1 && fraction < 0.25) && !(flags[axis] == -1 && fraction > 0.75))
      return false;
  }
  return true;
}

// In the other styles of eight columns the last three are the position, which no two atoms share. In those of
// nine they are a dipole or a spin, which may be written in whole numbers too.
bool has_image_flags(LineReader& reader, const AtomStyleHints& hints) {
  if (hints.header.title.find("via write_data") != std::string::npos) return true;  // it always writes them
  const bool may_be_positions = reader.words().size() == 8;
  std::set<std::array<double, 3>> seen;
  std::int64_t flagged = 0, wrapped = 0;
  const bool is_shared = any_row(reader, hints, [&](const auto& words) {
    const Vec3d flags = vector_in(&words[words.size() - 3]);
    if (!(flags == Vec3d{})) {
      ++flagged;
      if (was_just_wrapped(hints.header.cell, vector_in(&words[words.size() - 6]), flags)) ++wrapped;
    }
    return may_be_positions && !seen.insert({flags.x, flags.y, flags.z}).second;
  });
  constexpr std::int64_t more_than_chance = 8;
  return is_shared || flagged == 0 || (wrapped == flagged && wrapped >= more_than_chance);
}

std::string style_from_rows(LineReader& reader, const AtomStyleHints& hints, std::size_t plain) {
  const std::size_t width = reader.words().size();
  if (plain < 5 || plain > 7)
    reader.refuse(fmt::format(
        "a row of Atoms has 5 to 10 columns in the atom styles that can be read, but this has {}", width));
  if (plain == 7) {
    if (!hints.ignores_other_styles && !is_surely_full(reader, hints))
      refuse_unnamed_style(reader, "full", "one that cannot be read, such as sphere");
    return "full";
  }
  if (plain == 6 && is_molecular(reader, hints)) return "molecular";
  const char* style = plain == 5 ? "atomic" : "charge";
  if (hints.ignores_other_styles) return style;
  const auto is_no_temperature = [](const auto& words) { return parse_real(words[2]).value_or(0) <= 0; };
  if (plain == 6 && !any_row(reader, hints, is_no_temperature))
    refuse_unnamed_style(reader, "charge", "one that cannot be read, such as dpd");
  if (width > plain && !has_image_flags(reader, hints))
    refuse_unnamed_style(reader, style, "one that cannot be read, such as dipole or sph");
  return style;
}

}  // namespace

std::string phrase(LineReader& reader, std::size_t first) {
  std::string text;
  for (std::size_t i = first; i < reader.words().size(); ++i)
    text.append(i == first ? "" : " ").append(reader.words()[i]);
  return text;
}

bool at_section(LineReader& reader) { return std::ranges::none_of(reader.words(), is_number); }

Header read_header(LineReader& reader) {
  if (!reader.next()) reader.refuse("the file is empty");
  if (reader.line().starts_with("ITEM:"))
    reader.refuse("this is a LAMMPS dump; only data files (write_data) can be read");
  Header header{.title = std::string(reader.line())};
  Entries entries;
  while (reader.next_with_words()) {
    const auto& words = reader.words();
    const auto numbers = static_cast<std::size_t>(std::ranges::find_if_not(words, is_number) - words.begin());
    if (at_section(reader) && !numbers_before.contains(phrase(reader, 1)) && !entries.empty()) break;
    const std::string keyword = phrase(reader, numbers);
    if (!numbers_before.contains(keyword) || numbers_before.at(keyword) != numbers) refuse_keyword(reader);
    Vec3d values;
    for (std::size_t i = 0; i < numbers; ++i) values[static_cast<int>(i)] = reader.real(words[i], keyword);
    if (!(entries.emplace(keyword, values).first->second == values)) {
      reader.refuse(in_quotes(keyword) + " is given twice, with different values");
    }
    if (numbers == 1) read_count(reader, keyword, header);
    if (numbers == 2 && !(values.y > values.x))
      reader.refuse("the box's upper bound must exceed its lower bound");
  }
  if (header.counts[0] == 0) {
    reader.refuse(
        "the header ends without the number of atoms (the first line is a title, and is never read)");
  }
  for (std::size_t f = 0; f < families.size(); ++f) {
    if (header.counts[f] > 0 && header.type_counts[f] == 0) {
      reader.refuse(fmt::format("the header has {} {}, but no {}", header.counts[f], families[f].count,
                                families[f].types));
    }
  }
  header.cell = cell_of(reader, std::move(entries));
  return header;
}

// Digits only: "1.0" is a charge, not a type.
std::optional<std::uint32_t> TypeTable::find(std::string_view word) const {
  if (std::ranges::all_of(word, [](char c) { return c >= '0' && c <= '9'; })) {
    const std::int64_t number = parse_integer(word).value_or(0);
    if (number < 1 || number > count) return std::nullopt;
    return static_cast<std::uint32_t>(number - 1);
  }
  const auto label = labels.find(word);
  return label == labels.end() ? std::nullopt : std::optional(label->second);
}

std::uint32_t TypeTable::at(const LineReader& reader, std::string_view word) const {
  const auto type = find(word);
  if (!type) {
    reader.refuse(
        fmt::format("the type must be a whole number from 1 to {} or a label defined above, but is {}", count,
                    in_quotes(word)));
  }
  return *type;
}

std::string AtomColumns::names() const {
  return fmt::format("id {}type {}x y z{}", molecule ? "molecule " : "", charge ? "charge " : "",
                     images ? " ix iy iz" : "");
}

AtomColumns find_columns(LineReader& reader, const AtomStyleHints& hints) {
  const std::size_t width = reader.words().size();
  const std::size_t plain = width >= 8 ? width - 3 : width;
  std::string style = stated_style(reader, hints, plain);
  if (style.empty()) style = style_from_rows(reader, hints, plain);
  AtomColumns columns = columns_of(style);
  if (plain != columns.count()) {
    reader.refuse(fmt::format(
        "the atom style {} has the {} columns \"{}\" and may add 3 image flags, but this row has {}", style,
        columns.count(), columns.names(), width));
  }
  columns.images = width > plain;
  return columns;
}

}  // namespace perdure::engine::lammps
