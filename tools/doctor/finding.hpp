#pragma once

// The results of `perdure doctor`, and their forms as a table, a line and JSON.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace perdure::engine::doctor {

enum class Verdict { ok, warning, failed };

using Fact = std::variant<bool, std::int64_t, double, std::string>;

// The outcome of one check. The message of a warning or a failure says what to do.
struct Finding {
  std::string check;
  Verdict verdict = Verdict::ok;
  std::string message;
  std::map<std::string, Fact> facts;
  std::optional<int> gpu;
};

using Findings = std::vector<Finding>;

// One line, for the pipe from a child process.
std::string encode(const Finding& finding);
Finding decode(const std::string& line);

struct Report {
  std::string host;
  std::optional<int> rank;  // on this node, under a launcher
  Findings findings;

  Verdict verdict() const;
  std::string as_table() const;
  std::string as_line() const;
  std::string as_json() const;
};

}  // namespace perdure::engine::doctor
