#include <zlib.h>

#include "io/formats/readers.hpp"
#include "io/formats/writers.hpp"
#include "io/output/trajectory/gsd_export.hpp"
#include "io/storage/checkpoint.hpp"
#include "io/text/line_reader.hpp"
#include "physics/system/system_view.hpp"
#include "tests/io/input/samples.hpp"

namespace perdure::engine {
namespace {

using testing::ElementsAre;

class FormatTest : public InputTest {
 protected:
  Configuration read(const std::string& name, const std::string& text,
                     const std::vector<std::string>& sets = {}) {
    write(name, text);
    return system_of("file = '" + name + "'", sets);
  }

  std::string gzipped(const std::string& text) {
    const std::string path = folder_ + "packed";
    gzFile file = gzopen(path.c_str(), "wb");
    gzwrite(file, text.data(), static_cast<unsigned>(text.size()));
    gzclose(file);
    return contents(path);
  }

  std::vector<std::string> messy(const std::string& text) {
    return {"\xEF\xBB\xBF" + replaced(text, "\n", "\r\n"),
            replaced(text, "\n", "\r"),
            replaced(text, " ", " \t"),
            replaced(text, " 0\n", " 0 # é\n\n"),
            replaced(text, "1.5 ", "+0.15D+01 "),
            text.substr(0, text.size() - 1),
            replaced(text, "3.0 ", "3.0" + std::string(200'000, ' ')),
            gzipped(text)};
  }
};

TEST(Words, NumbersAreStrict) {
  EXPECT_EQ(parse_real("-1.5d-1"), -0.15);
  EXPECT_EQ(parse_real("+.5"), 0.5);
  EXPECT_EQ(parse_integer("9223372036854775807"), INT64_MAX);
  EXPECT_EQ(parse_integer("1e3"), 1000);
  for (const char* word : {"", "+", "+-1", "1,5", "1.0x", "nan", "inf", "1e999", "0x10", "1d"})
    EXPECT_FALSE(parse_real(word)) << word;
  for (const char* word : {"1.5", "9223372036854775808", "1e300"}) EXPECT_FALSE(parse_integer(word)) << word;
  EXPECT_EQ(in_quotes("é\x1B[2J\xE9"), "\"é\\x1b[2J\\xe9\"");
}

TEST_F(FormatTest, LineEndsMayStraddleBlocks) {
  std::string text;
  for (int i = 0; i < 150'000; ++i) text += "x\r\n";
  LineReader reader(write("lines", text));
  while (reader.next()) ASSERT_EQ(reader.line(), "x");
  EXPECT_EQ(reader.number(), 150'000);
}

TEST_F(FormatTest, ReadsLammpsData) {
  const Configuration system = read("water.data", water_data, {"system.types.2.mass=2"});
  EXPECT_THAT(system.ids, ElementsAre(10, 20, 30, 40, 50, 61));
  EXPECT_THAT(system.type_names, ElementsAre("1", "2"));
  EXPECT_THAT(system.masses, ElementsAre(16, 2, 2, 16, 2, 2));
  EXPECT_THAT(system.molecules, ElementsAre(1, 1, 1, 2, 2, 2));
  EXPECT_THAT(system.topology[0].members, ElementsAre(0, 1, 5, 3));
  EXPECT_THAT(system.topology[1].members, ElementsAre(1, 0, 2));
  EXPECT_EQ(system.charges[3], -0.5);
  EXPECT_EQ(system.images[3].z, -2);
  EXPECT_EQ(system.velocities[5].x, 0.6F);
  EXPECT_TRUE((system.box.origin + system.box.to_cartesian({1, 1, 1}) == Vec3d{8, 15, 8}));
}

TEST_F(FormatTest, MessyFilesReadLikeCleanOnes) {
  const std::string row = "10 1 1 -0.5 1.0 2.0 3.0 0 0 0\n";
  std::vector<std::string> variants = messy(water_data);
  variants.push_back(replaced(water_data, " # full\n\n", "\n"));
  variants.push_back(replaced(replaced(water_data, row, ""), "\nVelocities", row + "Velocities"));
  variants.push_back(replaced(water_data, "Masses", "Pair Coeffs # lj\n\n1 1 1\n2 1 1\n\nMasses"));
  const std::string clean = described(read("a.data", water_data));
  for (const std::string& text : variants) EXPECT_EQ(described(read("data.eau é", text)), clean);
  const std::string clean_xyz = described(read("a.xyz", water_xyz));
  for (const std::string& text : messy(water_xyz)) EXPECT_EQ(described(read("frames", text)), clean_xyz);
}

TEST_F(FormatTest, WrongLammpsDataNamesLineAndCause) {
  const std::array<const char*, 3> cases[] = {
      {"6 atoms", "1000000000 atoms", "a.data:2: the file is too small to hold 1000000000 atoms"},
      {"6 atoms", "7 atoms", ":28: the Atoms section ends after 6 rows"},
      {"6 atoms", "5 atoms", ":26: the Atoms section has more rows"},
      {"Two molecules\n", "", "the first line is a title"},
      {"0 12 ylo", "0 12,5 ylo", ":10: a value of \"ylo yhi\" must be a finite number"},
      {"0 12 ylo", "12 0 ylo", ":10: the box's upper bound"},
      {"# full", "# sphere", "the atom style \"sphere\" cannot be read"},
      {"# full", "# atomic", ":21: the atom style atomic has the 5 columns"},
      {"20 1 2 0.25", "10 1 2 0.25", ":22: the id 10 is used on line 21 too"},
      {"20 1 2 0.25", "20 1 3 0.25", ":22: the type must be a whole number from 1 to 2"},
      {"4.5 5.0", "nan 5.0", ":25: a coordinate must be a finite number"},
      {"4.5 5.0", "1e20 5.0", "particle 50 lies over 1e9 box lengths away"},
      {"Velocities", "Velocites", ":28: unknown section \"Velocites\"; did you mean \"Velocities\"?"},
      {"20 0.2", "10 0.2", ":31: atom 10 has a velocity already"},
      {"61 40", "60 40", ":40: no atom has the id 60"},
      {"61 40", "40 40", "appears twice"},
      {"Angles\n\n1 1 20 10 30\n", "", "no Angles section"}};
  for (const auto& [from, to, message] : cases) {
    const std::string text = replaced(water_data, from, to);
    EXPECT_THAT(refusal([&] { read("a.data", text); }), HasSubstr(message));
  }
  EXPECT_THAT(refusal([&] { read("a.data.gz", gzipped(water_data).substr(0, 100)); }),
              HasSubstr("cut short"));
  EXPECT_THAT(refusal([&] { read("a.data", water_data, {"system.types.O.mass=1"}); }),
              HasSubstr("no such type"));
  EXPECT_THAT(refusal([&] { read("a.data", water_data, {"system.dimensions=2"}); }),
              HasSubstr("10 and 40 differ"));
}

TEST_F(FormatTest, SixColumnsAreSettledOrRefused) {
  const std::string head =
      "\n2 atoms\n2 atom types\n0 5 xlo xhi\n0 5 ylo yhi\n0 5 zlo zhi\nAtoms\n\n1 1 2 0 0 0\n";
  EXPECT_THAT(read("a.data", head + "2 1 -1 1 1 1").charges, ElementsAre(2, -1));
  EXPECT_THAT(read("a.data", head + "2 3 1 1 1 1").molecules, ElementsAre(1, 3));
  EXPECT_THAT(refusal([&] { read("a.data", head + "2 2 1 1 1 1"); }),
              HasSubstr(":9: the atom style could be charge"));
  EXPECT_THAT(read("a.data", head + "2 2 1 1 1 1", {"system.atom_style=charge"}).types, ElementsAre(0, 1));
  EXPECT_THAT(read("a.data", head + "2 2 1 1 1 1", {"system.atom_style=bond"}).types, ElementsAre(1, 0));
}

TEST_F(FormatTest, LabelsNameTypesAndIgnoredSectionsAreSaid) {
  const std::string text = replaced(water_data, "Masses\n\n1 16",
                                    "Atom Type Labels\n\n2 H\n1 Ö\n\nBond Coeffs\n\n1 5 1\n\nMasses\n\nÖ 16");
  testing::internal::CaptureStderr();
  const Configuration system = read("a.data", replaced(text, "20 1 2", "20 1 H"));
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("a.data: ignored: Bond Coeffs"));
  EXPECT_THAT(system.type_names, ElementsAre("Ö", "H"));
  EXPECT_THAT(system.masses, ElementsAre(16, 1.5, 1.5, 16, 1.5, 1.5));
}

TEST_F(FormatTest, ReadsExtendedXyz) {
  const Configuration system = read("a.xyz", water_xyz, {"units=metal"});
  EXPECT_THAT(system.type_names, ElementsAre("H", "O"));
  EXPECT_THAT(system.masses, ElementsAre(15.999F, 1.008F, 1.008F));
  EXPECT_THAT(system.ids, ElementsAre(4, 5, 9));
  EXPECT_EQ(system.box.periodic.z, 0);
  EXPECT_EQ(system.box.yz, 3);
  EXPECT_EQ(read("a.xyz", water_xyz).masses[0], 1);
  EXPECT_EQ(read("a.xyz", water_xyz + "5\ntorn", {"system.frame=0", "system.box=[4,4,4]"}).box.origin.x, -2);
  EXPECT_THAT(refusal([&] { read("a.xyz", water_xyz, {"system.frame=0"}); }),
              HasSubstr("a.xyz:2: the frame has no Lattice"));
  EXPECT_THAT(refusal([&] { read("a.xyz", water_xyz, {"system.frame=2"}); }), HasSubstr("the file has 2"));
  EXPECT_THAT(refusal([&] { read("a.xyz", "1000000000\n\nH 0 0 0"); }),
              HasSubstr("a.xyz:1: the file is too small"));
}

TEST_F(FormatTest, AnyCellIsTurnedUpright) {
  for (const std::string edges : {"0 2 2 2 0 2 2 2 0", "2 0 2 0 2 2 2 2 0"}) {
    const Configuration system = read("a.xyz", "1\nLattice=\"" + edges + "\"\nSi 1 1 1");
    EXPECT_NEAR(system.box.volume(), 16, 1e-12);
    const Vec3d shares = system.box.to_fractions(system.positions[0] - system.box.origin);
    EXPECT_LT(norm(shares - Vec3d{0.25, 0.25, edges[0] == '0' ? 0.25 : 0.75}), 1e-12);
  }
}

TEST_F(FormatTest, TextFilesKeepEveryBit) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    Configuration system = random_system(seed);
    write_frame(open_lammps_export(folder_ + "out.data"), system);
    EXPECT_EQ(described(system_of("file = 'out.data'")), described(system)) << seed;
    system.topology = {};
    system.diameters = system.masses;
    system.orientations.assign(system.size(), Quaternion().rotated(system.velocities[0]));
    write_frame(open_xyz_export(folder_ + "out.xyz"), system);
    EXPECT_EQ(described(system_of("file = 'out.xyz'")), described(system)) << seed;
  }
  EXPECT_THAT(one_word_names({"a b", "a_b", "2", "#"}, true), ElementsAre("a_b_", "a_b", "type_2", "_"));
}

TEST_F(FormatTest, GsdAndCheckpointsKeepTheSystem) {
  for (unsigned seed = 0; seed < 4; ++seed) {
    const Snapshot snapshot = snapshot_of(random_system(seed));
    const Configuration saved = configuration_of(snapshot);
    write_checkpoint(folder_ + "step-0.h5", {.snapshot = snapshot});
    EXPECT_EQ(described(system_of("file = 'step-0.h5'")), described(saved));

    write_frame(open_gsd_export(folder_ + "out.gsd"), saved);
    const Configuration system = system_of("file = 'out.gsd'");
    const auto unwrapped = [](const Configuration& from, std::size_t i) {
      return from.positions[i] - from.box.origin + from.box.to_cartesian(from.images.at(i).as<double>());
    };
    ASSERT_EQ(system.types, saved.types);
    for (std::size_t i = 0; i < saved.size(); ++i)
      EXPECT_LT(norm(unwrapped(system, i) - unwrapped(saved, i)), 2e-5);
    EXPECT_EQ(system.ids, saved.ids);
    EXPECT_EQ(system.molecules, saved.molecules);
    EXPECT_EQ(system.type_names, saved.type_names);
    EXPECT_EQ(system.masses, saved.masses);
    EXPECT_EQ(system.charges, saved.charges);
    for (int kind = 0; kind < 3; ++kind)
      EXPECT_EQ(system.topology[kind].members, saved.topology[kind].members);
  }
  EXPECT_THAT(refusal([&] { read("cut.h5", contents(folder_ + "step-0.h5").substr(0, 999)); }),
              HasSubstr("damaged"));
}

}  // namespace
}  // namespace perdure::engine
