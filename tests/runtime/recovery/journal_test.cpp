#include "runtime/recovery/journal.hpp"

#include <fmt/format.h>

#include <fstream>
#include <random>
#include <sstream>
#include <thread>

#include "runtime/os/files.hpp"
#include "runtime/os/host.hpp"
#include "runtime/recovery/history.hpp"
#include "tests/runtime/recovery/scratch_folder.hpp"

namespace perdure::engine {
namespace {

class JournalTest : public testing::Test {
 protected:
  void start(Journal& journal, std::int64_t step, const char* physics = "a") {
    journal.add(JournalEntry("start").number("step", step).text("digest", "d").text("physics", physics));
  }
  void note(Journal& journal, const std::string& text) {
    journal.add(JournalEntry("note").text("message", text));
  }

  ScratchFolder folder;
  const std::string path = journal_path(folder.path);
};

TEST_F(JournalTest, AMissingJournalIsAnEmptyHistory) { EXPECT_TRUE(read_history(path).attempts.empty()); }

TEST_F(JournalTest, TextSurvivesOrIsMadeHarmless) {
  Journal journal(path);
  start(journal, 0);
  note(journal, "a \"b\" \\ \n Å€😀");
  note(journal, "\x01 \xff \xe2\x82");
  const std::vector<std::string> expected{"a \"b\" \\ \n Å€😀", "? ? ??"};
  EXPECT_EQ(read_history(path).notes, expected);
}

TEST_F(JournalTest, AnyBytesOfAnyLengthGiveAValidLine) {
  Journal journal(path);
  start(journal, 0);
  std::mt19937 random(1);
  for (int i = 0; i < 100; ++i) {
    std::string text(random() % 5000, ' ');
    for (char& c : text) c = static_cast<char>(random());
    journal.add(JournalEntry("note").text("a", text).text("b", text).text("c", text).number("d", INT64_MIN));
  }
  EXPECT_EQ(read_history(path).notes.size(), 100);
}

TEST_F(JournalTest, ATearAnywhereLosesOnlyThatLine) {
  std::size_t first_line = 0;
  {
    Journal journal(path);
    start(journal, 0);
    first_line = std::filesystem::file_size(path);
    note(journal, "torn");
  }
  const std::string whole = *files::read(path);
  for (std::size_t size = first_line; size + 1 < whole.size(); ++size) {
    std::ofstream(path) << whole.substr(0, size);
    Journal journal(path);
    note(journal, "next");
    EXPECT_EQ(read_history(path).notes, std::vector<std::string>{"next"}) << size;
  }
}

TEST_F(JournalTest, LinesOfSeveralThreadsDoNotMingle) {
  Journal journal(path);
  start(journal, 0);
  const auto write_many = [&] {
    for (int i = 0; i < 200; ++i) note(journal, std::string(500, 'x'));
  };
  std::thread other(write_many);
  write_many();
  other.join();
  EXPECT_EQ(read_history(path).notes.size(), 400);
}

TEST_F(JournalTest, StepsAfterTheCheckpointThatIsResumedAreLost) {
  Journal journal(path);
  start(journal, 1LL << 40);
  journal.add(JournalEntry("checkpoint").number("step", (1LL << 40) + 50));
  journal.add(JournalEntry("fingerprint").number("step", (1LL << 40) + 70).hex("value", ~0ULL));
  EXPECT_EQ(read_history(path).attempts[0].steps_lost(), 20);
  start(journal, 1LL << 40);  // that checkpoint was damaged
  const History history = read_history(path);
  EXPECT_EQ(history.attempts[0].steps_done(), 70);
  EXPECT_EQ(history.attempts[0].steps_lost(), 70);
  EXPECT_EQ(history.fingerprints.at(0).value, ~0ULL);
  start(journal, 1LL << 40, "an edited kernel");
  EXPECT_TRUE(read_history(path).fingerprints.empty());
}

TEST_F(JournalTest, SkimmingFindsWhatReadingDoes) {
  const std::array events{"start",       "end",        "fingerprint", "fingerprint",
                          "fingerprint", "checkpoint", "checkpoint"};
  std::mt19937 random(1);
  std::string text;
  for (int step = 0; step < 200; ++step) {
    const std::string line = fmt::format(R"({{"event":"{0}","time":{1},"step":{1},"digest":"d{1}"}})",
                                         events[random() % events.size()], step);
    text += line.substr(0, random() % 4 == 0 ? random() % line.size() : line.size()) + "\n";
    std::ofstream(path) << text;
    const History read = read_history(path), skimmed = skim_history(path);
    ASSERT_EQ(std::tie(read.checkpoint_step, read.digest), std::tie(skimmed.checkpoint_step, skimmed.digest));
    const auto facts = [](const PastAttempt& past) {
      return std::tuple(past.reached, past.saved, past.last_seen, past.ending);
    };
    ASSERT_TRUE(std::ranges::equal(read.attempts, skimmed.attempts, {}, facts, facts));
  }
}

TEST(History, SkipsWhatItDoesNotUnderstand) {
  std::istringstream journal(R"({"event":"end","ending":"hang"}
[1]
{"event":"start","step":5,"host":"n1"}
{"event":"checkpoint","step":"x"}
{"event":"outvoted","attempt":9}
{"event":"of a later version"}
{"event":"end","ending":"of a later version","exit":3})");
  const History history = parse_history(journal);
  ASSERT_EQ(history.attempts.size(), 1);
  EXPECT_EQ(history.attempts[0].reached, 5);
  EXPECT_EQ(history.attempts[0].ending, Ending::error);
}

TEST(Host, TheTightestControlGroupLimitsMemory) {
  const ScratchFolder root;
  const auto put = [&](const std::string& name, const char* text) {
    std::filesystem::create_directories(files::Path(root.path + name).parent_path());
    std::ofstream(root.path + name) << text;
  };
  put("/proc/self/cgroup", "0::/slurm/job/step\n");
  put("/sys/fs/cgroup/slurm/job/step/memory.max", "max\n");
  put("/sys/fs/cgroup/slurm/job/memory.max", "5000\n");
  put("/sys/fs/cgroup/slurm/memory.max", "9000\n");
  EXPECT_EQ(host_memory_limit(root.path).bytes, 5000);
  put("/proc/self/cgroup", "5:cpu,cpuacct:/other\n4:memory:/job\n");
  put("/sys/fs/cgroup/memory/job/memory.limit_in_bytes", "7000\n");
  EXPECT_EQ(host_memory_limit(root.path).bytes, 7000);
}

}  // namespace
}  // namespace perdure::engine
