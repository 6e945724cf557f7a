#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace perdure {

// A value of the config, or a list or table of values, with the place where it was written. It never changes,
// so copies are cheap. Asking for the wrong kind of value is an input error that names the file, line and
// key.
class Setting {
 public:
  enum class Kind { boolean, integer, real, text, list, table };
  struct Node;

  Setting();  // an empty table
  explicit Setting(std::shared_ptr<const Node> node);

  Kind kind() const;
  const std::string& name() const;  // "epsilon"
  const std::string& key() const;   // "force.0.params.A.B.epsilon"

  bool boolean() const;
  std::int64_t integer() const;  // also from a real that is whole, such as 1e6
  double real() const;           // also from an integer; always finite
  std::int64_t integer_in(std::int64_t least, std::int64_t most) const;
  double positive() const;
  double non_negative() const;
  const std::string& text() const;
  std::string path() const;  // a text, taken relative to the config's folder
  // The index of this text among the options.
  int choice(const std::vector<std::string>& options) const;
  const std::vector<Setting>& list() const;
  const std::vector<Setting>& entries() const;  // of a table, sorted by name

  std::optional<Setting> find(std::string_view name) const;
  Setting at(std::string_view name) const;
  // Refuses any other entry, suggesting the nearest name. Call it before at(): a typo explains a missing key.
  void allow_only(const std::vector<std::string>& names) const;

  // Each returns the entry of this name, or the fallback if the table has none.
  bool boolean_or(std::string_view name, bool fallback) const;
  std::int64_t integer_or(std::string_view name, std::int64_t fallback) const;
  double real_or(std::string_view name, double fallback) const;
  int choice_or(std::string_view name, const std::vector<std::string>& options, int fallback) const;

  // Fails with the input error "melt.toml:12: stage.0.dt: <why>".
  [[noreturn]] void refuse(std::string_view why) const;

 private:
  std::shared_ptr<const Node> node_;
};

namespace engine {

// The end of a message about an unknown name: "; did you mean "x"?" if one is similar, or else all the names.
std::string suggestion(std::string_view wrong, const std::vector<std::string>& names);

}  // namespace engine

}  // namespace perdure
