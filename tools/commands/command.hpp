#pragma once

// The interface of a subcommand of `perdure`. This folder holds what all commands share; each command is a
// file NAME_command.cpp in the folder of its subject, and registers itself.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/os/exit.hpp"

namespace perdure::engine {

// Ties a command's arguments to its members. Names are as typed: "CONFIG", "--dir", "-o,--output".
class Options {
 public:
  virtual ~Options() = default;

  virtual void argument(const char* name, std::string& value, const char* help) = 0;
  virtual void optional_argument(const char* name, std::string& value, const char* help) = 0;
  virtual void arguments(const char* name, std::vector<std::string>& values,
                         const char* help) = 0;  // 1 or more

  virtual void flag(const char* name, bool& value, const char* help) = 0;
  // `shape` stands for the value in the help, such as "DIR".
  virtual void option(const char* name, const char* shape, std::string& value, const char* help) = 0;
  virtual void option(const char* name, const char* shape, std::optional<std::int64_t>& value,
                      const char* help) = 0;
  virtual void repeated(const char* name, const char* shape, std::vector<std::string>& values,
                        const char* help) = 0;
};

class Command {
 public:
  virtual ~Command() = default;
  virtual void declare(Options& options) = 0;
  // May throw a Failure instead. The process then leaves by _exit.
  virtual Exit run() = 0;
};

// Where a command stands in the help. An internal one is not there.
enum class Topic { running, checking, kernels, results, internal };

void add_command(Topic topic, const char* name, const char* summary, std::unique_ptr<Command> (*make)());

// Registers a command. Put one at namespace scope in the command's own file:
//   const Registered<Doctor> doctor(Topic::checking, "doctor", "Check this node");
template <class C>
struct Registered {
  Registered(Topic topic, const char* name, const char* summary) {
    add_command(topic, name, summary, []() -> std::unique_ptr<Command> { return std::make_unique<C>(); });
  }
};

const char* program_version();

[[noreturn]] void run_command_line(int argc, char** argv);

}  // namespace perdure::engine
