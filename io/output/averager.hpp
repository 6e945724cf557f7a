#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/output/averages.hpp"
#include "io/output/blocking.hpp"

namespace perdure::engine {

// A stage's average is over the rows with `after_step` < step <= `last_step`.
struct AveragedStage {
  std::string name;
  std::int64_t after_step = 0, last_step = 0;
};

// Keeps a run's averages.csv up with its thermo log. It reads the log as any reader would, each row once, so
// the file depends on the rows alone and a checkpoint need hold nothing for it.
class Averager {
 public:
  // `columns` are the log's, which begin with the step and the time.
  Averager(files::Path directory, std::vector<std::string> columns, std::vector<AveragedStage> stages);

  // Takes in the log's first `rows` rows, which must be sound. Publishes the file, and returns true, unless
  // it is as it should be.
  bool update(std::uint64_t rows);
  std::string text_for(std::uint64_t rows);  // the same, but writes nothing; `rows` may only grow

 private:
  void read_rows(std::uint64_t rows);
  void add_row(std::string_view row);
  void add_stage_to(std::vector<Average>& averages) const;

  files::Path directory_;
  std::vector<std::string> columns_;
  std::vector<AveragedStage> stages_;
  std::optional<std::uint64_t> rows_taken_;
  std::uint64_t lines_read_ = 0, bytes_read_ = 0;
  std::size_t stage_ = 0;
  std::vector<Blocking> series_;  // of that stage, for each column
  std::vector<Average> earlier_;  // of the stages before it
};

}  // namespace perdure::engine
