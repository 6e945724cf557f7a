#include "tools/report/number_table.hpp"

#include <cmath>

#include "io/text/csv.hpp"
#include "tools/report/labels.hpp"

namespace perdure::engine {
namespace {

bool parse_cell(std::string_view cell, std::optional<double>& value) {
  value = cell.empty() ? std::nullopt : std::optional(number_in_cell(cell));
  return !value || !std::isnan(*value) || cell == "nan";
}

}  // namespace

void read_number_table(Page& page, const files::Path& path, const std::string& shown_as,
                       const std::function<void(const std::vector<std::string>&)>& on_header,
                       const std::function<void(NumberRow)>& on_row) {
  std::vector<std::optional<double>> row;
  std::int64_t rows = 0, skipped = 0, first_skipped = 0;
  page.try_reading(shown_as, [&] {
    const bool is_there = read_csv(path, [&](CsvRow cells) {
      if (rows++ == 0) {
        std::vector<std::string> names;
        for (const std::string_view cell : cells) names.emplace_back(original_text(cell));
        row.resize(cells.size());
        return on_header(names);
      }
      bool is_sound = cells.size() == row.size();
      for (std::size_t i = 0; is_sound && i < row.size(); ++i) is_sound = parse_cell(cells[i], row[i]);
      if (is_sound) return on_row(row);
      if (skipped++ == 0) first_skipped = rows;
    });
    if (rows == 0) page.note(is_there ? shown_as + " has no whole line." : "There is no " + shown_as + ".");
  });
  if (skipped == 0) return;
  page.note(fmt::format("Left out {} of {} that did not hold a number for each column; the first is row {}.",
                        counted(skipped, "row"), shown_as, count_text(first_skipped)));
}

}  // namespace perdure::engine
