#include "runtime/recovery/diagnosis.hpp"

#include <gtest/gtest.h>

namespace perdure::engine {
namespace {

using Uuids = std::vector<std::string>;

const FaultSite somewhere{51, 100}, in_lj{70, 70, "lj"};

PastAttempt ended(Ending ending, const char* uuid = "A", const FaultSite& site = {}) {
  return {.device = {"H100", uuid}, .stepped = true, .ending = ending, .site = site};
}

PastAttempt faulted(const char* uuid, const FaultSite& site) { return ended(Ending::gpu_error, uuid, site); }

History of(std::vector<PastAttempt> attempts, std::size_t settled = 0) {
  return {std::move(attempts), settled};
}

TEST(Replay, FollowsAGpuErrorWithItsLayoutThroughKillsAndStops) {
  PastAttempt first = faulted("A", somewhere);
  first.neighbor_capacity = 96;
  first.separate_buffers = true;
  const auto replay = replay_needed(of({first, ended(Ending::none), ended(Ending::stopped)}));
  ASSERT_TRUE(replay);
  EXPECT_EQ(replay->until, 100);
  EXPECT_EQ(replay->neighbor_capacity, 96);
  EXPECT_TRUE(replay->check_kernels && replay->separate_buffers);
}

TEST(Replay, IsOnlyForFaultsThatAreOpen) {
  EXPECT_FALSE(replay_needed(of({ended(Ending::none), ended(Ending::capacity), ended(Ending::hang)})));
  EXPECT_FALSE(replay_needed(of({faulted("A", somewhere), ended(Ending::none)}, 1)));
  EXPECT_FALSE(replay_needed(of({ended(Ending::unstable, "A", in_lj)})).value().check_kernels);
}

TEST(SharedFault, IsNoEvidenceUntilItComesAgain) {
  PastAttempt error = faulted("A", somewhere), crash = ended(Ending::crash);
  error.shared = crash.shared = true;
  EXPECT_FALSE(replay_needed(of({error})).value().check_kernels);
  EXPECT_TRUE(replay_needed(of({error, error})).value().check_kernels);
  EXPECT_FALSE(repeats(of({crash, crash}), Ending::crash, 100));
}

TEST(Deaths, AreCountedSinceTheNewestCheckpoint) {
  PastAttempt killed = ended(Ending::none), saved_first = ended(Ending::hang);
  saved_first.saved = 50;
  EXPECT_EQ(deaths_without_progress(of({killed, ended(Ending::capacity), killed})), 2);
  EXPECT_EQ(deaths_without_progress(of({killed, killed, saved_first})), 1);
}

TEST(Blame, TakesTheSameKernelAtTheSameStepTwice) {
  EXPECT_FALSE(blames_kernel(of({faulted("A", somewhere)}), in_lj, "A", false));
  const History history = of({faulted("A", somewhere), faulted("A", in_lj)});
  EXPECT_TRUE(blames_kernel(history, in_lj, "A", false));
  EXPECT_FALSE(blames_kernel(history, {71, 71, "lj"}, "A", false));
  EXPECT_FALSE(blames_kernel(history, {70, 70, "nve"}, "A", false));
  EXPECT_FALSE(blames_kernel(of(history.attempts, 2), in_lj, "A", false));
}

TEST(Blame, WaitsForAnotherGpuWhereThereIsOne) {
  const History history = of({faulted("A", in_lj)});
  EXPECT_EQ(gpus_to_avoid(history), Uuids{"A"});
  EXPECT_FALSE(blames_kernel(history, in_lj, "A", true));
  EXPECT_TRUE(blames_kernel(history, in_lj, "B", true));
  const History b_is_dead =
      of({faulted("A", in_lj), ended(Ending::gpu_unavailable, "B"), faulted("A", in_lj)});
  EXPECT_TRUE(blames_kernel(b_is_dead, in_lj, "A", true));
}

TEST(Blame, NeverRestsOnMpsOrHardwareErrors) {
  for (const FaultSite& excused :
       {FaultSite{70, 70, "lj", true, false}, FaultSite{70, 70, "lj", false, true}}) {
    EXPECT_FALSE(blames_kernel(of({faulted("A", in_lj), faulted("A", in_lj)}), excused, "A", false));
    EXPECT_FALSE(blames_kernel(of({faulted("A", excused), faulted("A", excused)}), in_lj, "A", false));
  }
}

TEST(Avoid, AGpuThatWillNotStartOrKeepsFaulting) {
  PastAttempt hung_at_start = ended(Ending::hang, "B"), corrupt = ended(Ending::none);
  hung_at_start.stepped = false;
  corrupt.outvoted = true;
  const PastAttempt dead = ended(Ending::gpu_unavailable), unlucky = faulted("A", somewhere);
  EXPECT_EQ(gpus_to_avoid(of({dead, hung_at_start, dead})), (Uuids{"B", "A"}));
  EXPECT_EQ(gpus_to_avoid(of({unlucky})), Uuids{});
  EXPECT_EQ(gpus_to_avoid(of({unlucky, unlucky})), Uuids{"A"});
  EXPECT_EQ(gpus_to_avoid(of({faulted("A", {1, 9, "", true})})), Uuids{"A"});
  EXPECT_EQ(gpus_to_avoid(of({corrupt})), Uuids{"A"});
  EXPECT_EQ(gpus_to_avoid(of({ended(Ending::none), ended(Ending::none), ended(Ending::capacity)})), Uuids{});
  EXPECT_EQ(gpus_to_avoid(of({dead, ended(Ending::stopped, "B")})), Uuids{});
}

TEST(Repeats, ABlowUpAtItsStepAndACrashWithoutProgress) {
  const PastAttempt blow_up = ended(Ending::unstable, "A", in_lj);
  EXPECT_FALSE(repeats({}, Ending::unstable, 70));
  EXPECT_TRUE(repeats(of({blow_up}), Ending::unstable, 70));
  EXPECT_FALSE(repeats(of({blow_up}), Ending::unstable, 60));
  EXPECT_TRUE(repeats(of({blow_up, blow_up}), Ending::unstable, 60));
  EXPECT_FALSE(repeats(of({blow_up}), Ending::corruption, 70));
  EXPECT_TRUE(repeats(of({ended(Ending::corruption, "A", somewhere)}), Ending::corruption, 60));
  EXPECT_TRUE(repeats(of({ended(Ending::crash, "A", somewhere)}), Ending::crash, 60));
  EXPECT_FALSE(repeats(of({ended(Ending::crash, "A", somewhere)}, 1), Ending::crash, 60));
}

TEST(Patience, DoublesWithEachHangThatSavedNothing) {
  PastAttempt productive = ended(Ending::hang);
  productive.saved = 10;
  EXPECT_EQ(watchdog_patience(of({ended(Ending::hang), productive})), 1);
  EXPECT_EQ(watchdog_patience(of({productive, ended(Ending::hang), ended(Ending::hang)})), 4);
  EXPECT_EQ(watchdog_patience(of(std::vector(50, ended(Ending::hang)))), 16);
}

TEST(Fingerprints, TwoOfThreeDecide) {
  const std::vector<PastFingerprint> one{{9, 111, 1}}, two{{9, 111, 1}, {9, 222, 2}};
  EXPECT_EQ(compare({}, 111), Agreement::agrees);
  EXPECT_EQ(compare(one, 111), Agreement::agrees);
  EXPECT_EQ(compare(one, 222), Agreement::disputed);
  EXPECT_EQ(compare(two, 222), Agreement::agrees);
  EXPECT_EQ(compare(two, 333), Agreement::all_differ);
}

}  // namespace
}  // namespace perdure::engine
