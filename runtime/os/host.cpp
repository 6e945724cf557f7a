#include "runtime/os/host.hpp"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <vector>

#include "runtime/os/launcher.hpp"

namespace perdure::engine {
namespace {

// The folders of this process's control group and of those above it, since a limit on any of them binds.
std::vector<std::string> control_groups(const std::string& root, const std::string& controller) {
  std::vector<std::string> folders;
  std::ifstream file(root + "/proc/self/cgroup");
  for (std::string line; std::getline(file, line);) {
    const std::size_t first = line.find(':'), second = line.find(':', first + 1);
    if (second == std::string::npos) continue;
    const std::string names = line.substr(first + 1, second - first - 1);
    if (!names.empty() && ("," + names + ",").find("," + controller + ",") == std::string::npos) continue;
    const std::string mount = root + "/sys/fs/cgroup/" + names;
    for (std::string group = line.substr(second + 1); group.starts_with('/');
         group.resize(group.rfind('/'))) {
      folders.push_back(mount + group);
    }
    folders.push_back(mount);
  }
  return folders;
}

// Zeros for a missing file, or for "max".
std::array<double, 2> numbers_in(const std::string& path) {
  std::array<double, 2> numbers{};
  std::ifstream(path) >> numbers[0] >> numbers[1];
  return numbers;
}

}  // namespace

std::string host_name() {
  std::array<char, 256> name{};
  return gethostname(name.data(), name.size() - 1) == 0 ? name.data() : "unknown";
}

int usable_cores() {
  const Environment environment = process_environment();
  double cores = static_cast<double>(sysconf(_SC_NPROCESSORS_ONLN));  // of all the ranks here
  // Slurm need not bind a job to the cores that it was given.
  if (const auto given = whole_number(variable_in(environment, "SLURM_CPUS_ON_NODE")))
    cores = std::min<double>(cores, *given);
  for (const std::string& group : control_groups("", "cpu")) {
    const std::array older{numbers_in(group + "/cpu.cfs_quota_us")[0],
                           numbers_in(group + "/cpu.cfs_period_us")[0]};
    for (const auto& [quota, period] : {numbers_in(group + "/cpu.max"), older}) {
      if (quota > 0 && period > 0) cores = std::min(cores, std::floor(quota / period));
    }
  }
  cores /= ranks_on_node(environment);
  if (cpu_set_t allowed; sched_getaffinity(0, sizeof(allowed), &allowed) == 0)
    cores = std::min<double>(cores, CPU_COUNT(&allowed));
  return std::max(1, static_cast<int>(cores));
}

MemoryLimit host_memory_limit(const std::string& root) {
  MemoryLimit limit{static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE),
                    "the host's memory"};
  const auto lower_to = [&](double bytes, const char* source) {
    if (bytes > 0 && bytes < static_cast<double>(limit.bytes))
      limit = {static_cast<std::uint64_t>(bytes), source};
  };
  for (const std::string& group : control_groups(root, "memory")) {
    for (const char* file : {"/memory.max", "/memory.limit_in_bytes"}) {
      lower_to(numbers_in(group + file)[0], "the job's memory limit (cgroup)");
    }
  }
  if (const int ranks = ranks_on_node(process_environment()); ranks > 1) {
    limit = {limit.bytes / ranks, fmt::format("the share of each of {} ranks in {}", ranks, limit.source)};
  }
  if (rlimit space{}; getrlimit(RLIMIT_AS, &space) == 0) {
    lower_to(static_cast<double>(space.rlim_cur), "the address-space limit (ulimit -v)");
  }
  if (rlimit data{}; getrlimit(RLIMIT_DATA, &data) == 0)
    lower_to(static_cast<double>(data.rlim_cur), "the data limit (ulimit -d)");
  return limit;
}

}  // namespace perdure::engine
