#include <algorithm>
#include <cstdlib>

#include "io/config/physics_record.hpp"
#include "io/output/trajectory/gsd_export.hpp"
#include "physics/system/system_view.hpp"
#include "tests/io/input/samples.hpp"

namespace perdure::engine {
namespace {

// Any input is accepted whole, or refused with exit 2. PERDURE_FUZZ_ROUNDS asks for a longer search.
class FuzzTest : public InputTest {
 protected:
  template <class Try>
  void fuzz(const std::string& sample, Try attempt) {
    const char* asked = std::getenv("PERDURE_FUZZ_ROUNDS");
    const int rounds = asked != nullptr ? std::stoi(asked) : 400;
    int accepted = 0;
    for (int seed = 0; seed < rounds && !HasFailure(); ++seed) {
      SCOPED_TRACE(seed);
      accepted += refusal([&] { attempt(mutated(sample, seed)); }) == "(accepted)" ? 1 : 0;
    }
    EXPECT_GT(accepted, 0);
    EXPECT_LT(accepted, rounds);
  }

  void fuzz_file(const std::string& name, const std::string& sample) {
    fuzz(sample, [&](const std::string& text) {
      write(name, text);
      expect_whole(system_of("replicate = [2, 1, 1]\nfile = '" + name + "'"));
    });
  }

 private:
  static std::string mutated(std::string text, unsigned seed) {
    static const std::vector<std::string> pieces{"\n",
                                                 " ",
                                                 "#",
                                                 "\"",
                                                 "'",
                                                 "[",
                                                 "]",
                                                 "[[",
                                                 "{",
                                                 "}",
                                                 ",",
                                                 ".",
                                                 "=",
                                                 ":",
                                                 "-",
                                                 "0",
                                                 "1",
                                                 "9",
                                                 "e30",
                                                 "e300",
                                                 "e-300",
                                                 "nan",
                                                 "2147483648",
                                                 "9223372036854775807",
                                                 "\\",
                                                 "é",
                                                 "σ",
                                                 "\xE2\x80\x83",
                                                 "\xE3\x81\x82",
                                                 "\xFF",
                                                 "\"\"\""};
    std::mt19937 random(seed);
    for (std::size_t edits = 1 + random() % 3; edits > 0 && !text.empty(); --edits) {
      const std::size_t at = random() % text.size();
      const std::size_t other = random() % text.size();
      const std::string& piece = pieces[random() % pieces.size()];
      switch (random() % 6) {
        case 0: text[at] = static_cast<char>(other); break;
        case 1: text.erase(at, 1 + other % 12); break;
        case 2: text.insert(at, piece); break;
        case 3: text.insert(at, text.substr(other, at % 40)); break;
        case 4: text[at] = static_cast<char>(text[at] ^ (1 << other % 8)); break;
        default: text.replace(at, piece.size(), piece);
      }
    }
    return text;
  }

  static void expect_whole(const Configuration& system) {
    const auto all = [](const auto& values, auto holds) { return std::ranges::all_of(values, holds); };
    EXPECT_EQ(std::ranges::adjacent_find(system.ids, std::greater_equal<>()), system.ids.end());
    EXPECT_TRUE(all(system.types, [&](auto type) { return type < system.type_names.size(); }));
    EXPECT_TRUE(all(system.masses, [](Real mass) { return mass > 0 && math::is_finite(mass); }));
    EXPECT_TRUE(all(system.velocities, [](Vec3 velocity) { return is_finite(velocity); }));
    for (const Terms& terms : system.topology) {
      EXPECT_TRUE(all(terms.members, [&](auto member) { return member < system.size(); }));
      EXPECT_TRUE(all(terms.types, [&](auto type) { return type < terms.type_names.size(); }));
    }
    EXPECT_EQ(SystemView(snapshot_of(system)).size(), system.size());
  }
};

TEST_F(FuzzTest, LammpsData) { fuzz_file("a.data", water_data); }

TEST_F(FuzzTest, ExtendedXyz) { fuzz_file("a.xyz", water_xyz); }

TEST_F(FuzzTest, Gsd) {
  write_frame(open_gsd_export(folder_ + "sample.gsd"), random_system(2));
  fuzz_file("a.gsd", contents(folder_ + "sample.gsd"));
}

TEST_F(FuzzTest, Config) {
  fuzz(liquid, [&](const std::string& text) {
    const Config config = load(text);
    EXPECT_EQ(parse_record(record_text(physics_record(load(resolved_toml(config))))), physics_record(config));
  });
}

TEST_F(FuzzTest, Override) {
  fuzz("stage.quench.integrator={ kind = \"nve\", group = [1, 2.0] }",
       [&](const std::string& text) { load(liquid, {text}); });
}

}  // namespace
}  // namespace perdure::engine
