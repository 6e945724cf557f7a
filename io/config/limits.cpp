#include "io/config/limits.hpp"

#include <algorithm>
#include <limits>

#include "runtime/os/format.hpp"
#include "runtime/os/quote.hpp"

namespace perdure::engine {

std::string name_problem(std::string_view name) {
  if (name.empty()) return "a name must not be empty";
  if (name.size() > 255) return "the name " + in_quotes(name) + " is longer than 255 bytes";
  if (!is_utf8(name)) return "the name " + in_quotes(name) + " is not UTF-8; save the file as UTF-8";
  if (printable(name, name.size()) != name) return "the name " + in_quotes(name) + " has a control character";
  return "";
}

std::string names_problem(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    if (std::string problem = name_problem(name); !problem.empty()) return problem;
  }
  std::vector<std::string> sorted = names;
  std::ranges::sort(sorted);
  const auto duplicate = std::ranges::adjacent_find(sorted);
  return duplicate == sorted.end() ? "" : "two types are named " + in_quotes(*duplicate);
}

// Within these bounds a volume, and the square of a distance, fit in single precision.
std::string box_problem(const Box& box) {
  for (int axis = 0; axis < 3; ++axis) {
    const double length = box.lengths[axis];
    if (!(length >= 1e-12 && length <= 1e12)) {
      return fmt::format("the box's length along {} is {:g}, and must be from 1e-12 to 1e12", "xyz"[axis],
                         length);
    }
    if (!(math::abs(box.origin[axis]) <= 1e9 * length))
      return "the box lies over 1e9 of its lengths from the origin";
  }
  const bool is_tilt_allowed = math::abs(box.xy) <= 1e3 * box.lengths.x &&
                               math::abs(box.xz) <= 1e3 * box.lengths.x &&
                               math::abs(box.yz) <= 1e3 * box.lengths.y;
  return is_tilt_allowed ? "" : "the box is tilted by over 1000 of its lengths";
}

std::optional<Real> checked_single(double value) {
  if (!(math::abs(value) <= std::numeric_limits<Real>::max())) return std::nullopt;
  return static_cast<Real>(value);
}

std::optional<Real> checked_size(double value) {
  return value >= 1e-30 && value <= 1e30 ? checked_single(value) : std::nullopt;
}

}  // namespace perdure::engine
