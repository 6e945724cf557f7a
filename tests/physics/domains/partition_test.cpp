#include "physics/domains/partition.hpp"

#include <gtest/gtest.h>

#include <random>
#include <thread>

#include "physics/domains/load_shares.hpp"
#include "runtime/ranks/thread_ranks.hpp"

namespace perdure::engine {
namespace {

TEST(Partition, GivesEachPlaceOneDomainAndEachDomainItsShare) {
  std::mt19937 draws(17);
  for (int trial = 0; trial < 60; ++trial) {
    const int domains = 1 + trial % 13;
    const Box box{.lengths = {10, 1. + trial, 30}, .xy = trial % 3 * 2., .periodic = {1, 1, trial % 2}};
    // A droplet, which may lie across the faces.
    const std::uint32_t start = draws(), width = ~0U >> trial % 5;
    const auto place = [&] {
      const auto along = [&] { return start + static_cast<std::uint32_t>(draws() % width); };
      return PositionType{along(), along(), along() >> (1 - box.periodic.z), 0};
    };
    std::vector<std::int64_t> samples(2000);
    for (std::int64_t& sample : samples) sample = Partition::sample_of(place());
    std::vector<double> shares(domains, 1);
    if (domains > 1) shares.front() = 0.5, shares.back() = 1.5;
    Partition partition(domains);
    partition.divide(box, samples, shares);

    std::vector<int> owned(domains);
    for (const std::int64_t sample : samples) ++owned[partition.domain_of(Partition::position_of(sample))];
    for (int domain = 0; domain < domains; ++domain)
      EXPECT_NEAR(owned[domain], 2000 * shares[domain] / domains, 4) << trial;
    for (int k = 0; k < 200; ++k) {
      const PositionType position = place();
      for (int domain = 0; domain < domains; ++domain)
        ASSERT_EQ(partition.region(domain).contains(position), partition.domain_of(position) == domain)
            << trial;
    }
  }
}

TEST(LoadShares, ShiftAwayFromARankThatKeepsTheOtherWaiting) {
  ThreadRanks all(2);
  std::vector<double> found[2];
  const auto work = [&](int rank) {
    const std::unique_ptr<Communicator> ranks = all.communicator(rank);
    LoadShares shares(*ranks);
    shares.begin_work();
    if (rank == 1) std::this_thread::sleep_for(std::chrono::milliseconds(2100));
    ranks->meet();
    shares.update();
    found[rank].assign(shares.values().begin(), shares.values().end());
  };
  std::thread other(work, 1);
  work(0);
  other.join();
  EXPECT_EQ(found[0], found[1]);
  EXPECT_EQ(found[0][0], LoadShares::most);
  EXPECT_NEAR(found[0][0] + found[0][1], 2, 1e-3);
}

}  // namespace
}  // namespace perdure::engine
