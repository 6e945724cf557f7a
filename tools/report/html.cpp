#include "tools/report/html.hpp"

#include <algorithm>
#include <cstdint>

#include "runtime/os/quote.hpp"

namespace perdure::engine {
namespace {

std::string base64(std::string_view data) {
  constexpr std::string_view alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (std::size_t at = 0; at < data.size(); at += 3) {
    const std::string_view group = data.substr(at, 3);
    std::uint32_t bits = 0;
    for (std::size_t i = 0; i < 3; ++i)
      bits = bits << 8 | (i < group.size() ? static_cast<std::uint8_t>(group[i]) : 0);
    for (std::size_t i = 0; i < 4; ++i) text += i <= group.size() ? alphabet[bits >> (18 - 6 * i) & 63] : '=';
  }
  return text;
}

}  // namespace

Html Html::image(std::string_view png, std::string_view description) {
  Html tag;
  tag.markup_ =
      fmt::format(R"(<img alt="{}" src="data:image/png;base64,{}">)", escaped(description), base64(png));
  return tag;
}

std::string Html::escaped(std::string_view text) {
  constexpr std::size_t bytes_max = 8000;
  std::string result;
  while (!text.empty() && result.size() < bytes_max) {
    const std::string_view run = text.substr(0, text.find_first_of("\n\t"));
    for (const char c : printable(run, bytes_max)) {
      const bool is_special = std::string_view("&<>\"'").find(c) != std::string_view::npos;
      result += is_special ? fmt::format("&#{};", static_cast<int>(c)) : std::string(1, c);
    }
    result += text.substr(run.size(), 1);
    text.remove_prefix(std::min(run.size() + 1, text.size()));
  }
  return text.empty() ? result : result + "...";
}

}  // namespace perdure::engine
