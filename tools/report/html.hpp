#pragma once

#include <string>
#include <string_view>
#include <type_traits>

#include "runtime/os/failure.hpp"

namespace perdure::engine {

// Markup. Only a literal format can make some, and it escapes every text that is put into it:
//   Html("<td title=\"{}\">{}</td>", users_text, other_html)
class Html {
  template <class T>
  using Safe = std::conditional_t<std::is_arithmetic_v<T> && !std::is_same_v<T, char>, T, std::string>;

 public:
  Html() = default;
  template <class... Args>
  explicit Html(fmt::format_string<Safe<Args>...> format, const Args&... args)
      : markup_(fmt::format(format, safe(args)...)) {}

  template <class... Args>
  Html& add(fmt::format_string<Safe<Args>...> format, const Args&... args) {
    return *this += Html(format, args...);
  }
  Html& operator+=(const Html& more) {
    markup_ += more.markup_;
    return *this;
  }

  static Html image(std::string_view png, std::string_view description);

  bool empty() const { return markup_.empty(); }
  const std::string& markup() const { return markup_; }

 private:
  // Also shows control characters and broken UTF-8 as \xNN, and cuts a text of many kilobytes.
  static std::string escaped(std::string_view text);

  template <class T>
  static Safe<T> safe(const T& value) {
    if constexpr (std::is_same_v<T, Html>) {
      return value.markup_;
    } else if constexpr (std::is_arithmetic_v<T>) {
      return value;
    } else {
      return escaped(value);
    }
  }

  std::string markup_;
};

}  // namespace perdure::engine
