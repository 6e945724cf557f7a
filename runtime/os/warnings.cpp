#include "runtime/os/warnings.hpp"

#include <atomic>
#include <cstdio>
#include <mutex>
#include <set>

#include "runtime/os/failure.hpp"

namespace perdure::engine {
namespace {

std::atomic<bool> drops_repeats = false;
thread_local bool is_muted = false;

bool is_new(std::string_view message) {
  static std::mutex mutex;
  static std::set<std::string> said;
  const std::lock_guard lock(mutex);
  return said.emplace(message).second;
}

}  // namespace

void drop_repeated_warnings() { drops_repeats = true; }

MutedWarnings::MutedWarnings() { is_muted = true; }

MutedWarnings::~MutedWarnings() { is_muted = false; }

void warn(std::string_view message) {
  if (is_muted || (drops_repeats && !is_new(message))) return;
  std::fprintf(stderr, "perdure: warning: %.*s\n", static_cast<int>(message.size()), message.data());
}

}  // namespace perdure::engine
