#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/settings/setting.hpp"

namespace perdure::engine {

// The keys that a config sets to their default values, as found by the code that reads them. Writing out a
// default changes no physics, so these keys are left out of the record that a resumed run must match.
class DefaultKeys {
 public:
  void add(const Setting& setting) { keys_.insert(setting.key()); }
  void add(const DefaultKeys& others) { keys_.insert(others.keys_.begin(), others.keys_.end()); }
  bool contains(const Setting& setting) const { return keys_.contains(setting.key()); }

  // Each returns the table's entry, or the fallback if there is none, and adds an entry that equals it.
  bool boolean_or(const Setting& table, std::string_view name, bool fallback);
  std::int64_t integer_or(const Setting& table, std::string_view name, std::int64_t fallback);
  double real_or(const Setting& table, std::string_view name, double fallback);
  int choice_or(const Setting& table, std::string_view name, const std::vector<std::string>& options,
                int fallback);

 private:
  template <class T>
  T add_if_equal(const Setting& table, std::string_view name, T value, T fallback);

  std::set<std::string> keys_;
};

}  // namespace perdure::engine
