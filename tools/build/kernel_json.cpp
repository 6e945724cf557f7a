#include "tools/build/kernel_json.hpp"

#include "runtime/exact/math.hpp"
#include "runtime/os/format.hpp"

namespace perdure::engine {

nlohmann::ordered_json default_of(const Parameter& parameter) {
  using Type = Parameter::Type;
  if (!parameter.fallback) return nullptr;
  const double value = *parameter.fallback;
  switch (parameter.type) {
    case Type::integer: return static_cast<std::int64_t>(value);
    case Type::boolean: return value != 0;
    case Type::vector32:
    case Type::vector64: return nlohmann::ordered_json::array({value, value, value});
    case Type::choice:
      if (value >= 0 && value < static_cast<double>(parameter.options.size()))
        return parameter.options[static_cast<std::size_t>(value)];
      return nullptr;
    default:
      return math::is_finite(value) ? nlohmann::ordered_json(value)
                                    : nlohmann::ordered_json(fmt::format("{}", value));
  }
}

std::string json_text(const nlohmann::ordered_json& json, int indent) {
  return json.dump(indent, ' ', false, nlohmann::ordered_json::error_handler_t::replace);
}

}  // namespace perdure::engine
