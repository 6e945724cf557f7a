#include "io/output/averager.hpp"

#include <charconv>

#include "io/output/thermo_log.hpp"

namespace perdure::engine {
namespace {

constexpr std::size_t clock_columns = 2;
constexpr std::size_t log_piece_bytes = 1 << 16;

}  // namespace

Averager::Averager(files::Path directory, std::vector<std::string> columns, std::vector<AveragedStage> stages)
    : directory_(std::move(directory)),
      columns_(std::move(columns)),
      stages_(std::move(stages)),
      series_(columns_.size()) {}

std::string Averager::text_for(std::uint64_t rows) {
  read_rows(rows);
  std::vector<Average> averages = earlier_;
  add_stage_to(averages);
  return averages_csv(averages);
}

bool Averager::update(std::uint64_t rows) {
  if (rows == rows_taken_) return false;
  rows_taken_ = rows;
  const std::string text = text_for(rows);
  const files::Path path = directory_ / averages_file_name;
  if (files::read(path) == text) return false;
  files::publish(path, text);
  return true;
}

void Averager::read_rows(std::uint64_t rows) {
  if (rows == 0) return;
  const files::File log = open_expected(directory_ / thermo_file_name);
  for (std::string piece(log_piece_bytes, '\0'); lines_read_ <= rows;) {
    std::string_view text(piece.data(), log.read_at(bytes_read_, as_writable_bytes(std::span(piece))));
    if (text.find('\n') == std::string_view::npos) {
      if (text.size() < piece.size()) throw Damaged(log.path(), "it is cut short");
      piece.resize(2 * piece.size());
      continue;
    }
    for (std::size_t end = 0; lines_read_ <= rows && (end = text.find('\n')) != std::string_view::npos;) {
      if (lines_read_++ > 0) add_row(text.substr(0, end));
      text.remove_prefix(end + 1);
      bytes_read_ += end + 1;
    }
  }
}

void Averager::add_row(std::string_view row) {
  const char* const end = row.data() + row.size();
  std::int64_t step = 0;
  const char* next = std::from_chars(row.data(), end, step).ptr;
  for (; stage_ < stages_.size() && step > stages_[stage_].last_step; ++stage_) {
    add_stage_to(earlier_);
    series_.assign(columns_.size(), {});
  }
  if (stage_ == stages_.size() || step <= stages_[stage_].after_step) return;
  for (std::size_t column = 1; column < columns_.size() && next != end; ++column) {
    double value = 0;
    const auto [after, error] = std::from_chars(next + 1, end, value);
    if (error == std::errc() && column >= clock_columns)
      series_[column].add(value);  // else the cell is empty
    next = after;
  }
}

void Averager::add_stage_to(std::vector<Average>& averages) const {
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    const Blocking& series = series_[column];
    if (series.samples() == 0) continue;
    const Blocking::Estimate estimate = series.estimate();
    averages.push_back({static_cast<int>(stage_), stages_[stage_].name, columns_[column], estimate.mean,
                        estimate.standard_error, series.samples(), estimate.converged});
  }
}

}  // namespace perdure::engine
