#pragma once

#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>
#include <map>
#include <string>

#include "physics/system/system_view.hpp"
#include "runtime/os/failure.hpp"
#include "runtime/os/files.hpp"

namespace perdure::engine {

using files::Path;
using testing::HasSubstr;

// In memory where possible: these tests sync a great deal.
class Scratch {
 public:
  Scratch() {
    std::string name = (files::exists("/dev/shm") ? "/dev/shm/" : testing::TempDir()) + "perdure-XXXXXX";
    PERDURE_CHECK(mkdtemp(name.data()) != nullptr);
    path_ = name;
  }
  Scratch(const Scratch&) = delete;
  ~Scratch() { std::filesystem::remove_all(path_); }
  Path operator/(const char* name) const { return path_ / name; }

 private:
  Path path_;
};

// The message of the failure, which must have this code.
template <class Action>
std::string failure_of(Exit code, Action action) {
  try {
    action();
  } catch (const Failure& failure) {
    EXPECT_EQ(failure.code(), code) << failure.what();
    return failure.what();
  }
  ADD_FAILURE() << "nothing failed";
  return "";
}

inline std::string contents(const Path& path) { return files::read(path).value_or("(missing)"); }

inline std::map<std::string, std::string> tree(const Path& directory) {
  std::map<std::string, std::string> found;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(directory)) {
    if (entry.is_regular_file()) found[entry.path().lexically_relative(directory)] = contents(entry.path());
  }
  return found;
}

inline void flip_bit(const Path& path, std::size_t offset, int bit = 0) {
  std::string bytes = contents(path);
  bytes.at(offset) = static_cast<char>(bytes[offset] ^ (1 << bit));
  files::publish(path, bytes);
}

// Particles whose places depend on the step.
inline Snapshot system_at(std::int64_t step, int count = 100) {
  Configuration system{.box = {.lengths = {10, 11, 12}}, .type_names = {"A", "Bb"}};
  for (int i = 0; i < count; ++i) {
    system.ids.push_back(i + 1);
    system.types.push_back(i % 2);
    system.masses.push_back(1);
    system.positions.push_back({0.37 * i + 0.1 * static_cast<double>(step), 0.11 * i, -0.23 * i});
  }
  Snapshot snapshot = snapshot_of(system);
  snapshot.step = step;
  return snapshot;
}

}  // namespace perdure::engine
