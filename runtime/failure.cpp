#include "runtime/failure.hpp"

#include <cstdio>

namespace perdure {

void warn(std::string_view message) {
  std::fprintf(stderr, "perdure: warning: %.*s\n", static_cast<int>(message.size()), message.data());
}

void fail_check(const char* condition, const char* file, int line) {
  fail(Exit::bug, "internal check failed: {} ({}:{}). Please report this", condition, file, line);
}

}  // namespace perdure
