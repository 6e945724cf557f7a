#include "runtime/os/quote.hpp"

#include <utf8.h>

#include "runtime/os/format.hpp"

namespace perdure::engine {
namespace {

bool is_control(std::string_view character) {
  const auto last = static_cast<unsigned char>(character.back());
  return character.size() == 1 ? last < 0x20 || last == 0x7F : character[0] == '\xC2' && last < 0xA0;
}

}  // namespace

std::string printable(std::string_view text, std::size_t bytes_max) {
  std::string result;
  while (!text.empty() && result.size() < bytes_max) {
    std::size_t size = first_character_size(text);
    if (size == 0 || is_control(text.substr(0, size))) {
      result += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
      size = 1;
    } else {
      result += text.substr(0, size);
    }
    text.remove_prefix(size);
  }
  return text.empty() ? result : result + "...";
}

std::string in_quotes(std::string_view word) { return '"' + printable(word, 60) + '"'; }

bool is_utf8(std::string_view text) { return utf8::is_valid(text.begin(), text.end()); }

std::size_t first_character_size(std::string_view text) {
  constexpr std::size_t character_bytes_max = 4;
  const std::string_view head = text.substr(0, character_bytes_max);
  auto next = head.begin();
  if (utf8::find_invalid(head.begin(), head.end()) != next) utf8::unchecked::next(next);
  return next - head.begin();
}

}  // namespace perdure::engine
