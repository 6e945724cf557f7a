#include "runtime/directory_lock.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <thread>

#include "runtime/failure.hpp"

namespace perdure {
namespace {

constexpr const char* lock_name = "lock";

files::File open_lock(const files::Path& directory) {
  files::make_directories(directory);
  return {directory / lock_name, files::File::Mode::create};
}

// Locks of open files do not tell their owner's process id, so it is the length of the locked range.
struct flock range_of(pid_t process) {
  return {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = 0, .l_len = process};
}

bool has_no_locks(int error) { return error == ENOSYS || error == ENOTSUP; }

std::optional<std::string> owner_of(const files::File& file) {
  struct flock range = range_of(1);
  if (::fcntl(file.descriptor(), F_OFD_GETLK, &range) < 0) {
    if (has_no_locks(errno)) return std::nullopt;
    files::fail_on("test the lock", file.path(), errno);
  }
  if (range.l_type == F_UNLCK) return std::nullopt;
  const std::string process = range.l_len > 0 ? fmt::format("process {}", range.l_len) : "another process";
  std::string signature(512, '\0');
  signature.resize(file.read_at(0, as_writable_bytes(std::span(signature))));
  return signature.starts_with(process + " on ") ? signature.substr(0, signature.find('\n')) : process;
}

}  // namespace

DirectoryLock::DirectoryLock(const files::Path& directory, std::chrono::milliseconds patience)
    : file_(open_lock(directory)) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  struct flock range = range_of(::getpid());
  while (::fcntl(file_.descriptor(), F_OFD_SETLK, &range) < 0) {
    if (has_no_locks(errno)) {
      warn(fmt::format("the file system of {} has no locks: start only one run in it", directory.string()));
      return;
    }
    if (errno != EAGAIN && errno != EACCES && errno != EINTR) files::fail_on("lock", file_.path(), errno);
    if (std::chrono::steady_clock::now() >= deadline) {
      fail(Exit::directory_owned, "{} is in use by {}; wait for it to end, or choose another --dir",
           directory.string(), owner_of(file_).value_or("another process"));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

void DirectoryLock::sign() {
  std::array<char, 256> host{};
  ::gethostname(host.data(), host.size() - 1);
  const std::string signature = fmt::format("process {} on {}\n", ::getpid(), host.data());
  file_.write_at(0, signature);
  file_.resize(signature.size());
}

std::optional<std::string> DirectoryLock::owner(const files::Path& directory) {
  if (!files::exists(directory / lock_name)) return std::nullopt;
  return owner_of(files::File(directory / lock_name, files::File::Mode::read));
}

}  // namespace perdure
