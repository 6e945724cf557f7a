#include "io/text/csv.hpp"

#include <charconv>
#include <cmath>

#include "runtime/os/failure.hpp"

namespace perdure::engine {
namespace {

// Some spreadsheets trim a cell before they look at it.
bool looks_like_formula(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" '\t\r\n");
  return text.starts_with('\t') || (first != text.npos && text.find_first_of("=+-@", first) == first);
}

// Unquotes in place.
void split_cells(std::span<char> line, std::vector<std::string_view>& cells) {
  cells.clear();
  char *start = line.data(), *end = start;
  bool quoted = false;
  for (std::size_t k = 0; k < line.size(); ++k) {
    const char c = line[k];
    if (c == '"' && quoted && k + 1 < line.size() && line[k + 1] == '"') {
      *end++ = line[++k];
    } else if (c == '"') {
      quoted = !quoted;
    } else if (c == ',' && !quoted) {
      cells.emplace_back(start, end);
      start = end;
    } else {
      *end++ = c;
    }
  }
  cells.emplace_back(start, end);
}

}  // namespace

std::string csv_text(std::string_view text) {
  std::string cell = looks_like_formula(text) ? "'" : "";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c == '\n' || c == '\r' ? ' ' : c);
  // Where the comma is the decimal sign, spreadsheets split at semicolons.
  return text.find_first_of(",;\t\"") == std::string::npos ? cell : '"' + cell + '"';
}

std::string_view original_text(std::string_view cell) {
  return cell.starts_with('\'') && looks_like_formula(cell.substr(1)) ? cell.substr(1) : cell;
}

char* put_csv_number(char* to, char* limit, double value) {
  // The sign of a NaN depends on the hardware.
  return std::to_chars(to, limit, std::isnan(value) ? std::fabs(value) : value).ptr;
}

std::string csv_number(double value) {
  char text[32];
  return {text, put_csv_number(text, std::end(text), value)};
}

double number_in_cell(std::string_view cell) {
  double value = 0;
  const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), value);
  return error == std::errc() && end == cell.data() + cell.size() ? value : NAN;
}

bool read_csv(const files::Path& path, const std::function<void(CsvRow)>& on_row) {
  constexpr std::size_t block_bytes = 1 << 16, line_bytes_max = 1 << 24;
  if (!files::exists(path)) return false;
  const files::File file(path, files::File::Mode::read);
  std::string buffer;
  std::vector<std::string_view> cells;
  for (std::uint64_t offset = 0;;) {
    const std::size_t held = buffer.size();
    if (held > line_bytes_max)
      fail(Exit::io_failed, "cannot read {}: a line is over 16 MiB long", path.string());
    buffer.resize(held + block_bytes);
    const std::size_t count = file.read_at(offset, as_writable_bytes(std::span(buffer).subspan(held)));
    if (count == 0) return true;
    offset += count;
    buffer.resize(held + count);
    std::size_t start = 0;
    for (std::size_t end = buffer.find('\n', held); end != buffer.npos; end = buffer.find('\n', start)) {
      const std::size_t size = end - start - (end > start && buffer[end - 1] == '\r' ? 1 : 0);
      split_cells({buffer.data() + start, size}, cells);
      on_row(cells);
      start = end + 1;
    }
    buffer.erase(0, start);
  }
}

}  // namespace perdure::engine
