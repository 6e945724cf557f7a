#include <cerrno>
#include <cstdlib>

#include "runtime/device/memory_fit.hpp"
#include "runtime/os/directory_lock.hpp"
#include "runtime/os/host.hpp"
#include "runtime/os/quote.hpp"
#include "runtime/state/snapshot.hpp"
#include "tools/commands/command.hpp"
#include "tools/doctor/checks.hpp"

namespace perdure::engine::doctor {
namespace {

namespace fs = std::filesystem;

// A folder of our own inside the one under test, which may hold a live run.
class Scratch {
 public:
  explicit Scratch(const fs::path& parent) {
    std::string pattern = parent / ".perdure-doctor-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) files::fail_on("make a folder in", parent, errno);
    path_ = pattern;
  }
  Scratch(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }
  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

// Where a run would make the directory, if it is not there yet.
fs::path nearest_existing(const fs::path& directory) {
  fs::path path = fs::absolute(directory);
  while (!files::exists(path)) path = path.parent_path();
  return path;
}

// Publishes a file over an older one, as a run does. Returns whether the kernel's locks work.
bool exercise(const fs::path& parent) {
  const Scratch scratch(parent);
  const DirectoryLock lock(scratch.path());
  const fs::path file = scratch.path() / "probe";
  for (const char filler : {'a', 'b'}) {
    const std::string text(65536, filler);
    files::publish(file, text);
    if (files::read(file) != text) fail(Exit::io_failed, "{} did not read back as written", file.string());
  }
  return lock.has_kernel_lock();
}

}  // namespace

Finding check_host() {
  const MemoryLimit memory = host_memory_limit();
  const int cores = usable_cores();
  return {"host",
          Verdict::ok,
          fmt::format("{}: {} cores, {} of memory; perdure {} (numerics version {}), built {} CUDA",
                      host_name(), cores, mebibytes(memory.bytes), program_version(), numerics_version,
                      PERDURE_CUDA ? "with" : "without"),
          {{"version", program_version()},
           {"numerics_version", numerics_version},
           {"cuda", PERDURE_CUDA != 0},
           {"cores", cores},
           {"memory_bytes", static_cast<std::int64_t>(memory.bytes)}}};
}

Finding check_directory(const fs::path& directory) {
  try {
    const fs::path path = nearest_existing(directory);
    const bool locks = exercise(path);
    const std::uintmax_t free = fs::space(path).available;
    const std::string name = printable(path.lexically_normal().string(), 1024);
    return {"directory",
            Verdict::ok,
            fmt::format("{} can {}fsync and rename; {} free", name, locks ? "lock, " : "", mebibytes(free)),
            {{"path", path.lexically_normal().string()},
             {"locks", locks},
             {"free_bytes", static_cast<std::int64_t>(free)}}};
  } catch (const std::runtime_error& error) {
    return {
        "directory", Verdict::failed,
        printable(error.what(), 2048) + ". Check its permissions, space and quota, or choose another --dir"};
  }
}

}  // namespace perdure::engine::doctor
