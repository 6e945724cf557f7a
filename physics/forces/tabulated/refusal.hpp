#pragma once

#include "physics/api/kernel_setup.hpp"
#include "runtime/os/failure.hpp"

// The parser and the tabulator know nothing of the config. This adds the key to their messages.
namespace perdure::engine {

// Whether the key belongs to one type, pair of types, term or particle.
inline bool is_under_params(const Setting& setting) {
  const auto has = [&](const char* part) { return setting.key().find(part) != std::string::npos; };
  return has(".params.") || has(".terms.") || has(".particles.");
}

// Returns what `action` returns. If it fails, refuses `setting` with its message.
template <class Action>
auto refusing_at(const Setting& setting, const KernelSetup& setup, Action action) {
  try {
    return action();
  } catch (const Failure& failure) {
    const bool is_shared = !setup.subject.empty() && !is_under_params(setting);
    setting.refuse(is_shared ? fmt::format("for {}: {}", setup.subject, failure.what()) : failure.what());
  }
}

}  // namespace perdure::engine
