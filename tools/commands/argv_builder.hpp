#pragma once

#include "tools/commands/command.hpp"

namespace perdure::engine {

// Turns a command's options back into command-line words, for another process. It leaves out positional
// arguments.
class ArgvBuilder final : public Options {
 public:
  std::vector<std::string> words;

  void argument(const char*, std::string&, const char*) override {}
  void optional_argument(const char*, std::string&, const char*) override {}
  void arguments(const char*, std::vector<std::string>&, const char*) override {}

  void flag(const char* name, bool& value, const char*) override {
    if (value) words.emplace_back(name);
  }
  void option(const char* name, const char*, std::string& value, const char*) override {
    if (!value.empty()) words.push_back(name + ("=" + value));
  }
  void option(const char* name, const char*, std::optional<std::int64_t>& value, const char*) override {
    if (value) words.push_back(name + ("=" + std::to_string(*value)));
  }
  void repeated(const char* name, const char*, std::vector<std::string>& values, const char*) override {
    for (const std::string& value : values) words.push_back(name + ("=" + value));
  }
};

}  // namespace perdure::engine
