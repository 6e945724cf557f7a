#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/report/html.hpp"

namespace perdure::engine {

// A report as it is put together. What cannot be read becomes a note, and the rest goes on.
class Page {
 public:
  // How every report begins.
  static constexpr std::string_view signature = "<!DOCTYPE html><!-- perdure report -->";

  explicit Page(std::string title) : title_(std::move(title)) {}

  // False, with a note that names `what`, if `read` threw.
  bool try_reading(std::string_view what, const std::function<void()>& read);
  void note(std::string sentence);
  const std::vector<std::string>& notes() const { return notes_; }

  void add_section(const char* id, const char* heading, const Html& body);  // leaves out an empty one
  std::string finish(const Html& summary) const;

 private:
  std::string title_;
  std::vector<std::string> notes_;
  std::size_t notes_left_out_ = 0;
  Html links_, sections_;
};

// Pieces that the pages of a run and of a sweep share. Each is empty if its contents are.
Html state_badge(std::string_view state);
Html progress_bar(double share);
Html fact(std::string_view name, std::string_view value, std::string_view remark = "");
Html table(const Html& header_cells, const Html& rows);
Html plot_grid(const Html& plots);
Html folded(std::string_view label, const Html& contents);
Html remark(std::string_view text);
inline constexpr std::size_t listing_bytes_max = 100'000;
Html toml_listing(std::string_view text);

}  // namespace perdure::engine
