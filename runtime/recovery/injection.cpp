#include "runtime/recovery/injection.hpp"

#include <algorithm>
#include <charconv>

#include "runtime/os/failure.hpp"
#include "runtime/os/quote.hpp"
#include "runtime/settings/setting.hpp"

namespace perdure::engine {

Injection parse_injection(std::string_view text) {
  const std::vector<std::string> kinds{"sticky", "misaligned", "trap",          "stall",
                                       "kill",   "crash",      "flip-exponent", "flip-low"};
  const std::string_view kind = text.substr(0, text.find('@'));
  const auto found = std::find(kinds.begin(), kinds.end(), kind);
  if (found == kinds.end()) {
    fail(Exit::bad_input, "--inject knows no fault {}{}", in_quotes(kind), suggestion(kind, kinds));
  }
  Injection injection{static_cast<Injection::Kind>(found - kinds.begin())};
  const char* end = text.data() + text.size();
  const auto number =
      std::from_chars(text.data() + std::min(kind.size() + 1, text.size()), end, injection.step);
  std::string_view rest(number.ptr, end);
  if (constexpr std::string_view key = ":rank="; rest.starts_with(key)) {
    const auto rank = std::from_chars(rest.data() + key.size(), end, injection.rank);
    if (rank.ec == std::errc() && injection.rank >= 0) rest = {rank.ptr, end};
  }
  injection.always = rest == ":always";
  if (number.ec != std::errc() || injection.step < 0 || !(rest.empty() || injection.always)) {
    fail(Exit::bad_input,
         "--inject takes KIND@STEP or KIND@STEP:always, not {}; a rank goes after the step, as in "
         "kill@100:rank=2",
         in_quotes(text));
  }
  injection.name = fmt::format("{}@{}", kind, injection.step);
  if (injection.rank != 0) injection.name += fmt::format(":rank={}", injection.rank);
  return injection;
}

}  // namespace perdure::engine
