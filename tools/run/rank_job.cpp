#include "tools/run/rank_job.hpp"

#include <unistd.h>

#include <thread>

#include "io/storage/hasher.hpp"
#include "runtime/device/running_kernel.hpp"
#include "runtime/os/host.hpp"
#include "runtime/os/launcher.hpp"
#include "runtime/os/signals.hpp"
#include "runtime/ranks/thread_ranks.hpp"
#include "runtime/ranks/waiting.hpp"
#include "tools/commands/current_failure.hpp"
#include "tools/run/follower.hpp"
#include "tools/run/mpi_shim.hpp"
#include "tools/run/witness.hpp"

namespace perdure::engine {
namespace {

constexpr int threads_max = 256;

void refuse_absent_ranks(const RunRequest& request, int ranks) {
  for (const Injection& injection : request.injections) {
    if (injection.rank >= ranks)
      fail(Exit::bad_input, "--inject {} would never fire: the last rank is {}", injection.name, ranks - 1);
  }
}

Exit run_on_threads(RunRequest request, int domains, const RankOptions::Lead& lead) {
  refuse_absent_ranks(request, domains);
  request.device.threads = {std::max(request.device.threads.most / domains, 1)};
  ThreadRanks all(domains);
  RankRoster roster;
  for (int rank = 0; rank < domains; ++rank) roster.places.push_back(own_place(rank));
  const auto follow = [&, device = request.device](int rank) {
    watch_stack_of_thread();
    try {
      Follower(*all.communicator(rank), device, [&](const RankFault& fault) {
        roster.end_for(rank, fault);
      }).run();
    } catch (...) {
      all.abort(current_failure());
    }
  };
  std::vector<std::jthread> threads;
  // Whatever the others are then waiting for, the leader needs them no more.
  const std::shared_ptr<void> release(nullptr, [&](void*) {
    all.abort({Exit::stopped, "the run has ended"});
  });
  for (int rank = 1; rank < domains; ++rank) threads.emplace_back(follow, rank);
  const std::unique_ptr<Communicator> own = all.communicator(0);
  Leader leader(*own, roster);
  request.leader = &leader;
  return lead(request);
}

// Before anything else, since even the messages of two engines may differ.
void require_same_engine(Mpi& mpi) {
  const std::string own = hash_of_file("/proc/self/exe");
  const std::vector<std::string> hosts = mpi.texts_to_leader(host_name()), engines = mpi.texts_to_leader(own);
  const auto other = std::ranges::find_if(engines, [&](const std::string& engine) { return engine != own; }) -
                     engines.begin();
  if (!mpi.from_leader(other < std::ssize(engines))) return;
  if (!mpi.leads()) fail(Exit::bad_input, "");
  fail(Exit::bad_input,
       "rank {} on host {} runs another engine than rank 0 on host {}; give all ranks the same file", other,
       hosts[other], hosts[0]);
}

// An MPI job, from the time that its ranks can watch each other.
class MpiJob {
 public:
  MpiJob(Mpi& mpi, RunRequest request) : mpi_(mpi), request_(std::move(request)) {
    require_same_engine(mpi);
    for (const RankAnswer& answer : RankAnswer::to_leader(mpi, {own_place(mpi.rank())}))
      roster_.places.push_back(answer.place);
    leader_place_ = mpi.from_leader(own_place(0));
    sockets_ = connect_ranks(mpi);
  }

  Exit lead(const RankOptions::Lead& lead) {
    RankWatch watch(std::move(sockets_),
                    [this](int rank, const RankFault& fault) { roster_.end_for(rank, fault); });
    roster_.watch = &watch;
    Leader leader(mpi_, roster_);
    Exit exit = Exit::bug;
    try {
      refuse_absent_ranks(request_, mpi_.size());
      mpi_.set_uses_gpu(wants_gpu(request_.device));
      request_.leader = &leader;
      exit = lead(request_);
    } catch (...) {
      exit = report(current_failure());
    }
    watch.dismiss(static_cast<int>(exit), leader.is_with_other_ranks());
    if (!leader.is_with_other_ranks()) return exit;
    leader.end_job(exit);
    mpi_.finish();
    return exit;
  }

