#include "runtime/os/files.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>
#include <utility>

#include "runtime/os/failure.hpp"

namespace perdure::engine::files {
namespace {

// Long transfers go in pieces, so that a slow disk can be told from a stuck one.
constexpr std::size_t piece_bytes = std::size_t{4} << 20;

thread_local std::atomic<std::uint64_t>* progress_counter = nullptr;

template <class Call>
auto uninterrupted(Call call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  note_progress();
  return result;
}

template <class Call>
auto checked(const char* verb, const Path& path, Call call) {
  const auto result = uninterrupted(call);
  if (result < 0) fail_on(verb, path, errno);
  return result;
}

// `put(done, count)` writes some of the bytes that follow the first `done`.
template <class Put>
void write_all(const Path& path, std::size_t total, Put put) {
  for (std::size_t done = 0; done < total;) {
    const auto count = checked("write", path, [&] { return put(done, std::min(piece_bytes, total - done)); });
    if (count == 0) fail_on("write", path, ENOSPC);
    done += count;
  }
}

int flags_of(File::Mode mode) {
  switch (mode) {
    case File::Mode::read: return O_RDONLY;
    case File::Mode::update: return O_RDWR;
    case File::Mode::create: return O_RDWR | O_CREAT;
    case File::Mode::replace: return O_RDWR | O_CREAT | O_TRUNC;
    default: return O_RDWR | O_CREAT | O_APPEND;
  }
}

Path parent_of(const Path& path) { return path.has_parent_path() ? path.parent_path() : "."; }

}  // namespace

void fail_on(std::string_view verb, const Path& path, int error) {
  fail(Exit::io_failed, "cannot {} {}: {}", verb, path.string(), std::generic_category().message(error));
}

void refuse_fifo(const Path& path) {
  // Any other trouble is left to the opening that follows.
  if (struct stat status{}; ::fstatat(AT_FDCWD, path.c_str(), &status, 0) == 0 && S_ISFIFO(status.st_mode))
    fail(Exit::io_failed, "cannot open {}: it is a FIFO, not a regular file", path.string());
}

File::File(Path path, Mode mode) : path_(std::move(path)) {
  refuse_fifo(path_);
  descriptor_ =
      checked("open", path_, [&] { return ::open(path_.c_str(), flags_of(mode) | O_CLOEXEC, 0666); });
}

File::File(File&& other) noexcept
    : path_(std::move(other.path_)), descriptor_(std::exchange(other.descriptor_, -1)) {}

File& File::operator=(File&& other) noexcept {
  std::swap(path_, other.path_);
  std::swap(descriptor_, other.descriptor_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

std::uint64_t File::size() const {
  struct stat status {};
  checked("examine", path_, [&] { return ::fstat(descriptor_, &status); });
  return status.st_size;
}

std::size_t File::read_at(std::uint64_t offset, std::span<std::byte> into) const {
  std::size_t done = 0;
  while (done < into.size()) {
    const auto count = checked("read", path_, [&] {
      return ::pread(descriptor_, &into[done], std::min(piece_bytes, into.size() - done),
                     static_cast<off_t>(offset + done));
    });
    if (count == 0) break;
    done += count;
  }
  return done;
}

void File::write_at(std::uint64_t offset, std::span<const std::byte> bytes) {
  write_all(path_, bytes.size(), [&](std::size_t done, std::size_t count) {
    return ::pwrite(descriptor_, &bytes[done], count, static_cast<off_t>(offset + done));
  });
}

void File::append(std::string_view text) {
  write_all(path_, text.size(),
            [&](std::size_t done, std::size_t count) { return ::write(descriptor_, &text[done], count); });
}

void File::resize(std::uint64_t bytes) {
  checked("resize", path_, [&] { return ::ftruncate(descriptor_, static_cast<off_t>(bytes)); });
}

void File::sync() {
  checked("sync", path_, [&] { return ::fsync(descriptor_); });
}

void File::close() {
  // Linux frees the descriptor even when close is interrupted.
  if (::close(std::exchange(descriptor_, -1)) < 0 && errno != EINTR) fail_on("close", path_, errno);
}

bool is_same(const Path& a, const Path& b) {
  std::error_code missing;
  return std::filesystem::equivalent(a, b, missing);
}

bool exists(const Path& path) {
  struct stat status {};
  if (uninterrupted([&] { return ::stat(path.c_str(), &status); }) == 0) return true;
  if (errno != ENOENT && errno != ENOTDIR) fail_on("examine", path, errno);
  return false;
}

std::optional<std::string> read(const Path& path) {
  if (!files::exists(path)) return std::nullopt;
  const File file(path, File::Mode::read);
  std::string text(file.size(), '\0');
  text.resize(file.read_at(0, as_writable_bytes(std::span(text))));
  return text;
}

std::vector<std::string> list(const Path& directory) {
  const auto close = [](DIR* stream) { ::closedir(stream); };
  const std::unique_ptr<DIR, decltype(close)> stream(::opendir(directory.c_str()));
  if (!stream && errno == ENOENT) return {};
  if (!stream) fail_on("list", directory, errno);
  std::vector<std::string> names;
  while (true) {
    errno = 0;
    const dirent* entry = ::readdir(stream.get());
    if (entry == nullptr) break;
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  if (errno != 0) fail_on("list", directory, errno);
  std::sort(names.begin(), names.end());
  return names;
}

void make_directories(const Path& directory) {
  if (directory.empty() || files::exists(directory)) return;
  make_directories(directory.parent_path());
  if (uninterrupted([&] { return ::mkdir(directory.c_str(), 0777); }) < 0 && errno != EEXIST) {
    fail_on("make the directory", directory, errno);
  }
  sync_directory(parent_of(directory));
}

void sync_directory(const Path& directory) {
  const File opened(directory, File::Mode::read);
  // Some network file systems have no such call, because they change directories synchronously.
  if (uninterrupted([&] { return ::fsync(opened.descriptor()); }) < 0 && errno != EINVAL &&
      errno != ENOTSUP) {
    fail_on("sync", directory, errno);
  }
}

void rename(const Path& from, const Path& to) {
  checked("rename", from, [&] { return std::rename(from.c_str(), to.c_str()); });
}

void remove(const Path& path) {
  if (uninterrupted([&] { return ::unlink(path.c_str()); }) < 0 && errno != ENOENT) {
    fail_on("remove", path, errno);
  }
}

Draft::Draft(Path target) : target_(std::move(target)), path_(Path(target_) += suffix) {
  files::remove(path_);
}

Draft::~Draft() {
  if (!renamed_) ::unlink(path_.c_str());
}

void Draft::publish() {
  File file(path_, File::Mode::update);
  file.sync();
  file.close();
  files::rename(path_, target_);
  renamed_ = true;
  sync_directory(parent_of(target_));
}

void publish(const Path& target, std::string_view text) {
  Draft draft(target);
  File file(draft.path(), File::Mode::replace);
  file.write_at(0, text);
  file.close();
  draft.publish();
}

Path set_aside(const Path& path, std::string_view label) {
  Path name = fmt::format("{}.{}", path.string(), label);
  for (int n = 2; files::exists(name); ++n) name = fmt::format("{}.{}-{}", path.string(), label, n);
  files::rename(path, name);
  sync_directory(parent_of(path));
  return name;
}

ProgressScope::ProgressScope(std::atomic<std::uint64_t>& counter)
    : outer_(std::exchange(progress_counter, &counter)) {}

ProgressScope::~ProgressScope() { progress_counter = outer_; }

void note_progress() {
  if (progress_counter != nullptr) progress_counter->fetch_add(1, std::memory_order_relaxed);
}

}  // namespace perdure::engine::files
