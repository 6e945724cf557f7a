#include "io/formats/file_title.hpp"

#include <algorithm>
#include <array>

#include "io/text/words.hpp"
#include "physics/system/units.hpp"

namespace perdure::engine {

std::string units_named(std::string_view word) {
  constexpr std::array<std::string_view, 9> names{"reduced", "real",     "metal", "md",  "si",
                                                  "cgs",     "electron", "micro", "nano"};
  const std::string name = lowered(word);
  if (name == "lj") return reduced_units.name;
  return std::ranges::count(names, name) != 0 ? name : "";
}

void read_title(std::string_view title, FileContents& contents) {
  std::string text = lowered(title);
  std::ranges::replace_if(
      text, [](char c) { return std::string_view(",;:=()\"").find(c) != std::string_view::npos; }, ' ');
  std::vector<std::string_view> words;
  split_words(text, words);
  const auto word = [&](std::size_t i) { return i < words.size() ? words[i] : std::string_view(); };
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string_view value = word(i + 1);
    if (words[i] == "timestep") contents.step = parse_integer(value).value_or(0);
    if (words[i] == "units" && contents.units.empty()) contents.units = units_named(value);
    if (words[i] == "dimension" && (value == "2" || value == "3")) {
      contents.system.box.dimensions = value == "2" ? 2 : 3;
      contents.states_dimensions = true;
    }
    const std::array flags{value, word(i + 2), word(i + 3)};
    if (words[i] == "boundary" && std::ranges::all_of(flags, [](auto f) { return f == "p" || f == "f"; })) {
      for (int axis = 0; axis < 3; ++axis) contents.system.box.periodic[axis] = flags[axis] == "p" ? 1 : 0;
    }
  }
}

std::string title_ending(const FileContents& contents) {
  const std::string units = contents.units == reduced_units.name ? "lj" : contents.units;
  const auto flag = [&](int axis) { return contents.system.box.periodic[axis] != 0 ? 'p' : 'f'; };
  return fmt::format("{}, boundary = {} {} {}", units.empty() ? "" : ", units = " + units, flag(0), flag(1),
                     flag(2));
}

}  // namespace perdure::engine
