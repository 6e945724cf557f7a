#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <cstdio>

#include "runtime/device/gpu.hpp"
#include "runtime/settings/setting.hpp"
#include "runtime/state/snapshot.hpp"
#include "tools/commands/command.hpp"
#include "tools/commands/current_failure.hpp"

namespace perdure::engine {
namespace {

struct CommandEntry {
  Topic topic;
  std::string name, summary;
  std::unique_ptr<Command> (*make)();
};

std::vector<CommandEntry>& entries() {
  static std::vector<CommandEntry> all;
  return all;
}

std::int64_t parse_integer(const std::string& name, const std::string& text) {
  std::int64_t value = 0;
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, value);
  if (result.ec != std::errc() || result.ptr != end) {
    fail(Exit::bad_input, "{} takes a whole number, not \"{}\"", name, text);
  }
  return value;
}

class Subcommand final : public Options {
 public:
  explicit Subcommand(CLI::App& app) : app_(app) {}

  void argument(const char* name, std::string& value, const char* help) override {
    app_.add_option(name, value, help)->type_name("")->required();
  }
  void optional_argument(const char* name, std::string& value, const char* help) override {
    app_.add_option(name, value, help)->type_name("");
  }
  void arguments(const char* name, std::vector<std::string>& values, const char* help) override {
    collect(name, values, help)->type_name("")->expected(1, -1)->allow_extra_args()->required();
  }
  void flag(const char* name, bool& value, const char* help) override { app_.add_flag(name, value, help); }
  void option(const char* name, const char* shape, std::string& value, const char* help) override {
    app_.add_option(name, value, help)->type_name(shape)->take_last();
  }
  void option(const char* name, const char* shape, std::optional<std::int64_t>& value,
              const char* help) override {
    const auto keep = [name, &value](const CLI::results_t& words) {
      value = parse_integer(name, words.back());
      return true;
    };
    app_.add_option(name, CLI::callback_t(keep), help)->type_name(shape)->take_last();
  }
  void repeated(const char* name, const char* shape, std::vector<std::string>& values,
                const char* help) override {
    collect(name, values, help)->type_name(shape)->take_all();
  }

 private:
  // Not CLI11's own vector option, which would split "[1,2]" and swallow the words that follow.
  CLI::Option* collect(const char* name, std::vector<std::string>& values, const char* help) {
    const auto keep = [&values](const CLI::results_t& words) {
      values = words;
      return true;
    };
    return app_.add_option(name, CLI::callback_t(keep), help);
  }

  CLI::App& app_;
};

void refuse_unknown_command(const std::string& word) {
  std::vector<std::string> names;
  for (const CommandEntry& entry : entries()) names.push_back(entry.name);
  if (word.starts_with('-') || std::count(names.begin(), names.end(), word) != 0) return;
  fail(Exit::bad_input, "there is no command \"{}\"{}", word, suggestion(word, names));
}

Exit dispatch(int argc, char** argv) {
  CLI::App app("Particle simulations that end on the same bits, however often they are killed.", "perdure");
  app.set_version_flag(
      "--version", fmt::format("perdure {} (numerics version {}, {})", program_version(), numerics_version,
                               PERDURE_CUDA && !has_cpu_only_kernels() ? "CPU and GPU" : "CPU only"));
  app.require_subcommand(0, 1);
  std::sort(entries().begin(), entries().end(), [](const CommandEntry& a, const CommandEntry& b) {
    return std::tie(a.topic, a.name) < std::tie(b.topic, b.name);
  });
  std::vector<std::pair<CLI::App*, std::unique_ptr<Command>>> commands;
  for (const CommandEntry& entry : entries()) {
    auto& [parser, command] =
        commands.emplace_back(app.add_subcommand(entry.name, entry.summary), entry.make());
    Subcommand options(*parser->group(entry.topic == Topic::internal ? "" : "Commands"));
    command->declare(options);
  }
  if (argc > 1) refuse_unknown_command(argv[1]);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return Exit::finished;
  } catch (const CLI::ParseError& error) {
    fail(Exit::bad_input, "{} (see --help)", error.what());
  }
  for (auto& [parser, command] : commands) {
    if (parser->parsed()) return command->run();
  }
  std::fputs(app.help().c_str(), stderr);
  return Exit::bad_input;
}

}  // namespace

void add_command(Topic topic, const char* name, const char* summary, std::unique_ptr<Command> (*make)()) {
  entries().push_back({topic, name, summary, make});
}

const char* program_version() { return PERDURE_VERSION; }

void run_command_line(int argc, char** argv) {
  Exit code = Exit::bug;
  try {
    code = dispatch(argc, argv);
    if ((std::fflush(stdout) != 0 || std::ferror(stdout) != 0) && code == Exit::finished) {
      fail(Exit::io_failed, "cannot write to standard output");
    }
  } catch (...) {
    const Failure failure = current_failure();
    std::fflush(stdout);
    std::fprintf(stderr, "perdure: error: %s\n", failure.what());
    code = failure.code();
  }
  // The exit handlers of HDF5 and CUDA can crash or hang after a failure.
  _exit(static_cast<int>(code));
}

}  // namespace perdure::engine
