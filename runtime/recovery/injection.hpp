#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace perdure::engine {

// A fault to rehearse, as in --inject KIND@STEP[:rank=N][:always].
struct Injection {
  enum class Kind { sticky, misaligned, trap, stall, kill, crash, flip_exponent, flip_low };
  Kind kind = Kind::sticky;
  std::int64_t step = 0;  // the fault happens on the way from the step before to this one
  bool always = false;
  std::string name;  // "sticky@100", by which the journal knows that it has fired
  int rank = 0;
};

// Fails with exit 2 if the text has another form.
Injection parse_injection(std::string_view text);

}  // namespace perdure::engine
