#include "io/output/averages.hpp"

#include <algorithm>
#include <cmath>

#include "io/text/csv.hpp"
#include "io/text/words.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine {
namespace {

constexpr std::string_view averages_header = "stage,name,quantity,mean,standard_error,samples,converged";

std::optional<Average> average_in(CsvRow cells) {
  if (cells.size() != 7) return std::nullopt;
  const std::int64_t stage = parse_integer(cells[0]).value_or(-1),
                     samples = parse_integer(cells[5]).value_or(0);
  const double mean = number_in_cell(cells[3]), error = number_in_cell(cells[4]);
  if (stage < 0 || stage > INT32_MAX || samples < 1 || (std::isnan(mean) && cells[3] != "nan") ||
      (std::isnan(error) && !cells[4].empty()) || (cells[6] != "true" && cells[6] != "false")) {
    return std::nullopt;
  }
  return Average{static_cast<int>(stage),
                 std::string(original_text(cells[1])),
                 std::string(original_text(cells[2])),
                 mean,
                 error,
                 samples,
                 cells[6] == "true"};
}

bool is_averages_header(CsvRow cells) {
  std::string line;
  for (const std::string_view cell : cells) line.append(line.empty() ? "" : ",").append(cell);
  return line == averages_header;
}

}  // namespace

std::string averages_csv(const std::vector<Average>& averages) {
  std::string text = std::string(averages_header) + '\n';
  for (const Average& each : averages) {
    text += fmt::format("{},{},{},{},{},{},{}\n", each.stage, csv_text(each.name), csv_text(each.quantity),
                        csv_number(each.mean),
                        std::isnan(each.standard_error) ? "" : csv_number(each.standard_error), each.samples,
                        each.converged);
  }
  return text;
}

std::vector<Average> read_averages(const files::Path& run_directory) {
  const files::Path path = run_directory / averages_file_name;
  std::vector<Average> averages;
  std::size_t line = 0;
  const auto refuse = [&] {
    fail(Exit::bad_input, "{}:{}: this is not as Perdure wrote it; `perdure run` makes the file again",
         path.string(), std::max<std::size_t>(line, 1));
  };
  const bool exists = read_csv(path, [&](CsvRow cells) {
    if (++line == 1 && is_averages_header(cells)) return;
    std::optional<Average> average = line == 1 ? std::nullopt : average_in(cells);
    if (!average) return refuse();
    averages.push_back(std::move(*average));
  });
  if (exists && line == 0) refuse();
  return averages;
}

}  // namespace perdure::engine
