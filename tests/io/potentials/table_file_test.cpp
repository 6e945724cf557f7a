#include "io/potentials/table_file.hpp"

#include <gmock/gmock.h>
#include <unistd.h>

#include <cstdio>
#include <fstream>

#include "runtime/os/failure.hpp"

namespace perdure::engine {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TableFile read_text(const std::string& text, const std::optional<std::string>& keyword = {}) {
  struct Scratch {
    std::string path = testing::TempDir() + std::to_string(getpid()) + ".table";
    ~Scratch() { std::remove(path.c_str()); }
  } scratch;
  std::ofstream(scratch.path, std::ios::binary) << text;
  return read_table_file(scratch.path, keyword);
}

const std::string rows = "\n1 1 1 2\n2 2 0 0\n3 3 1 -2\n";
const std::string two_sections =
    "# DATE: 2020-06-10 UNITS: real\nONE\nN 2\n\n1 1 0 0\n2 2 0 0\n\nTWO\nN 3\n" + rows;

TEST(TableFile, ReadsOneTableHoweverItIsSaved) {
  const std::string texts[] = {
      "WELL\nN 3\n" + rows,
      "WELL # harmonic\nFP -2 -2 N 3 EQ 2\n" + rows + "\n\n",
      "WELL\nN 3 R 1 3\n\n1 1.0001 1 2\n2 2 0 0\n3 3 1 -2",
      "\xEF\xBB\xBFWELL\r\nN\t3\r\n\r\n1\t1.0D+00\t1\t+2\r\n2 2 0 0\r\n3 3 1 -2 # end\r\n",
      "# r U F\n1 1 2\n2 0 0\n\n3 1 -2\n",
      "@ title \"well\"\n3 1 -2\n2 0 0\n1 1 2\n",
      "My well\nr,energy,force\n1, 1, 2\n\"2\",0,0,\n3,1,-2\n,,\n",
      ",r,energy,force\n0,1,1,2\n1,2,0,0\n2,3,1,-2\n",
      "Force,note,Energy,R,spare\n2,first,1,1,#N/A\n0,,0,2,\n-2,last,1,3,7\n",
      "# r (sigma) dU/dr U(r) [epsilon]\n# sampled twice\n1 -2 1\n2 0 0\n3 2 1\n",
      "# energy against distance\n1 1 2\n2 0 0\n3 1 -2\n",
      "index,Abstand,Energie,Kraft\n0,1,1,2\n1,2,0,0\n2,3,1,-2\n",
      "r;U;F\n1,0;1,0;2,0\n2;0;0\n3;1;-2\n"};
  for (const std::string& text : texts) {
    SCOPED_TRACE(text);
    const PotentialRows read = read_text(text).rows;
    EXPECT_THAT(read.x, ElementsAre(1, 2, 3));
    EXPECT_THAT(read.energy, ElementsAre(1, 0, 1));
    EXPECT_THAT(read.force, ElementsAre(2, 0, -2));
  }
}

TEST(TableFile, ReadsSectionsAndOptions) {
  EXPECT_EQ(read_text(two_sections, "ONE").rows.x.size(), 2u);
  EXPECT_EQ(read_text(two_sections, "TWO").rows.x.size(), 3u);
  EXPECT_EQ(read_text(two_sections, "TWO").units, "real");
  const PotentialRows read = read_text("A\nN 3 RSQ 1 7 FPRIME 4 5\n\n1 1 0 0\n2 5.001 0 0\n3 7 0 0").rows;
  EXPECT_THAT(read.x, ElementsAre(1, 5, 7));
  EXPECT_EQ(read.force_slopes->low, 4);
  EXPECT_EQ(read.force_slopes->high, 5);
  EXPECT_TRUE(read_text("1 1\n2 0\n").rows.force.empty());
}

TEST(TableFile, ConvertsTheUnitsOfItsTitles) {
  const TableFile table = read_text("r (nm),energy [kJ/mol],force\n1,4.184,8.368\n2,0,0\n3,4.184,-8.368\n");
  const PotentialRows converted = rows_in(real_units, table, Setting());
  EXPECT_THAT(converted.x, ElementsAre(10, 20, 30));
  EXPECT_NEAR(converted.energy[0], 1, 1e-12);
  EXPECT_NEAR(converted.force[0], 0.2, 1e-12);
  EXPECT_NEAR(rows_in(metal_units, table, Setting()).energy[0], 0.0433641, 1e-7);
  const auto is_refused = testing::ThrowsMessage<Failure>(HasSubstr("ignore_units"));
  EXPECT_THAT([&] { rows_in(reduced_units, table, Setting()); }, is_refused);
  EXPECT_THAT([] { rows_in(real_units, read_text("r U/kT\n1 1\n2 0\n"), Setting()); }, is_refused);
}

TEST(TableFile, NamesTheMistakeAndItsLine) {
  const std::pair<std::string, const char*> cases[] = {
      {"", "at least two rows"},
      {two_sections, "set keyword"},
      {"A\nN 4\n" + rows, ":2: N is 4, but the section has 3 rows"},
      {"A\nN 2\n" + rows, ":6: the section has more rows"},
      {"A\nN 99999999999\n" + rows, ":2: "},
      {"A\nN 3 BITMAP 1 3\n" + rows, ":2: BITMAP"},
      {"A\nN 3 R 1\n" + rows, ":2: R lacks a value"},
      {"A\nN 3\n\n1 1 1\n", ":4: expected 4 columns"},
      {"r,F(r)\n1,1\n2,0\n", ":1: the second column must be the energy"},
      {"# r force\n1 1\n2 0\n", ":1: the second column must be the energy"},
      {"r,U_AA,U_AB\n1,1,1\n2,0,0\n", ":1: several columns"},
      {"r,U\n1,1\n#DIV/0!,0\n3,1\n", ":3: the distance or angle must be a finite number"},
      {"r,U\n#N/A,#N/A\n2,0\n3,1\n", ":2: "},
      {"1 1 2\n2 0 #VALUE!\n", ":2: the force must be a finite number"},
      {"A\nN 3 R 2 4\n\n1 1.5 1 2\n2 2.5 0 0\n3 3.5 1 -2\n", ":4: the distance is listed as 1.5"},
      {"1 1\n2 nan\n", ":2: "},
      {"1 1\n2 0\n2 1\n", ":3: 2 follows 2"},
      {"1 1\n3 0\n2 1\n", ":3: 2 follows 3"},
      {"1 1 2\n2 0\n", ":2: expected 3 columns"},
      {"1,1,2\n2,,0\n", ":2: "},
      {"1.o 1\n2 0\n3 1\n", ":1: "},
      {rows, ":2: expected 2 or 3 columns"},
      {"-1 1\n2 0\n", ":1: the distance or angle -1 is negative"},
      {"1 1 -2\n2 0 0\n3 1 2\n", "check its sign"}};
  for (const auto& mistake : cases) {
    EXPECT_THAT([&] { read_text(mistake.first); }, testing::ThrowsMessage<Failure>(HasSubstr(mistake.second)))
        << mistake.first;
  }
  EXPECT_THAT([] { read_text(two_sections, "TWA"); },
              testing::ThrowsMessage<Failure>(HasSubstr("did you mean \"TWO\"")));
}

}  // namespace
}  // namespace perdure::engine
