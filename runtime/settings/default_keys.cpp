#include "runtime/settings/default_keys.hpp"

namespace perdure::engine {

template <class T>
T DefaultKeys::add_if_equal(const Setting& table, std::string_view name, T value, T fallback) {
  if (const auto entry = table.find(name); entry && value == fallback) add(*entry);
  return value;
}

bool DefaultKeys::boolean_or(const Setting& table, std::string_view name, bool fallback) {
  return add_if_equal(table, name, table.boolean_or(name, fallback), fallback);
}

std::int64_t DefaultKeys::integer_or(const Setting& table, std::string_view name, std::int64_t fallback) {
  return add_if_equal(table, name, table.integer_or(name, fallback), fallback);
}

double DefaultKeys::real_or(const Setting& table, std::string_view name, double fallback) {
  return add_if_equal(table, name, table.real_or(name, fallback), fallback);
}

int DefaultKeys::choice_or(const Setting& table, std::string_view name,
                           const std::vector<std::string>& options, int fallback) {
  return add_if_equal(table, name, table.choice_or(name, options, fallback), fallback);
}

}  // namespace perdure::engine
