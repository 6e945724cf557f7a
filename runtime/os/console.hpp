#pragma once

// Messages on standard output and standard error, in ways that are safe in a signal handler.

#include <array>
#include <cstddef>
#include <string>
#include <string_view>

namespace perdure::engine {

// Text that is formatted without the heap, and cut short if it is too long.
class FixedText {
 public:
  __attribute__((format(printf, 2, 3))) FixedText& add(const char* format, ...);
  FixedText& add_duration(double seconds);  // "3h50min", "2min05s", "1.2s"
  std::string_view view() const { return {text_.data(), size_}; }

 private:
  std::array<char, 4096> text_;
  std::size_t size_ = 0;
};

std::string duration_text(double seconds);
std::string size_text(double bytes);                        // "1.5 GiB"
std::string count_of(std::size_t count, const char* noun);  // "1 point", "2 points"

// A log must never hold up or end a run, so these drop whatever a closed or full stream does not take.
// They allocate nothing and take no lock.
void say(std::string_view line);                              // on standard output
void complain(std::string_view kind, std::string_view line);  // "perdure: <kind>: <line>" on standard error
void redraw(std::string_view bar);                            // on a terminal; the next line replaces it

// While this object lives, each line from its thread begins with the name, such as that of a sweep's point.
class LogPrefix {
 public:
  explicit LogPrefix(const char* name);  // may be null
  LogPrefix(const LogPrefix&) = delete;
  ~LogPrefix();

  static const char* current();

 private:
  const char* outer_;
};

}  // namespace perdure::engine
