#include "runtime/device/gpu_choice.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <fstream>

// Defined by the translation units that `perdure build --cpu-only` writes.
extern "C" [[gnu::weak]] const char perdure_cpu_only[];

namespace perdure::engine {
namespace {

namespace fs = std::filesystem;

bool present(const fs::path& path) { return access(path.c_str(), F_OK) == 0; }

std::vector<fs::path> entries(const fs::path& folder) {
  std::vector<fs::path> paths;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    paths.push_back(entry->path());
  }
  return paths;
}

std::string first_word(const fs::path& file) {
  std::string word;
  std::ifstream(file) >> word;
  return word;
}

bool is_gpu_node(const fs::path& path) {
  const std::string name = path.filename();
  return name.starts_with("nvidia") && whole_number(name.substr(6));
}

// A scheduler's device cgroup answers EPERM for a GPU that is not ours; broken permissions give EACCES.
bool is_withheld(const fs::path& node) { return access(node.c_str(), R_OK | W_OK) != 0 && errno == EPERM; }

bool in_container(const Environment& environment, const fs::path& root) {
  return present(root / ".dockerenv") || present(root / "run/.containerenv") ||
         environment.contains("container") || environment.contains("KUBERNETES_SERVICE_HOST");
}

// As after a kernel update that left the NVIDIA module behind.
bool is_card_without_driver(const fs::path& pci_device) {
  return first_word(pci_device / "vendor") == "0x10de" &&
         first_word(pci_device / "class").starts_with("0x03") && !present(pci_device / "driver");
}

std::optional<std::string> sign_in_files(const Environment& environment, const fs::path& root) {
  bool withheld = false;
  for (const fs::path& node : entries(root / "dev")) {
    if (!is_gpu_node(node)) continue;
    if (!is_withheld(node)) return node.string() + " exists";
    withheld = true;
  }
  if (present(root / "dev/dxg") && present(root / "usr/lib/wsl/lib/libcuda.so.1")) return "WSL offers CUDA";
  // A container sees the host's /proc/driver and /sys, whether or not it was given a GPU.
  if (withheld || in_container(environment, root)) return std::nullopt;
  if (!entries(root / "proc/driver/nvidia/gpus").empty()) return "/proc/driver/nvidia lists a GPU";
  for (const fs::path& device : entries(root / "sys/bus/pci/devices")) {
    if (is_card_without_driver(device))
      return "the NVIDIA card at " + device.filename().string() + " has no driver";
  }
  return std::nullopt;
}

int gpus_from_slurm(const Environment& environment) {
  for (const char* name : {"SLURM_STEP_GPUS", "SLURM_JOB_GPUS"}) {
    const std::string_view list = variable_in(environment, name);
    if (!list.empty()) return 1 + static_cast<int>(std::ranges::count(list, ','));
  }
  return whole_number(variable_in(environment, "SLURM_GPUS_ON_NODE")).value_or(0);
}

// Slurm and LSF set CUDA_VISIBLE_DEVICES in a job that has GPUs. Without it CUDA shows other jobs' cards too.
bool is_job_without_gpu_list(const Environment& environment) {
  return (environment.contains("SLURM_JOB_ID") || environment.contains("LSB_JOBID")) &&
         !environment.contains("CUDA_VISIBLE_DEVICES");
}

}  // namespace

std::optional<int> local_rank(const Environment& environment) {
  // Slurm's comes last: the batch shell sets it to 0, and mpirun's ranks inherit that.
  for (const char* name : {"OMPI_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID",
                           "PALS_LOCAL_RANKID", "SLURM_LOCALID"}) {
    if (const auto rank = whole_number(variable_in(environment, name))) return rank;
  }
  return std::nullopt;
}

std::optional<std::string> sign_of_gpu(const Environment& environment, const fs::path& root) {
  if (gpus_from_slurm(environment) > 0) return "Slurm assigned a GPU";
  if (is_job_without_gpu_list(environment)) return std::nullopt;
  if (!environment.contains("CUDA_VISIBLE_DEVICES")) return sign_in_files(environment, root);
  const std::string_view visible = variable_in(environment, "CUDA_VISIBLE_DEVICES");
  const bool names_one =
      whole_number(visible.substr(0, 1)) || visible.starts_with("GPU-") || visible.starts_with("MIG-");
  if (names_one) return fmt::format("CUDA_VISIBLE_DEVICES is {}", visible);
  return std::nullopt;
}

void require_own_gpu(const DeviceRequest& request, const Environment& environment, const fs::path& root) {
  if (request.kind == DeviceRequest::Kind::automatic && environment.contains("PBS_JOBID") &&
      !environment.contains("CUDA_VISIBLE_DEVICES")) {
    fail(
        Exit::bad_input,
        "PBS has not said which GPUs are this job's: pass --device gpu if all of the node's are, or --device "
        "cpu, or set CUDA_VISIBLE_DEVICES");
  }
  if (!is_job_without_gpu_list(environment)) return;
  const int given = gpus_from_slurm(environment);
  const auto visible = std::ranges::count_if(
      entries(root / "dev"), [](const fs::path& node) { return is_gpu_node(node) && !is_withheld(node); });
  if (given > 0 && visible <= given) return;
  fail(Exit::bad_input,
       "the scheduler has named no GPU for this process, and the node's may be other jobs': ask it for one "
       "(Slurm: --gpus=1), pass --device cpu, or set CUDA_VISIBLE_DEVICES");
}

const GpuIdentity& choose_gpu(std::span<const GpuIdentity> assigned, const DeviceRequest& request, int rank) {
  const int count = static_cast<int>(assigned.size());
  if (request.index.value_or(0) >= count) {
    throw GpuUnavailable(fmt::format(
        "there is no gpu:{}: this process has {}, counted from 0 among those that CUDA_VISIBLE_DEVICES shows",
        request.index.value_or(0), count));
  }
  if (request.index) return assigned[*request.index];

  const auto last_failure = [&](int index) {  // 0 for never
    return request.avoid.rend() -
           std::find(request.avoid.rbegin(), request.avoid.rend(), assigned[index].uuid);
  };
  // Ranks fill the GPUs from the first, so a spare one is at the end.
  int best = rank % count;
  for (int index = count - 1; index >= 0; --index) {
    if (last_failure(index) < last_failure(best)) best = index;
  }
  return assigned[best];
}

DeviceRequest parse_device(std::string_view text) {
  using enum DeviceRequest::Kind;
  if (text == "auto") return {.kind = automatic};
  if (text == "cpu") return {.kind = cpu};
  if (text == "gpu") return {.kind = gpu};
  if (text.starts_with("gpu:")) {
    if (const auto index = whole_number(text.substr(4))) return {.kind = gpu, .index = index};
  }
  fail(Exit::bad_input, "--device must be auto, cpu, gpu or gpu:N (such as gpu:0), not '{}'", text);
}

bool has_cpu_only_kernels() { return perdure_cpu_only != nullptr; }

bool wants_gpu(const DeviceRequest& request) {
  if (request.kind == DeviceRequest::Kind::cpu) return false;
  const Environment environment = process_environment();
  if (request.kind == DeviceRequest::Kind::automatic && (has_cpu_only_kernels() || !sign_of_gpu(environment)))
    return false;
  require_own_gpu(request, environment);
  return true;
}

}  // namespace perdure::engine
