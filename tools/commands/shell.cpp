#include "tools/commands/shell.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xxhash.h>

#include <array>
#include <cstring>
#include <fstream>
#include <sstream>

#include "io/text/input_file.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine {

namespace fs = std::filesystem;

std::string contents_of(const fs::path& file) {
  const InputFile input(file);
  return input.head(input.size());
}

void write_text(const fs::path& file, const std::string& text) {
  std::ofstream stream(file);
  stream << text;
  stream.close();
  if (!stream) fail(Exit::io_failed, "cannot write {}: {}", file.string(), std::strerror(errno));
}

std::string hash_of(const Words& texts) {
  std::string all;
  for (const std::string& text : texts) all += fmt::format("{}:{}", text.size(), text);
  const XXH128_hash_t hash = XXH3_128bits(all.data(), all.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::optional<fs::path> find_program(const std::string& name) {
  std::istringstream folders(name.find('/') == std::string::npos ? environment("PATH") : ".");
  for (std::string folder; std::getline(folders, folder, ':');) {
    const fs::path path = fs::path(folder) / name;
    if (access(path.c_str(), X_OK) == 0 && fs::is_regular_file(path)) return fs::absolute(path);
  }
  return std::nullopt;
}

ProgramResult run_program(const Words& command) {
  std::vector<char*> arguments;
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);

  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0)
    fail(Exit::io_failed, "cannot make a pipe: {}", std::strerror(errno));
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_adddup2(&actions, ends[1], stream);
  pid_t child = 0;
  const int error = posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);

  std::string output;
  std::array<char, 4096> buffer{};
  while (true) {
    const ssize_t count = TEMP_FAILURE_RETRY(read(ends[0], buffer.data(), buffer.size()));
    if (count <= 0) break;
    output.append(buffer.data(), count);
  }
  close(ends[0]);
  if (error != 0) return {false, fmt::format("error: cannot run {}: {}\n", command[0], std::strerror(error))};
  int status = -1;
  TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  return {status == 0, output};
}

ScratchFolder::ScratchFolder(const fs::path& parent) {
  std::string name = parent / ".perdure-build-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    fail(Exit::io_failed, "cannot write in {}: {}", parent.string(), std::strerror(errno));
  }
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace perdure::engine
