#include "tools/build/hook_names.hpp"

#include <algorithm>
#include <cctype>
#include <set>

#include "runtime/os/failure.hpp"
#include "runtime/settings/setting.hpp"
#include "tools/commands/shell.hpp"

namespace perdure::engine {
namespace {

// The identifiers of a text, less those in comments and strings.
void add_identifiers(std::string_view text, Words& words) {
  const auto is_letter = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  const auto skip_past = [&](std::string_view end) {
    const std::size_t found = text.find(end, 1);
    text.remove_prefix(found == std::string_view::npos ? text.size() : found + end.size());
  };
  while (!text.empty()) {
    if (text.starts_with("//")) {
      skip_past("\n");
    } else if (text.starts_with("/*")) {
      skip_past("*/");
    } else if (text.starts_with('"')) {
      skip_past("\"");
    } else {
      const auto length = static_cast<std::size_t>(std::ranges::find_if_not(text, is_letter) - text.begin());
      if (length > 0 && text.substr(0, length) != "perdure") words.emplace_back(text.substr(0, length));
      text.remove_prefix(std::max<std::size_t>(length, 1));
    }
  }
}

}  // namespace

std::vector<std::string> misspelt_hooks(const KernelSource& source) {
  const Words hooks{"parameters", "load",          "prepare",      "state", "before_enter",
                    "enter",      "before_forces", "after_forces", "start", "begin_step",
                    "end_step",   "measure",       "observables"};
  const Words traits{"conserves_momentum", "removes_drift", "needs_pressure", "rotates",
                     "prescribes_motion",  "is_overdamped", "is_heat_bath",   "is_long_ranged",
                     "is_symmetric"};
  Words words{""};
  for (const auto& file : source.files) add_identifiers(contents_of(file), words);
  words.emplace_back();

  const auto is_function = [&](std::size_t k) { return words[k - 1] == "void"; };
  const auto is_flag = [&](std::size_t k) { return words[k - 1] == "bool" && words[k - 2] == "constexpr"; };
  std::set<std::string> settled(hooks.begin(), hooks.end());  // known, used or warned of
  settled.insert(traits.begin(), traits.end());
  for (std::size_t k = 1; k < words.size(); ++k) {
    if (!is_function(k) && !is_flag(k)) settled.insert(words[k]);
  }
  std::vector<std::string> sentences;
  for (std::size_t k = 1; k + 1 < words.size(); ++k) {
    if (!settled.insert(words[k]).second) continue;
    const std::string hint = suggestion(words[k], is_function(k) ? hooks : traits);
    if (hint.ends_with('?') || words[k + 1] == "Particle" || words[k + 1] == "System") {
      sentences.push_back(fmt::format("{}: nothing uses `{}`, and the engine does not know that name{}",
                                      source.header().filename().string(), words[k], hint));
    }
  }
  return sentences;
}

}  // namespace perdure::engine
