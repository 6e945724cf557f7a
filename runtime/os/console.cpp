#include "runtime/os/console.hpp"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <climits>
#include <cmath>
#include <cstdarg>
#include <cstdio>
#include <utility>

namespace perdure::engine {
namespace {

std::atomic<bool> bar_is_shown = false;
thread_local const char* prefix_of_thread = nullptr;

void write_if_ready(int file, std::string_view text) {
  while (!text.empty()) {
    pollfd ready{file, POLLOUT, 0};
    if (poll(&ready, 1, 0) != 1 || (ready.revents & POLLOUT) == 0) return;
    const ssize_t written = write(file, text.data(), std::min<std::size_t>(text.size(), PIPE_BUF));
    if (written <= 0) return;
    text.remove_prefix(written);
  }
}

// A line goes out in one write where it fits, so that the lines of several ranks do not mix.
void write_line(int file, FixedText prefix, std::string_view line) {
  redraw("");
  if (prefix_of_thread != nullptr) prefix.add("%s: ", prefix_of_thread);
  if (line.size() < PIPE_BUF / 2)
    return write_if_ready(file, prefix.add("%.*s\n", int(line.size()), line.data()).view());
  for (const std::string_view part : {prefix.view(), line, std::string_view("\n")})
    write_if_ready(file, part);
}

}  // namespace

FixedText& FixedText::add(const char* format, ...) {
  std::va_list values;
  va_start(values, format);
  const int length = std::vsnprintf(text_.data() + size_, text_.size() - size_, format, values);
  va_end(values);
  size_ = std::min(size_ + std::max(length, 0), text_.size() - 1);
  return *this;
}

FixedText& FixedText::add_duration(double seconds) {
  if (seconds < 60) return add("%.1fs", std::max(seconds, 0.0));
  const long whole = std::lround(std::min(seconds, 1e15));
  if (whole < 3600) return add("%ldmin%02lds", whole / 60, whole % 60);
  if (whole < 86400) return add("%ldh%02ldmin", whole / 3600, whole / 60 % 60);
  return add("%ldd%02ldh", whole / 86400, whole / 3600 % 24);
}

std::string duration_text(double seconds) { return std::string(FixedText().add_duration(seconds).view()); }

std::string size_text(double bytes) {
  constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
  std::size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < units.size(); ++unit) bytes /= 1024;
  return std::string(FixedText().add("%.*f %s", unit == 0 ? 0 : 1, bytes, units[unit]).view());
}

std::string count_of(std::size_t count, const char* noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

void say(std::string_view line) { write_line(STDOUT_FILENO, {}, line); }

void complain(std::string_view kind, std::string_view line) {
  write_line(STDERR_FILENO, FixedText().add("perdure: %.*s: ", int(kind.size()), kind.data()), line);
}

LogPrefix::LogPrefix(const char* name) : outer_(std::exchange(prefix_of_thread, name)) {}
LogPrefix::~LogPrefix() { prefix_of_thread = outer_; }
const char* LogPrefix::current() { return prefix_of_thread; }

void redraw(std::string_view bar) {
  if (!bar_is_shown.exchange(!bar.empty()) && bar.empty()) return;
  write_if_ready(STDOUT_FILENO,
                 FixedText().add("\r%.*s\x1b[K", int(bar.size()), bar.empty() ? "" : bar.data()).view());
}

}  // namespace perdure::engine
