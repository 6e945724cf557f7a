#include "io/text/line_reader.hpp"

#include <fcntl.h>
#include <zlib.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "runtime/os/failure.hpp"

namespace perdure::engine {
namespace {

constexpr unsigned block_bytes = 1U << 17;
constexpr std::uint64_t deflate_ratio_max = 1032;

}  // namespace

std::string_view encoding_problem(std::string_view start) {
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) return "is UTF-16; save it as UTF-8";
  if (start.starts_with("BZh91AY") ||
      start.starts_with("\xFD"
                        "7zXZ") ||
      start.starts_with("\x28\xB5\x2F\xFD") || start.starts_with("PK\x03\x04")) {
    return "is compressed, but not with gzip; unpack it first";
  }
  if (start.substr(0, 256).find('\0') != std::string_view::npos)
    return "is not a UTF-8 text file: it has NUL bytes";
  return "";
}

LineReader::LineReader(const std::string& path)
    : file_(path), stream_(gzdopen(::fcntl(file_.descriptor(), F_DUPFD_CLOEXEC, 0), "rb"), gzclose) {
  if (!stream_) fail(Exit::io_failed, "cannot read {}: {}", name(), std::strerror(errno));
  gzbuffer(stream_.get(), block_bytes);
  refill();
  bytes_max_ = file_.size() * (gzdirect(stream_.get()) != 0 ? 1 : deflate_ratio_max);
  if (const auto problem = encoding_problem(buffer_); !problem.empty()) file_.refuse(problem);
  start_ = buffer_.size() - without_byte_order_mark(buffer_).size();
}

bool LineReader::refill() {
  buffer_.erase(0, start_);
  start_ = 0;
  const std::size_t kept = buffer_.size();
  buffer_.resize(kept + block_bytes);
  const int count = gzread(stream_.get(), buffer_.data() + kept, block_bytes);
  int error = Z_OK;
  gzerror(stream_.get(), &error);
  if (error == Z_ERRNO) fail(Exit::io_failed, "cannot read {}: {}", name(), std::strerror(errno));
  if (error != Z_OK || count < 0) file_.refuse("the gzip data are damaged or cut short");
  buffer_.resize(kept + static_cast<std::size_t>(count));
  return count > 0;
}

bool LineReader::next() {
  is_split_ = false;
  line_ = {};
  std::size_t length = 0;
  // Reads past the line's end, to see the LF of a CRLF.
  do {
    const std::string_view rest = std::string_view(buffer_).substr(start_);
    while (length < rest.size() && rest[length] != '\n' && rest[length] != '\r') ++length;
    if (length > line_bytes_max) refuse_at(number_ + 1, "the line is longer than 16 MiB");
  } while (start_ + length + 2 > buffer_.size() && refill());
  const std::string_view rest = std::string_view(buffer_).substr(start_);
  if (rest.empty()) return false;
  line_ = rest.substr(0, length);
  start_ += length + (length == rest.size() ? 0 : rest.substr(length).starts_with("\r\n") ? 2 : 1);
  ++number_;
  return true;
}

bool LineReader::next_with_words() {
  while (next()) {
    if (!words().empty()) return true;
  }
  return false;
}

std::string_view LineReader::next_block() {
  if (start_ == buffer_.size()) refill();
  return std::string_view(buffer_).substr(std::exchange(start_, buffer_.size()));
}

const std::vector<std::string_view>& LineReader::words() {
  if (!is_split_) split_words(line_.substr(0, line_.find('#')), words_);
  is_split_ = true;
  return words_;
}

std::string_view LineReader::comment() const {
  const std::size_t mark = line_.find('#');
  return mark == std::string_view::npos ? "" : trimmed(line_.substr(mark + 1));
}

double LineReader::real(std::string_view word, std::string_view what) const {
  const auto value = parse_real(word);
  if (!value) refuse(fmt::format("{} must be a finite number, but is {}", what, in_quotes(word)));
  return *value;
}

std::int64_t LineReader::integer(std::string_view word, std::string_view what, std::int64_t least,
                                 std::int64_t most) const {
  const auto value = parse_integer(word);
  if (!value) refuse(fmt::format("{} must be a whole number, but is {}", what, in_quotes(word)));
  if (*value < least) refuse(fmt::format("{} must be at least {}, but is {}", what, least, *value));
  if (*value > most) refuse(fmt::format("{} must be at most {}, but is {}", what, most, *value));
  return *value;
}

void LineReader::refuse_at(std::int64_t line, std::string_view why) const {
  if (line == 0) file_.refuse(why);
  fail(Exit::bad_input, "{}:{}: {}", name(), line, why);
}

}  // namespace perdure::engine
