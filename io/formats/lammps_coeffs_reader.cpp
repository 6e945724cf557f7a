#include "io/formats/lammps_coeffs_reader.hpp"

#include <algorithm>

namespace perdure::engine::lammps {
namespace {

// Spelled in one way, so that the saved state does not depend on how the file writes its numbers.
std::string plain_words(const std::vector<std::string_view>& words, std::size_t first) {
  std::string text;
  for (std::size_t i = first; i < words.size(); ++i) {
    const std::optional<double> number = parse_real(words[i]);
    text.append(i == first ? "" : " ")
        .append(number ? fmt::format("{}", *number + 0.0) : printable(words[i]));
  }
  return text;
}

CoeffsRow read_row(LineReader& reader, const TypeTable& types, bool is_by_pair) {
  const std::vector<std::string_view>& words = reader.words();
  if (is_by_pair && words.size() < 2) reader.refuse("a row of PairIJ Coeffs begins with two types");
  const std::uint32_t a = types.at(reader, words[0]), b = is_by_pair ? types.at(reader, words[1]) : a;
  return {std::min(a, b), std::max(a, b), plain_words(words, is_by_pair ? 2 : 1), reader.number()};
}

// A comment names a style if it is a word like a style's name, with no others but numbers or hybrid's parts.
std::string style_in(std::string_view comment) {
  std::vector<std::string_view> words;
  split_words(comment.substr(0, comment.find('#')), words);
  if (words.empty() || words[0].find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789/_") != comment.npos)
    return "";
  const bool has_arguments = std::all_of(words.begin() + 1, words.end(),
                                         [](std::string_view word) { return parse_real(word).has_value(); });
  return has_arguments || words[0].starts_with("hybrid") ? std::string(words[0]) : "";
}

}  // namespace

CoeffsSection read_coeffs(LineReader& reader, const TypeTable& types) {
  const std::string title = phrase(reader);
  const std::int64_t title_line = reader.number();
  const bool is_by_pair = title == pair_ij_coeffs;
  CoeffsSection section{.style = style_in(reader.comment())};
  const auto attempt = [&](auto work) {
    try {
      if (section.flaw.empty()) work();
    } catch (const Failure& failure) {
      section.flaw = failure.what();
    }
  };
  std::vector<CoeffsRow>& rows = section.rows;
  while (reader.next_with_words() && !at_section(reader))
    attempt([&] { rows.push_back(read_row(reader, types, is_by_pair)); });
  attempt([&] {
    const auto types_of = [](const CoeffsRow& row) { return std::pair(row.first, row.second); };
    std::ranges::stable_sort(rows, {}, types_of);
    if (const auto twice = std::ranges::adjacent_find(rows, {}, types_of); twice != rows.end())
      reader.refuse_at(twice[1].line, fmt::format("line {} is for the same type", twice->line));
    const std::int64_t wanted = is_by_pair ? types.count * (types.count + 1) / 2 : types.count;
    if (std::ssize(rows) != wanted) {
      reader.refuse_at(title_line,
                       fmt::format("the {} section has {} rows, but the header's {} types need {}", title,
                                   rows.size(), types.count, wanted));
    }
  });
  return section;
}

}  // namespace perdure::engine::lammps
