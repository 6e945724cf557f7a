#include "io/text/input_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <vector>

#include "runtime/os/failure.hpp"
#include "runtime/os/quote.hpp"

namespace perdure::engine {

// O_NONBLOCK, because opening a FIFO would wait for a writer.
InputFile::InputFile(const std::string& path)
    : name_(printable(path, 1024)), descriptor_(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  struct stat status {};
  if (descriptor_ < 0 || ::fstat(descriptor_, &status) != 0) {
    const int error = errno;
    if (descriptor_ >= 0) ::close(descriptor_);
    const bool is_transient = error == EIO || error == ESTALE || error == EMFILE || error == ENFILE;
    fail(is_transient ? Exit::io_failed : Exit::bad_input, "cannot open {}: {}", name_, std::strerror(error));
  }
  if (!S_ISREG(status.st_mode)) {
    ::close(descriptor_);
    refuse(S_ISDIR(status.st_mode) ? "is a directory, not a file"
                                   : "is not a regular file, so a resumed run could not read it again");
  }
  size_ = static_cast<std::uint64_t>(status.st_size);
}

InputFile::~InputFile() { ::close(descriptor_); }

std::size_t InputFile::read(std::uint64_t offset, std::span<char> into) const {
  std::size_t done = 0;
  while (done < into.size()) {
    const ssize_t count =
        ::pread(descriptor_, into.data() + done, into.size() - done, static_cast<off_t>(offset + done));
    if (count == 0) break;
    if (count > 0) {
      done += static_cast<std::size_t>(count);
    } else if (errno != EINTR) {
      fail(Exit::io_failed, "cannot read {}: {}", name_, std::strerror(errno));
    }
  }
  return done;
}

std::string InputFile::head(std::size_t bytes) const {
  std::string result(std::min<std::uint64_t>(bytes, size_), '\0');
  result.resize(read(0, result));
  return result;
}

std::string InputFile::hash() const {
  std::vector<char> block(std::size_t{1} << 20);
  XXH64_hash_t hash = 0;
  for (std::uint64_t offset = 0; offset < size_; offset += block.size()) {
    hash = XXH3_64bits_withSeed(block.data(), read(offset, block), hash);
  }
  return fmt::format("{:016x}", hash);
}

void InputFile::refuse(std::string_view why) const { fail(Exit::bad_input, "{}: {}", name_, why); }

}  // namespace perdure::engine
