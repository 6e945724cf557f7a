#pragma once

// Writes the cells of CSV files, and reads back the files that the engine wrote. Each row is one line.

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "runtime/os/files.hpp"

namespace perdure::engine {

// A user's text as a cell, which a spreadsheet will not take for a formula.
std::string csv_text(std::string_view text);

// The text that csv_text was given, from a cell that read_csv has unquoted.
std::string_view original_text(std::string_view cell);

// The shortest text that reads back as the same number.
std::string csv_number(double value);
char* put_csv_number(char* to, char* limit, double value);  // allocates nothing; returns the end

// Takes nan and inf too. A cell that is not a number, an empty one included, gives nan.
double number_in_cell(std::string_view cell);

// Calls `on_row` with the cells of each line, the header's first. An unfinished last line is still being
// written, and is left out. Returns false if the file is missing. A line over 16 MiB is an I/O error.
using CsvRow = std::span<const std::string_view>;
bool read_csv(const files::Path& path, const std::function<void(CsvRow)>& on_row);

}  // namespace perdure::engine