  Exit follow() {
    std::optional<LeaderLink> link;
    const auto report_to_leader = [&link](const RankFault& fault) { link.value().report(fault); };
    Follower follower(mpi_, request_.device, report_to_leader);
    link.emplace(std::move(sockets_[0]), [&](const RankFault& fault) {
      // The others outlast it, or the launcher might kill it for their sake.
      if (mpi_.rank() > 1) return std::this_thread::sleep_for(std::chrono::seconds(1));
      journal_unreported(follower.directory(), leader_place_, 0, fault);
    });
    on_fatal_gpu_error([&](const FatalGpuError& error) { report_to_leader(RankFault::of(error, false)); });
    on_crash([&](int signal) {
      await_news_of_other_ranks();
      report_to_leader(RankFault::of_crash(signal, running_kernel()));
    });
    int exit = 0;
    try {
      mpi_.set_uses_gpu(wants_gpu(request_.device));
      exit = follower.run();
    } catch (...) {
      report_to_leader(RankFault::of(current_failure()));
    }
    on_crash({});
    on_fatal_gpu_error({});
    mpi_.finish();
    link.reset();
    return static_cast<Exit>(exit);
  }

  // Before any rank exits, since the launcher may then kill the rest.
  static Exit report(const Failure& failure) {
    std::fflush(stdout);
    std::fprintf(stderr, "perdure: error: %s\n", failure.what());
    return failure.code();
  }

 private:
  Mpi& mpi_;
  RunRequest request_;
  RankRoster roster_;
  RankPlace leader_place_;
  std::vector<Socket> sockets_;
};

Exit run_under_mpi(const RunRequest& request, const RankOptions::Lead& lead) {
  // Until the ranks can watch each other.
  std::optional<Watchdog> watchdog;
  watchdog.emplace(std::nullopt, [](Activity /*activity*/, double seconds) {
    complain("error",
             FixedText().add("hang: the ranks have not all met after ").add_duration(seconds).view());
  });
  watchdog->expect(Activity::starting);
  const std::unique_ptr<Mpi> mpi = start_mpi();
  catch_stop_signals();  // MPI takes some for itself
  std::optional<MpiJob> job;
  try {
    job.emplace(*mpi, request);
  } catch (const Failure& failure) {
    if (mpi->leads()) MpiJob::report(failure);
    mpi->finish();
    return failure.code();
  }
  watchdog.reset();
  return mpi->leads() ? job->lead(lead) : job->follow();
}

}  // namespace

void RankOptions::declare(Options& options) {
  options.flag("--mpi", mpi, "Share the system among the ranks that mpirun or srun has started");
  options.option("--domains", "N", domains, "Divide it in the same way within one process and one device");
}

Exit RankOptions::run(const RunRequest& request, const Lead& lead) const {
  if (mpi && domains) fail(Exit::bad_input, "with --mpi each rank has one domain, so leave out --domains");
  if (mpi) return run_under_mpi(request, lead);
  if (domains) return run_on_threads(request, checked_domains(*domains, threads_max), lead);
  refuse_absent_ranks(request, 1);
  try {
    return lead(request);
  } catch (const Failure& failure) {
    if (failure.code() != Exit::directory_owned || ranks_on_node(process_environment()) == 1) throw;
    fail(failure.code(), "{}. If the launcher's ranks are meant to share this run, add --mpi",
         failure.what());
  }
}

int checked_domains(std::int64_t domains, int most) {
  if (domains < 1 || domains > most) fail(Exit::bad_input, "--domains must be from 1 to {}", most);
  return static_cast<int>(domains);
}

}  // namespace perdure::engine
