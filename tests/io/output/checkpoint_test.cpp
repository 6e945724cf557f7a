#include "io/storage/checkpoint.hpp"

#include <unistd.h>

#include <random>

#include "io/storage/seal.hpp"
#include "runtime/os/directory_lock.hpp"
#include "tests/io/output/support.hpp"

namespace perdure::engine {
namespace {

Checkpoint sample() {
  Checkpoint checkpoint{system_at(std::int64_t{1} << 33),
                        0.25,
                        {{"config", "seed = 7\n"}, {"kernels//home/../a%20.hpp/", "ab"}, {"empty", ""}},
                        {{"thermo_hash", ~std::uint64_t{0}}}};
  checkpoint.snapshot.stage = 2;
  checkpoint.snapshot.add("stages/./é//none", Scalar::f64, 0, 3);
  checkpoint.snapshot.add("analysis/sums", Scalar::u64, 2).as<std::uint64_t>()[1] = 99;
  checkpoint.snapshot.add("later", Scalar::f32, 5).live = false;
  return checkpoint;
}

TEST(Checkpoint, ComesBackAsItWasWritten) {
  const Scratch scratch;
  const Checkpoint written = sample();
  EXPECT_EQ(write_checkpoint(scratch / "a.h5", written), digest(written.snapshot));
  const Checkpoint read = read_checkpoint(scratch / "a.h5");
  EXPECT_EQ(read.digest, digest(written.snapshot));
  EXPECT_EQ(read.snapshot.step, written.snapshot.step);
  EXPECT_EQ(read.snapshot.stage, 2);
  EXPECT_EQ(read.time, 0.25);
  EXPECT_EQ(read.texts, written.texts);
  EXPECT_EQ(read.marks, written.marks);
  EXPECT_EQ(read.snapshot.arrays.size(), written.snapshot.arrays.size() - 1);
  EXPECT_EQ(read.snapshot.at("stages/./é//none").columns, 3U);
  EXPECT_EQ(read.snapshot.at("analysis/sums").as<std::uint64_t>()[1], 99U);

  write_checkpoint(scratch / "b.h5", written);
  EXPECT_EQ(contents(scratch / "a.h5"), contents(scratch / "b.h5"));
}

TEST(Checkpoint, EveryKindOfDamageIsSeen) {
  const Scratch scratch;
  const Path path = scratch / "a.h5";
  write_checkpoint(path, sample());
  const std::string sound = contents(path);
  const auto expect_refused = [&](const std::string& bytes) {
    files::publish(path, bytes);
    EXPECT_THROW(read_checkpoint(path), Damaged);
  };
  std::mt19937 random(1);
  constexpr std::size_t seal_text_bits = std::size_t{100} * 8;
  for (std::size_t trial = 0; trial < seal_text_bits + 1000; ++trial) {
    const std::size_t bit = trial < seal_text_bits ? trial : random() % (8 * sound.size());
    std::string bytes = sound;
    bytes[bit / 8] = static_cast<char>(bytes[bit / 8] ^ (1 << bit % 8));
    expect_refused(bytes);
  }
  for (int trial = 0; trial < 200; ++trial) expect_refused(sound.substr(0, random() % sound.size()));
  expect_refused("");
  expect_refused(sound + '\0');
}

TEST(Checkpoint, ANewerFormatIsNotDamage) {
  const Scratch scratch;
  write_checkpoint(scratch / "a.h5", sample());
  files::File file(scratch / "a.h5", files::File::Mode::update);
  write_seal(file, {"checkpoint", checkpoint_format_version + 1});
  EXPECT_THAT(failure_of(Exit::no_usable_checkpoint, [&] { read_checkpoint(scratch / "a.h5"); }),
              testing::AllOf(HasSubstr("use a newer one"), testing::Not(HasSubstr("damaged"))));
}

TEST(Files, FailuresNameTheFileAndTheCause) {
  const Scratch scratch;
  EXPECT_THAT(failure_of(Exit::io_failed, [&] { write_checkpoint(scratch / "no/a.h5", sample()); }),
              HasSubstr("no/a.h5.draft: No such file"));
  files::make_directories(scratch / "deep/er/");
  EXPECT_THAT(failure_of(Exit::io_failed, [&] { read_checkpoint(scratch / "deep"); }),
              HasSubstr("deep: Is a directory"));
}

TEST(DirectoryLock, HasOneOwnerAtATime) {
  const Scratch scratch;
  const std::string process = fmt::format("process {}", getpid());
  EXPECT_EQ(DirectoryLock::owner(scratch / "run"), std::nullopt);
  {
    DirectoryLock lock(scratch / "run");
    EXPECT_EQ(DirectoryLock::owner(scratch / "run"), process);
    lock.sign();
    EXPECT_THAT(failure_of(Exit::directory_owned, [&] { DirectoryLock(scratch / "run", {}); }),
                HasSubstr(process + " on "));
    EXPECT_TRUE(DirectoryLock::owner(scratch / "run"));
  }
  EXPECT_EQ(DirectoryLock::owner(scratch / "run"), std::nullopt);
}

}  // namespace
}  // namespace perdure::engine
