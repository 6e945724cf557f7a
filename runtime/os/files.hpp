#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// Checked file operations. Every failure is exit 74, naming the file and the cause.
namespace perdure::engine::files {

using Path = std::filesystem::path;

// "cannot <verb> <path>: <what errno `error` means>"
[[noreturn]] void fail_on(std::string_view verb, const Path& path, int error);

// Opening a FIFO, or reading it, would wait for ever for its other end.
void refuse_fifo(const Path& path);

// An open file. Reading, writing and syncing allocate nothing. Two threads may use one at once.
class File {
 public:
  enum class Mode {
    read,
    update,   // must exist
    create,   // made if it is missing, else kept
    replace,  // made if it is missing, else emptied
    log,      // as create, for append()
  };

  File(Path path, Mode mode);
  File(File&& other) noexcept;
  File& operator=(File&& other) noexcept;
  ~File();  // closes without a check: call sync() or close() where the data matter

  const Path& path() const { return path_; }
  int descriptor() const { return descriptor_; }
  std::uint64_t size() const;

  // Returns the bytes read, which are fewer than asked for only at the end of the file.
  std::size_t read_at(std::uint64_t offset, std::span<std::byte> into) const;
  void write_at(std::uint64_t offset, std::span<const std::byte> bytes);
  void write_at(std::uint64_t offset, std::string_view text) { write_at(offset, as_bytes(std::span(text))); }
  void append(std::string_view text);  // Mode::log only; a failure may leave a part of the text
  void resize(std::uint64_t bytes);
  void sync();  // the contents; a new file's name also needs sync_directory
  void close();

 private:
  Path path_;
  int descriptor_;
};

bool exists(const Path& path);
// Also through links. False if either is missing.
bool is_same(const Path& a, const Path& b);
std::optional<std::string> read(const Path& path);     // nothing if it is missing
std::vector<std::string> list(const Path& directory);  // sorted names; none if it is missing

void make_directories(const Path& directory);  // durably; does nothing if it is there
void sync_directory(const Path& directory);
void rename(const Path& from, const Path& to);
void remove(const Path& path);  // a missing file is no error

// A file that appears whole or not at all, whenever the power fails. Write to path(), close, then publish.
class Draft {
 public:
  static constexpr std::string_view suffix = ".draft";

  explicit Draft(Path target);  // removes an earlier draft
  Draft(const Draft&) = delete;
  ~Draft();  // removes an unpublished draft, to give a full disk its space back

  const Path& path() const { return path_; }
  void publish();  // fsync, rename, fsync the directory

 private:
  Path target_, path_;
  bool renamed_ = false;
};

// Writes a whole file by way of a Draft.
void publish(const Path& target, std::string_view text);

// Renames to "<path>.<label>", or "<path>.<label>-2" and so on if that is taken, durably. Returns the name.
Path set_aside(const Path& path, std::string_view label);

// Shows the watchdog that file work advances. While this object lives, each operation of its thread (and each
// few megabytes of a long one) adds to `counter`.
class ProgressScope {
 public:
  explicit ProgressScope(std::atomic<std::uint64_t>& counter);
  ProgressScope(const ProgressScope&) = delete;
  ~ProgressScope();

 private:
  std::atomic<std::uint64_t>* outer_;
};

// Adds to that counter, after a file operation that a library made.
void note_progress();

}  // namespace perdure::engine::files
