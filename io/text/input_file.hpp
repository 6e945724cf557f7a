#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace perdure::engine {

// A user's file, open for reading. It is an input error if the file is missing, unreadable or not a regular
// file, and an I/O error if a read fails.
class InputFile {
 public:
  explicit InputFile(const std::string& path);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  const std::string& name() const { return name_; }  // the path, printable
  std::uint64_t size() const { return size_; }
  int descriptor() const { return descriptor_; }

  // Returns the count of bytes read, which is short only at the end of the file.
  std::size_t read(std::uint64_t offset, std::span<char> into) const;
  // The first bytes, or all of a shorter file.
  std::string head(std::size_t bytes) const;
  // A hash of the contents, as 16 hex digits.
  std::string hash() const;

  // Fails with the input error "melt.gsd: <why>".
  [[noreturn]] void refuse(std::string_view why) const;

 private:
  std::string name_;
  int descriptor_;
  std::uint64_t size_ = 0;
};

}  // namespace perdure::engine
