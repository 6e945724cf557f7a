#include "runtime/os/lease.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <condition_variable>
#include <cstdio>
#include <fstream>
#include <mutex>
#include <sstream>
#include <utility>

#include "runtime/os/console.hpp"
#include "runtime/os/failure.hpp"
#include "runtime/os/host.hpp"

namespace perdure::engine {
namespace {

constexpr std::chrono::seconds between_touches(3);
constexpr double seconds_to_expire = 30, seconds_to_be_written = 2;

// Containers and cloned machines may share a name, but not a running kernel too.
std::string boot_id() {
  std::string id = "unknown";
  std::ifstream("/proc/sys/kernel/random/boot_id") >> id;
  return id;
}

double time_of_change(const struct stat& status) {
  return static_cast<double>(status.st_mtim.tv_sec) + 1e-9 * static_cast<double>(status.st_mtim.tv_nsec);
}

bool is_removed(const files::File& file) {
  struct stat status {};
  return ::fstatat(file.descriptor(), "", &status, AT_EMPTY_PATH) == 0 ? status.st_nlink == 0
                                                                       : errno == ESTALE;
}

// Nothing if it is another user's process. Unlike a process id, this does not fit a zombie or a copied lease.
std::optional<bool> has_open(long process, int descriptor, const struct stat& file) {
  struct stat open {};
  if (::stat(fmt::format("/proc/{}/fd/{}", process, descriptor).c_str(), &open) == 0)
    return open.st_dev == file.st_dev && open.st_ino == file.st_ino;
  return errno == ENOENT ? std::optional(false) : std::nullopt;
}

void keep_touching(const std::stop_token& stop, const files::File& file) {
  std::mutex mutex;
  std::condition_variable_any wake;
  std::unique_lock lock(mutex);
  while (!wake.wait_for(lock, stop, between_touches, [&] { return stop.stop_requested(); })) {
    ::futimens(file.descriptor(), nullptr);  // a failing disk is reported by the run's own writes
    if (!is_removed(file)) continue;
    complain("error",
             FixedText().add("%s was removed, or taken over by another process", file.path().c_str()).view());
    ::_exit(static_cast<int>(Exit::directory_owned));  // unwinding would write into the other's directory
  }
}

}  // namespace

std::string process_signature() { return fmt::format("process {} on {}", ::getpid(), host_name()); }

double touch(const files::File& file) {
  struct stat status {};
  if (::futimens(file.descriptor(), nullptr) < 0 || ::fstat(file.descriptor(), &status) < 0)
    files::fail_on("touch", file.path(), errno);
  return time_of_change(status);
}

std::optional<LeaseHolder> read_lease(const files::Path& path, double now) {
  using enum LeaseHolder::State;
  std::string text;
  struct stat status {};
  if (!files::exists(path)) return std::nullopt;
  try {
    const files::File file(path, files::File::Mode::read);  // opening makes NFS fetch the time anew
    if (::fstat(file.descriptor(), &status) < 0) files::fail_on("examine", path, errno);
    text.resize(512);
    text.resize(file.read_at(0, as_writable_bytes(std::span(text))));
  } catch (const Failure&) {
    if (files::exists(path)) throw;
    return std::nullopt;  // given up meanwhile
  }

  const double touched = time_of_change(status);
  std::istringstream words(text);
  std::string word, host, boot;
  long process = 0;
  int descriptor = 0;
  if (!(words >> word >> process >> word >> host >> word >> boot >> word >> descriptor))
    return LeaseHolder{now - touched < seconds_to_be_written ? recent : expired, "", touched};
  const std::string name = text.substr(0, text.find('\n'));
  if (host == host_name() && boot == boot_id()) {
    if (const auto lives = has_open(process, descriptor, status))
      return LeaseHolder{*lives ? alive : dead, name, touched};
  }
  return LeaseHolder{now - touched < seconds_to_expire ? recent : expired, name, touched};
}

bool Lease::take(const files::Path& path) {
  const int made = ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (made < 0 && errno == EEXIST) return false;
  if (made < 0) files::fail_on("make", path, errno);
  ::close(made);
  file_.emplace(path, files::File::Mode::update);
  file_->write_at(
      0, fmt::format("{}\nboot {}\ndescriptor {}\n", process_signature(), boot_id(), file_->descriptor()));
  file_->sync();  // other hosts see it only then
  toucher_ = std::jthread([this](const std::stop_token& stop) { keep_touching(stop, *file_); });
  return true;
}

bool Lease::take_from_dead(const files::Path& path) {
  const files::Path aside = files::Path(path).replace_extension("dead");
  if (std::rename(path.c_str(), aside.c_str()) == 0) {
    displaced_ = aside;
  } else if (errno != ENOENT) {
    files::fail_on("rename", path, errno);
  }
  return take(path);
}

void Lease::commit() {
  if (!displaced_.empty()) files::remove(std::exchange(displaced_, {}));
}

Lease::~Lease() {
  toucher_ = {};
  if (!file_ || is_removed(*file_)) return;
  // If either fails, what stays is the lease of a process that has ended.
  const char* path = file_->path().c_str();
  if (displaced_.empty() || std::rename(displaced_.c_str(), path) != 0) ::unlink(path);
}

}  // namespace perdure::engine
