#include "runtime/failure.hpp"

namespace perdure {

void fail_check(const char* condition, const char* file, int line) {
  fail(Exit::bug, "internal check failed: {} ({}:{}). Please report this", condition, file, line);
}

}  // namespace perdure
