// Preloaded into `perdure`, this stands between libc and every caller, HDF5 included, for the files in one
// directory. It records their operations, or makes one go wrong.
//
//   CHAOS_DIRECTORY  the directory, as the engine is given it
//   CHAOS_TRACE      a file that gets "<operation> <name> <descriptor> <number> <bytes>\n" and that many
//   bytes CHAOS_FAULT      "<kill|full|error|stall> <operation> <name> <n>": hits the nth such operation,
//   from 0 CHAOS_FIRED      a file that is made when the fault fires; while it exists, none does

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <sstream>
#include <string>
#include <string_view>

namespace {

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

struct Operation {
  std::string_view kind;
  std::string name;  // relative to the directory; empty for any other file
  int descriptor = -1;
  long number = 0;  // an offset, a length or flags
  std::string_view bytes;
};

class Disk {
 public:
  Disk() {
    if (std::string_view(program_invocation_short_name) != "perdure") return;
    directory_ = variable("CHAOS_DIRECTORY");
    std::istringstream(variable("CHAOS_FAULT")) >> fault_ >> fault_kind_ >> fault_name_ >> countdown_;
    trace_ =
        openat(AT_FDCWD, variable("CHAOS_TRACE").c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  }

  std::string name_of(std::string_view path) const {
    if (directory_.empty() || !path.starts_with(directory_)) return "";
    path.remove_prefix(directory_.size());
    return path.empty() || path == "/" ? "." : path[0] == '/' ? std::string(path.substr(1)) : "";
  }

  std::string name_of(int descriptor) {
    if (directory_.empty()) return "";
    const std::lock_guard lock(mutex_);
    const auto found = open_files_.find(descriptor);
    return found == open_files_.end() ? "" : found->second;
  }

  // `call(n)` does the real thing; a write does it to its first n bytes.
  template <class Call>
  long perform(Operation operation, Call call) {
    if (operation.name.empty()) return call(operation.bytes.size());
    std::unique_lock lock(mutex_);
    if (operation.kind == "close") open_files_.erase(operation.descriptor);
    if (is_hit(operation)) return go_wrong(operation, call, lock);
    if (full_ && (operation.kind == "write" || operation.kind == "create")) return failure(ENOSPC);
    const long result = call(operation.bytes.size());
    const int error = errno;
    if (operation.kind == "open" || operation.kind == "create") {
      operation.descriptor = static_cast<int>(result);
      if (result >= 0) open_files_[operation.descriptor] = operation.name;
    }
    if (result >= 0) record(operation);
    if (result < 0) record({operation.kind, operation.name, -2});
    errno = error;
    return result;
  }

 private:
  static long failure(int error) {
    errno = error;
    return -1;
  }

  bool is_hit(const Operation& operation) {
    if (operation.kind != fault_kind_ || operation.name != fault_name_ || countdown_-- != 0) return false;
    return mknod(variable("CHAOS_FIRED").c_str(), S_IFREG | 0666, 0) == 0;
  }

  template <class Call>
  long go_wrong(Operation operation, Call call, std::unique_lock<std::mutex>& lock) {
    if (fault_ == "stall") {
      lock.unlock();
      while (true) pause();
    }
    // The kernel looks for a fatal signal between pages, and runs out of space between blocks.
    const long unit = fault_ == "kill" ? 4096 : 512;
    const std::size_t part = unit - operation.number % unit;
    const bool tears = operation.kind == "write" && operation.bytes.size() > part;
    if (fault_ == "kill") {
      operation.bytes = operation.bytes.substr(0, part);
      if (tears && call(part) > 0) record(operation);
      kill(getpid(), SIGKILL);
    }
    full_ = fault_ == "full";  // and it stays so
    if (full_ && tears) return call(part);
    if (operation.kind == "close") call(0);
    return failure(full_ ? ENOSPC : EIO);
  }

  void record(const Operation& operation) const {
    if (trace_ < 0) return;
    std::ostringstream entry;
    entry << operation.kind << ' ' << operation.name << ' ' << operation.descriptor << ' ' << operation.number
          << ' ' << operation.bytes.size() << '\n'
          << operation.bytes;
    syscall(SYS_write, trace_, entry.view().data(), entry.view().size());
  }

  std::string directory_, fault_, fault_kind_, fault_name_;
  long countdown_ = 0;
  int trace_ = -1;
  bool full_ = false;
  std::mutex mutex_;
  std::map<int, std::string> open_files_;
};

// Never destroyed: files are still closed during exit.
Disk& disk() {
  static Disk* const only = new Disk;
  return *only;
}

// Other libraries may use files before the C++ library is ready.
bool ready = false;
[[gnu::constructor]] void start() {
  disk();
  ready = true;
}

template <class File, class Call>
int watched(std::string_view kind, File file, long number, Call call, std::string_view bytes = {}) {
  if (!ready) return static_cast<int>(call(bytes.size()));
  Operation operation{kind, disk().name_of(file), -1, number, bytes};
  if constexpr (std::is_same_v<File, int>) operation.descriptor = file;
  return static_cast<int>(disk().perform(operation, call));
}

}  // namespace

extern "C" {

int open(const char* path, int flags, ...) {
  std::va_list rest;
  va_start(rest, flags);
  const int mode = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, int) : 0;
  va_end(rest);
  return watched((flags & O_CREAT) != 0 ? "create" : "open", path, flags,
                 [&](std::size_t) { return openat(AT_FDCWD, path, flags, mode); });
}

int close(int file) {
  return watched("close", file, 0, [&](std::size_t) { return syscall(SYS_close, file); });
}

ssize_t pread(int file, void* into, size_t count, off_t offset) {
  return watched("read", file, offset,
                 [&](std::size_t) { return syscall(SYS_pread64, file, into, count, offset); });
}

ssize_t pwrite(int file, const void* from, size_t count, off_t offset) {
  const auto call = [&](std::size_t n) { return syscall(SYS_pwrite64, file, from, n, offset); };
  return watched("write", file, offset, call, {static_cast<const char*>(from), count});
}

// The engine uses this only to append.
ssize_t write(int file, const void* from, size_t count) {
  struct stat status {};
  fstatat(file, "", &status, AT_EMPTY_PATH);
  const auto call = [&](std::size_t n) { return syscall(SYS_write, file, from, n); };
  return watched("write", file, status.st_size, call, {static_cast<const char*>(from), count});
}

int ftruncate(int file, off_t length) noexcept {
  return watched("resize", file, length, [&](std::size_t) { return syscall(SYS_ftruncate, file, length); });
}

int fsync(int file) {
  return watched("sync", file, 0, [&](std::size_t) { return syscall(SYS_fsync, file); });
}

int stat(const char* path, struct stat* status) noexcept {
  return watched("stat", path, 0, [&](std::size_t) { return fstatat(AT_FDCWD, path, status, 0); });
}

int fstat(int file, struct stat* status) noexcept {
  return watched("stat", file, 0, [&](std::size_t) { return fstatat(file, "", status, AT_EMPTY_PATH); });
}

int rename(const char* from, const char* to) noexcept {
  const auto call = [&](std::size_t) { return renameat(AT_FDCWD, from, AT_FDCWD, to); };
  return watched("rename", from, 0, call, disk().name_of(to));
}

int unlink(const char* path) noexcept {
  return watched("remove", path, 0, [&](std::size_t) { return unlinkat(AT_FDCWD, path, 0); });
}

int mkdir(const char* path, mode_t mode) noexcept {
  return watched("mkdir", path, 0, [&](std::size_t) { return mkdirat(AT_FDCWD, path, mode); });
}

DIR* opendir(const char* path) {
  DIR* stream = nullptr;
  watched("list", path, 0, [&](std::size_t) {
    stream = reinterpret_cast<DIR* (*)(const char*)>(dlsym(RTLD_NEXT, "opendir"))(path);
    return stream == nullptr ? -1 : 0;
  });
  return stream;
}

// Other builds of HDF5 call these names.
[[gnu::alias("open")]] int open64(const char*, int, ...);
[[gnu::alias("pread")]] ssize_t pread64(int, void*, size_t, off_t);
[[gnu::alias("pwrite")]] ssize_t pwrite64(int, const void*, size_t, off_t);
[[gnu::alias("ftruncate")]] int ftruncate64(int, off_t) noexcept;

}  // extern "C"
