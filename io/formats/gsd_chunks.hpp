#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "io/text/input_file.hpp"

namespace perdure::engine {

// The named arrays of one frame of a GSD file, and those of frame 0 that it inherits.
class GsdChunks {
 public:
  static constexpr std::string_view magic = "\xDF\x65\xDF\x65\xDF\x65\xDF\x65";

  static constexpr std::size_t application_offset = 48;

  explicit GsdChunks(const std::string& path);

  std::int64_t frames() const {
    return entries_.empty() ? 0 : static_cast<std::int64_t>(entries_.back().frame) + 1;
  }
  void select(std::int64_t frame);  // a negative one counts from the end

  const std::string& application() const { return application_; }  // that wrote the file
  const InputFile& file() const { return file_; }

  // Each of these is empty or has the default where the frame has no such chunk.
  // Numbers of any type, all finite. Exit 2 for a chunk of another shape.
  std::vector<double> numbers(const std::string& name, std::size_t rows, std::size_t columns);
  // The rows of text of "<group>/types".
  std::vector<std::string> type_names(const std::string& group);
  // "<group>/N". Where it differs from frame 0's, that frame's rows are not inherited.
  std::size_t count(const std::string& group);
  std::int64_t step();

  // The chunks that nothing has asked for.
  std::vector<std::string> unused() const;

 private:
  struct Entry {
    std::uint64_t frame, rows;
    std::int64_t offset;
    std::uint32_t columns;
    std::uint16_t name;
    std::uint8_t type, flags;
  };

  std::string bytes(std::uint64_t offset, std::uint64_t count, std::uint64_t size,
                    std::string_view what) const;
  std::vector<double> numbers_of(const Entry& entry, const std::string& name, std::size_t rows,
                                 std::size_t columns) const;
  const Entry* take(const std::string& name);

  InputFile file_;
  std::string application_;
  std::vector<std::string> names_;
  std::vector<Entry> entries_;
  std::map<std::string, Entry> own_, first_;
  std::vector<std::string> used_;
};

}  // namespace perdure::engine
