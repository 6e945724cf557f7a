#pragma once

#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>

#include "io/config/toml.hpp"
#include "io/input/build_system.hpp"
#include "io/potentials/potential_files.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine {

inline Config load_config(const std::string& path, const std::vector<std::string>& overrides = {}) {
  return config_from(read_config_draft(path, folder_of(path), overrides).finish(), potential_files());
}

using testing::HasSubstr;

// A test with a folder of its own.
class InputTest : public testing::Test {
 protected:
  InputTest() { std::filesystem::create_directories(folder_); }
  ~InputTest() override { std::filesystem::remove_all(folder_); }

  std::string write(const std::string& name, const std::string& text) const {
    std::ofstream(folder_ + name, std::ios::binary) << text;
    return folder_ + name;
  }

  Config load(const std::string& text, const std::vector<std::string>& overrides = {}) const {
    return load_config(write("melt.toml", text), overrides);
  }

  // `keys` are the lines of [system].
  Configuration system_of(const std::string& keys, const std::vector<std::string>& overrides = {}) const {
    return build_system(load("[system]\n" + keys, overrides));
  }

  const std::string folder_ = fmt::format("{}perdure é {}/", testing::TempDir(), getpid());
};

// The message of the exit 2 that `work` ends in.
template <class Work>
std::string refusal(Work work) {
  try {
    work();
  } catch (const Failure& failure) {
    EXPECT_EQ(failure.code(), Exit::bad_input) << failure.what();
    return failure.what();
  }
  return "(accepted)";
}

inline std::string replaced(std::string text, const std::string& from, const std::string& to) {
  EXPECT_THAT(text, HasSubstr(from));
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

inline const std::string liquid = R"(seed = 7
[system]
lattice = "fcc"
cells = [2, 2, 2]
number_density = 0.8
[[force]]
kind = "lj"
cutoff = 2.5
params.A.B = { epsilon = 1.0, sigma = 1.0 }
[[stage]]
name = "quench"
steps = 100
dt = 0.005
integrator = { kind = "langevin", temperature = { from = 2.0, to = 0.5 } }
[[stage]]
steps = 1e3
dt = 0.005
integrator = { kind = "nve" }
)";

}  // namespace perdure::engine
