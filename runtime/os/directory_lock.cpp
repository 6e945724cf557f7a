#include "runtime/os/directory_lock.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <thread>

#include "runtime/os/failure.hpp"
#include "runtime/os/signals.hpp"
#include "runtime/os/stopwatch.hpp"

namespace perdure::engine {
namespace {

constexpr const char* lock_name = "lock";
constexpr const char* lease_name = "lock.owner";

files::File open_lock(const files::Path& directory) {
  files::make_directories(directory);
  return {directory / lock_name, files::File::Mode::create};
}

// Locks of open files do not tell their owner's process id, so it is the length of the locked range.
struct flock range_of(pid_t process) {
  return {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = 0, .l_len = process};
}

bool has_no_locks(int error) { return error == ENOSYS || error == ENOTSUP || error == ENOLCK; }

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
  using enum LeaseHolder::State;
  const files::Path lease = directory / lease_name;
  const auto deadline = std::chrono::steady_clock::now() + patience;
  std::optional<double> first_touch;
  while (true) {
    const bool is_free = try_kernel_lock();
    if (is_free && lease_.take(lease)) return;
    auto holder = read_lease(lease, seconds_since_epoch());
    // The age of another host's lease is judged by the file system's clock, since ours may be wrong.
    const bool is_unseen = holder && (holder->state == recent || holder->state == expired);
    if (is_unseen) holder = read_lease(lease, touch(file_));
    if (holder && holder->state == dead && is_free && lease_.take_from_dead(lease)) return;
    if (holder && holder->state == expired) {
      if (!is_free) {  // NFS keeps a dead node's lock until that node has started again
        files::remove(file_.path());
        file_ = open_lock(directory);
      }
      files::remove(lease);
      continue;
    }

    // If the lease has not been touched since the first look, the wait lasts until it is touched or expires.
    if (holder && !first_touch) first_touch = holder->touched;
    const bool is_silent = holder && holder->state == recent && holder->touched == first_touch;
    if (is_silent && stop_signal() != 0)
      fail(Exit::stopped, "stopped by {} while waiting for {}", signal_name(stop_signal()), lease.string());
    if (!is_silent && std::chrono::steady_clock::now() >= deadline) {
      fail(Exit::directory_owned, "{} is in use by {}; wait for it to end, or choose another --dir{}",
           directory.string(), owner(directory).value_or("another process"),
           holder ? "" : fmt::format(". If its node is down, remove {}", file_.path().string()));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(is_unseen ? 200 : 20));
  }
}

bool DirectoryLock::try_kernel_lock() {
  struct flock range = range_of(::getpid());
  has_kernel_lock_ = ::fcntl(file_.descriptor(), F_OFD_SETLK, &range) == 0;
  if (has_kernel_lock_ || has_no_locks(errno)) return true;
  if (errno != EAGAIN && errno != EACCES && errno != EINTR) files::fail_on("lock", file_.path(), errno);
  return false;
}

void DirectoryLock::sign() {
  lease_.commit();
  const std::string signature = process_signature() + "\n";
  file_.write_at(0, signature);
  file_.resize(signature.size());
}

std::optional<std::string> DirectoryLock::owner(const files::Path& directory) {
  if (!files::exists(directory / lock_name)) return std::nullopt;
  const auto holder = read_lease(directory / lease_name, seconds_since_epoch());
  if (holder && holder->state == LeaseHolder::State::expired) return std::nullopt;
  if (auto locker = owner_of(files::File(directory / lock_name, files::File::Mode::read))) return locker;
  if (holder && holder->may_live() && !holder->name.empty()) return holder->name;
  return std::nullopt;
}

}  // namespace perdure::engine
