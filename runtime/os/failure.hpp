#pragma once

// How the engine reports errors and warnings. An error is thrown with its message and its exit code.

#include <stdexcept>
#include <string>
#include <string_view>

#include "runtime/os/exit.hpp"
#include "runtime/os/format.hpp"

namespace perdure::engine {

// Every error is thrown as one of these, except a fatal GPU error or a hang, which must not unwind the stack.
class Failure : public std::runtime_error {
 public:
  Failure(Exit code, const std::string& message) : std::runtime_error(message), code_(code) {}
  Exit code() const { return code_; }

 private:
  Exit code_;
};

template <class... Args>
[[noreturn]] void fail(Exit code, fmt::format_string<Args...> format, Args&&... args) {
  throw Failure(code, fmt::format(format, std::forward<Args>(args)...));
}

// These serve code that knows what is wrong but chooses no exit code, such as all of physics/.
template <class... Args>
[[noreturn]] void refuse_input(fmt::format_string<Args...> format, Args&&... args) {
  fail(Exit::bad_input, format, std::forward<Args>(args)...);
}
template <class... Args>
[[noreturn]] void refuse_as_too_large(fmt::format_string<Args...> format, Args&&... args) {
  fail(Exit::does_not_fit, format, std::forward<Args>(args)...);
}
template <class... Args>
[[noreturn]] void refuse_saved_state(fmt::format_string<Args...> format, Args&&... args) {
  fail(Exit::no_usable_checkpoint, format, std::forward<Args>(args)...);
}

// Writes "perdure: warning: ..." to standard error.
void warn(std::string_view message);

[[noreturn]] void fail_check(const char* condition, const char* file, int line);

}  // namespace perdure::engine

// An assertion. It is for bugs, not for bad input, and stays on in release builds.
#define PERDURE_CHECK(condition) \
  ((condition) ? void() : ::perdure::engine::fail_check(#condition, __FILE__, __LINE__))
