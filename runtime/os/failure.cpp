#include "runtime/os/failure.hpp"

namespace perdure::engine {

void fail_check(const char* condition, const char* file, int line) {
  fail(Exit::bug, "internal check failed: {} ({}:{}). Please report this", condition, file, line);
}

}  // namespace perdure::engine
