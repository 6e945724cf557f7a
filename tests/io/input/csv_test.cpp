#include "io/text/csv.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "tests/runtime/recovery/scratch_folder.hpp"

namespace perdure::engine {
namespace {

using Rows = std::vector<std::vector<std::string>>;

Rows rows_of_csv(const std::string& text) {
  const ScratchFolder folder;
  const files::Path path = folder.path + "/table.csv";
  files::publish(path, text);
  Rows rows;
  EXPECT_TRUE(read_csv(path, [&](CsvRow cells) {
    auto& row = rows.emplace_back();
    for (const std::string_view cell : cells) row.emplace_back(original_text(cell));
  }));
  return rows;
}

TEST(Csv, TextIsNeverAFormula) {
  EXPECT_EQ(csv_text("A-B"), "A-B");
  EXPECT_EQ(csv_text("=1+1"), "'=1+1");
  EXPECT_EQ(csv_text("  @x"), "'  @x");
  EXPECT_EQ(csv_text("a;=1"), "\"a;=1\"");
  EXPECT_EQ(csv_text("a\n=\"b\""), "\"a =\"\"b\"\"\"");
}

TEST(Csv, TextReadsBack) {
  std::mt19937 random(5);
  constexpr std::string_view letters = "a =+-@',;\"";
  Rows rows(5000, std::vector<std::string>(5));
  std::string text;
  for (auto& row : rows) {
    for (std::string& cell : row) {
      while (random() % 4 != 0) cell += letters[random() % letters.size()];
      text += csv_text(cell) + (&cell == &row.back() ? '\n' : ',');
    }
  }
  EXPECT_EQ(rows_of_csv(text), rows);
}

TEST(Csv, ATornLineIsLeftOut) { EXPECT_EQ(rows_of_csv("a,b\r\n1,\n2,3"), (Rows{{"a", "b"}, {"1", ""}})); }

TEST(Csv, NumbersReadBack) {
  for (const double value : {0.1, -1e-300, 1.0 / 3, HUGE_VAL})
    EXPECT_EQ(number_in_cell(csv_number(value)), value);
  EXPECT_EQ(csv_number(-NAN), "nan");
  for (const char* cell : {"", "nan", "1x"}) EXPECT_TRUE(std::isnan(number_in_cell(cell))) << cell;
}

}  // namespace
}  // namespace perdure::engine
