#include "tools/build/architectures.hpp"

#include <algorithm>
#include <set>
#include <sstream>

#include "io/text/words.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine {
namespace {

// One entry of CMAKE_CUDA_ARCHITECTURES, such as "90-real", "120" or "native".
struct Architecture {
  explicit Architecture(const std::string& text)
      : name(text.substr(0, text.rfind('-'))),
        number(std::atoi(text.c_str())),
        has_machine_code(!text.ends_with("-virtual")),
        has_ptx(!text.ends_with("-real")),
        keyword(number == 0 ? text : "") {}

  // Machine code runs on later cards of the same major version, and PTX on all later ones.
  bool serves(int card) const { return number <= card && (has_ptx || number / 10 == card / 10); }

  Words flags() const {
    if (!keyword.empty()) return {"-arch=" + keyword};
    Words all;
    if (has_machine_code) all.push_back(fmt::format("-gencode=arch=compute_{0},code=sm_{0}", name));
    if (has_ptx) all.push_back(fmt::format("-gencode=arch=compute_{0},code=compute_{0}", name));
    return all;
  }

  std::string name;
  int number;
  bool has_machine_code, has_ptx;
  std::string keyword;
};

std::vector<int> cards_here() {
  const ProgramResult query = run_program({"nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"});
  std::vector<int> cards;
  std::istringstream lines(query.output);
  char point = 0;
  for (int major = 0, minor = 0; lines >> major >> point >> minor;) cards.push_back(10 * major + minor);
  if (!query.succeeded || cards.empty()) {
    fail(Exit::bad_input, "--arch native: nvidia-smi finds no GPU here; name one, as in --arch sm_90");
  }
  return cards;
}

std::vector<int> cards_named(const std::string& word) {
  if (word == "native") return cards_here();
  const auto number = word.starts_with("sm_") ? parse_integer(word.substr(3)) : std::nullopt;
  if (!number || *number < 10 || *number > 999) {
    fail(Exit::bad_input, "--arch takes auto alone, or native, all or a name such as sm_90, not {}",
         in_quotes(word));
  }
  return {static_cast<int>(*number)};
}

// CUDA 13 has dropped Volta, and Blackwell came with 12.8. PTX then stands in for the later cards.
Words known_to(const std::string& nvcc, const Words& architectures) {
  if (architectures.empty()) return {};
  const std::string listed = run_program({nvcc, "--list-gpu-code"}).output;
  Words known = architectures;
  std::erase_if(known, [&](const std::string& text) {
    const int number = Architecture(text).number;
    return number != 0 && listed.find(fmt::format("sm_{}\n", number)) == listed.npos;
  });
  if (known.empty()) return architectures;  // for nvcc to refuse
  if (known.back() != architectures.back()) known.back() = Architecture(known.back()).name;
  return known;
}

}  // namespace

Words architecture_flags(const Words& asked, const Words& built_in, const std::string& nvcc) {
  std::set<std::string> chosen;
  for (const std::string& word : asked.empty() ? Words{"all"} : asked) {
    if (word == "all") {
      for (const std::string& text : known_to(nvcc, built_in)) chosen.insert(text);
      continue;
    }
    if (built_in.empty() && word == "native") continue;
    for (const int card : cards_named(word)) {
      if (built_in.empty()) continue;  // one build script serves CPU-only installations too
      if (std::ranges::none_of(built_in,
                               [card](const std::string& text) { return Architecture(text).serves(card); })) {
        fail(Exit::bad_input,
             "Perdure's own kernels were not compiled for sm_{0}: build Perdure with {0} in "
             "CMAKE_CUDA_ARCHITECTURES",
             card);
      }
      chosen.insert(fmt::format("{}-real", card));
    }
  }
  std::set<std::string> flags;
  for (const std::string& text : chosen) {
    for (const std::string& flag : Architecture(text).flags()) flags.insert(flag);
  }
  return {flags.begin(), flags.end()};
}

}  // namespace perdure::engine
