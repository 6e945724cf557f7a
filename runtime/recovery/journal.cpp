#include "runtime/recovery/journal.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <cstring>
#include <ctime>

#include "runtime/os/files.hpp"
#include "runtime/os/quote.hpp"

namespace perdure::engine {
namespace {

constexpr std::size_t number_bytes_max = 32;
constexpr std::size_t longest_text = 3000;  // so that one text cannot crowd out the keys after it

// Takes one character off the text, and returns it as it stands in a JSON string.
std::string_view take_escaped(std::string_view& text) {
  const auto first = static_cast<unsigned char>(text[0]);
  const std::size_t length = first_character_size(text);
  const std::string_view character = text.substr(0, length);
  text.remove_prefix(length == 0 ? 1 : length);
  if (first == '"') return "\\\"";
  if (first == '\\') return "\\\\";
  if (first == '\n') return "\\n";
  return first < 0x20 || length == 0 ? "?" : character;
}

}  // namespace

JournalEntry::JournalEntry(std::string_view event) {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  put("{\"event\":\"");
  put(event);
  put("\",\"time\":");
  put_number(now.tv_sec);
  put_number(1000 + now.tv_nsec / 1'000'000);
  line_[size_ - 4] = '.';
}

void JournalEntry::put(std::string_view raw) {
  std::memcpy(line_.data() + size_, raw.data(), raw.size());
  size_ += raw.size();
}

void JournalEntry::put_number(std::int64_t value) {
  size_ = std::to_chars(line_.data() + size_, line_.data() + line_.size(), value).ptr - line_.data();
}

bool JournalEntry::begin(std::string_view key) {
  if (size_ + key.size() + number_bytes_max > line_.size()) return false;
  put(",\"");
  put(key);
  put("\":");
  return true;
}

JournalEntry& JournalEntry::text(std::string_view key, std::string_view value) {
  if (!begin(key)) return *this;
  const std::size_t end = std::min(size_ + longest_text, line_.size() - 8);
  put("\"");
  while (!value.empty() && size_ < end) put(take_escaped(value));
  put("\"");
  return *this;
}

JournalEntry& JournalEntry::number(std::string_view key, std::int64_t value) {
  if (begin(key)) put_number(value);
  return *this;
}

JournalEntry& JournalEntry::real(std::string_view key, double value) {
  std::array<char, 32> digits{};
  if (begin(key)) put({digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr});
  return *this;
}

JournalEntry& JournalEntry::flag(std::string_view key, bool value) {
  if (begin(key)) put(value ? "true" : "false");
  return *this;
}

JournalEntry& JournalEntry::hex(std::string_view key, std::uint64_t value) {
  std::array<char, 16> digits{};
  for (std::size_t i = digits.size(); i-- > 0; value >>= 4) digits[i] = "0123456789abcdef"[value & 15];
  return text(key, {digits.data(), digits.size()});
}

Journal::Journal(std::string path) : path_(std::move(path)) {
  files::refuse_fifo(path_);
  file_ = open(path_.c_str(), O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
  if (file_ < 0) files::fail_on("open", path_, errno);
  const off_t size = lseek(file_, 0, SEEK_END);
  char last = 0;
  torn_ = size > 0 && (pread(file_, &last, 1, size - 1) != 1 || last != '\n');
}

Journal::~Journal() { close(file_); }

bool Journal::try_add(const JournalEntry& entry) noexcept {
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

void Journal::add(const JournalEntry& entry) {
  if (!try_add(entry)) files::fail_on("write", path_, errno);
}

std::string journal_path(const std::string& directory) { return directory + "/journal.jsonl"; }

}  // namespace perdure::engine
