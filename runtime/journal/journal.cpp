#include "runtime/journal/journal.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <cstring>
#include <ctime>

#include "runtime/failure.hpp"

namespace perdure {
namespace {

constexpr std::size_t room_for_a_number = 32;
constexpr std::size_t longest_text = 3000;  // so that one text cannot crowd out the keys after it

// The length of the valid UTF-8 sequence of two bytes or more that begins the text, or 0.
std::size_t sequence_length(std::string_view text) {
  const auto byte = [&](std::size_t i) { return static_cast<unsigned char>(text[i]); };
  const std::size_t length = byte(0) >= 0xf0 ? 4 : byte(0) >= 0xe0 ? 3 : 2;
  if (byte(0) < 0xc2 || byte(0) > 0xf4 || text.size() < length) return 0;
  std::uint32_t code = byte(0) & (0x7fU >> length);
  for (std::size_t i = 1; i < length; ++i) {
    if ((byte(i) & 0xc0) != 0x80) return 0;
    code = code << 6 | (byte(i) & 0x3f);
  }
  const std::uint32_t least = length == 4 ? 0x10000 : length == 3 ? 0x800 : 0x80;
  return code >= least && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) ? length : 0;
}

// Takes one character off the text, and returns it as it stands in a JSON string.
std::string_view take_escaped(std::string_view& text) {
  const auto first = static_cast<unsigned char>(text[0]);
  const std::size_t length = first < 0x80 ? 1 : sequence_length(text);
  const std::string_view character = text.substr(0, length);
  text.remove_prefix(length == 0 ? 1 : length);
  if (first == '"') return "\\\"";
  if (first == '\\') return "\\\\";
  if (first == '\n') return "\\n";
  return first < 0x20 || length == 0 ? "?" : character;
}

}  // namespace

Entry::Entry(std::string_view event) {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  put("{\"event\":\"");
  put(event);
  put("\",\"time\":");
  put_number(now.tv_sec);
  put_number(1000 + now.tv_nsec / 1'000'000);
  line_[size_ - 4] = '.';
}

void Entry::put(std::string_view raw) {
  std::memcpy(line_.data() + size_, raw.data(), raw.size());
  size_ += raw.size();
}

void Entry::put_number(std::int64_t value) {
  size_ = std::to_chars(line_.data() + size_, line_.data() + line_.size(), value).ptr - line_.data();
}

bool Entry::begin(std::string_view key) {
  if (size_ + key.size() + room_for_a_number > line_.size()) return false;
  put(",\"");
  put(key);
  put("\":");
  return true;
}

Entry& Entry::text(std::string_view key, std::string_view value) {
  if (!begin(key)) return *this;
  const std::size_t end = std::min(size_ + longest_text, line_.size() - 8);
  put("\"");
  while (!value.empty() && size_ < end) put(take_escaped(value));
  put("\"");
  return *this;
}

Entry& Entry::number(std::string_view key, std::int64_t value) {
  if (begin(key)) put_number(value);
  return *this;
}

Entry& Entry::flag(std::string_view key, bool value) {
  if (begin(key)) put(value ? "true" : "false");
  return *this;
}

Entry& Entry::hex(std::string_view key, std::uint64_t value) {
  std::array<char, 16> digits{};
  for (std::size_t i = digits.size(); i-- > 0; value >>= 4) digits[i] = "0123456789abcdef"[value & 15];
  return text(key, {digits.data(), digits.size()});
}

Journal::Journal(std::string path)
    : path_(std::move(path)), file_(open(path_.c_str(), O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0666)) {
  if (file_ < 0) fail(Exit::io_failed, "cannot open {}: {}", path_, std::strerror(errno));
  const off_t size = lseek(file_, 0, SEEK_END);
  char last = 0;
  torn_ = size > 0 && (pread(file_, &last, 1, size - 1) != 1 || last != '\n');
}

Journal::~Journal() { close(file_); }

bool Journal::add(const Entry& entry) noexcept {
  std::array<char, sizeof(entry.line_) + 3> line;
  std::size_t size = 0;
  const bool after_tear = torn_.exchange(false);
  if (after_tear) line[size++] = '\n';
  std::memcpy(line.data() + size, entry.line_.data(), entry.size_);
  size += entry.size_;
  line[size++] = '}';
  line[size++] = '\n';
  const ssize_t written = write(file_, line.data(), size);
  if (written == static_cast<ssize_t>(size)) return true;
  if (written > 0) errno = ENOSPC;
  if (written > 0 || after_tear) torn_ = true;
  return false;
}

void Journal::require(const Entry& entry) {
  if (!add(entry)) fail(Exit::io_failed, "cannot write {}: {}", path_, std::strerror(errno));
}

std::string journal_path(const std::string& directory) { return directory + "/journal.jsonl"; }

}  // namespace perdure
