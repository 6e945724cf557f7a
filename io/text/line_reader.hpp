#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "io/text/input_file.hpp"
#include "io/text/words.hpp"

struct gzFile_s;

namespace perdure::engine {

// The lines of a text file, gzipped or not, without a byte-order mark or line ends (LF, CRLF or CR).
// Errors name the file and the line. The views that it returns are valid until it moves to another line.
class LineReader {
 public:
  static constexpr std::size_t line_bytes_max = std::size_t{1} << 24;

  explicit LineReader(const std::string& path);

  // Moves to the next line; false at the end of the file.
  bool next();
  // Moves to the next line that has words before any '#'.
  bool next_with_words();
  // For a parser that finds its own lines: some more of the text, which is empty only at its end.
  std::string_view next_block();

  std::string_view line() const { return line_; }
  std::int64_t number() const { return number_; }  // from 1
  // The words before any '#', and the trimmed text after it.
  const std::vector<std::string_view>& words();
  std::string_view comment() const;

  // `what` names the value in a message: "the x coordinate".
  double real(std::string_view word, std::string_view what) const;
  std::int64_t integer(std::string_view word, std::string_view what, std::int64_t least = INT64_MIN,
                       std::int64_t most = INT64_MAX) const;

  // An upper bound on the length of the text, for checking the counts in a header.
  std::uint64_t bytes_max() const { return bytes_max_; }
  const std::string& name() const { return file_.name(); }

  // Fails with the input error "melt.data:12: <why>".
  [[noreturn]] void refuse(std::string_view why) const { refuse_at(number_, why); }
  [[noreturn]] void refuse_at(std::int64_t line, std::string_view why) const;

 private:
  bool refill();

  InputFile file_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> stream_;
  std::uint64_t bytes_max_ = 0;
  std::string buffer_;
  std::size_t start_ = 0;  // of the unread part of the buffer
  std::string_view line_;
  std::int64_t number_ = 0;
  std::vector<std::string_view> words_;
  bool is_split_ = false;
};

// The reason why a file that starts with these bytes is not UTF-8 text, or an empty text.
std::string_view encoding_problem(std::string_view start);

}  // namespace perdure::engine
