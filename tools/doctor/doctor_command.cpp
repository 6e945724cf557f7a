#include <cstdio>

#include "runtime/device/gpu_choice.hpp"
#include "runtime/os/duration.hpp"
#include "runtime/os/host.hpp"
#include "runtime/os/quote.hpp"
#include "tools/commands/shared_options.hpp"
#include "tools/doctor/checks.hpp"
#include "tools/doctor/isolate.hpp"

namespace perdure::engine::doctor {
namespace {

// A batch script's shell and `srun --pty` have a local rank too, but a whole report suits them better.
std::optional<int> rank_under_launcher() {
  Environment environment = process_environment();
  if (!environment.contains("SLURM_STEP_ID") || environment.contains("SLURM_PTY_PORT")) {
    environment.erase("SLURM_LOCALID");
  }
  return local_rank(environment);
}

std::string text_fact(const Finding& finding, const std::string& name) {
  const auto fact = finding.facts.find(name);
  return fact == finding.facts.end() ? "" : std::get<std::string>(fact->second);
}

class Doctor final : public Command {
 public:
  void declare(Options& options) override {
    device_options_.declare(options);
    options.option("--dir", "DIR", directory_, "The run directory to test (default: the working directory)");
    options.option("--timeout", "DURATION", timeout_, "How long one check may take (default: 60s)");
    options.flag("--json", json_, "Print one line of JSON");
  }

  Exit run() override {
    read_options();
    report_ = {host_name(), rank_under_launcher(), {check_host()}};
    const Findings cpu = examine(Exit::bug, {"cpu", "Try another node; if it fails there too, report a bug",
                                             [&](const OnFinding& on_finding) {
                                               on_finding(check_run(*open_cpu(request_.threads), ""));
                                             }});
    examine_gpus(text_fact(cpu.at(0), "digest"));
    examine(Exit::io_failed,
            {"directory", "Check that its file system is mounted and answers, or choose another --dir",
             [&](const OnFinding& on_finding) { on_finding(check_directory(directory_)); }});

    const std::string text = json_          ? report_.as_json()
                             : report_.rank ? report_.as_line()
                                            : report_.as_table();
    std::fputs(text.c_str(), stdout);
    return code_;
  }

 private:
  void read_options() {
    request_ = parse_device(device_options_.device);
    request_.threads = device_options_.thread_count();
    seconds_ = parse_duration(timeout_).value_or(0);
    if (seconds_ <= 0)
      fail(Exit::bad_input, "--timeout takes {}, not {}", duration_examples, in_quotes(timeout_));
    if (directory_.empty()) fail(Exit::bad_input, "--dir takes a directory, not an empty word");
  }

  // The first failure sets the exit code.
  Findings examine(Exit code, const Probe& probe, std::optional<int> gpu = std::nullopt) {
    Findings findings = isolate(probe, seconds_);
    for (Finding& finding : findings) {
      if (gpu) finding.gpu = gpu;
      if (finding.verdict == Verdict::failed && code_ == Exit::finished) code_ = code;
      report_.findings.push_back(finding);
    }
    return findings;
  }

  // All the assigned GPUs; but a rank, or gpu:N, looks only at the one that a run would take.
  void list_gpus(const OnFinding& on_finding) const {
    const std::vector<GpuIdentity> gpus = assigned_gpus();
    on_finding(check_driver(gpus.front()));
    if (request_.index || report_.rank)
      return on_finding(check_device(choose_gpu(gpus, request_, report_.rank.value_or(0))));
    for (const GpuIdentity& gpu : gpus) on_finding(check_device(gpu));
  }

  void examine_gpus(const std::string& cpu_digest) {
    if (!wants_gpu(request_)) {
      const bool asked = request_.kind == DeviceRequest::Kind::cpu;
      report_.findings.push_back(
          {"device", Verdict::ok,
           asked ? "the CPU, as asked" : "the CPU, since no GPU is present or assigned"});
      return;
    }
    const Probe listing{"driver", leave_node, [&](const OnFinding& on_finding) { list_gpus(on_finding); }};
    for (const Finding& listed : examine(Exit::gpu_unavailable, listing)) {
      if (listed.gpu) examine_gpu(*listed.gpu, text_fact(listed, "pci_id"), cpu_digest);
    }
  }

  // Health comes first and apart, since it is wanted most for a GPU that does not start.
  void examine_gpu(int index, const std::string& pci_id, const std::string& cpu_digest) {
    const auto health = [&](const OnFinding& on_finding) {
      on_finding(check_health(read_gpu_health(pci_id)));
    };
    const auto work = [&](const OnFinding& on_finding) {
      const std::unique_ptr<Gpu> gpu = open_gpu({.kind = DeviceRequest::Kind::gpu, .index = index});
      on_finding({"start", Verdict::ok,
                  fmt::format("this binary has code for sm_{}", gpu->identity().architecture)});
      on_finding(check_memory(gpu->identity()));
      on_finding(check_copies(*gpu));
      on_finding(check_run(*gpu, cpu_digest));
    };
    examine(Exit::gpu_unavailable, {"health", leave_node, health}, index);
    examine(Exit::gpu_unavailable, {"run", leave_node, work}, index);
  }

  DeviceOptions device_options_;
  std::string directory_ = ".", timeout_ = "60s";
  bool json_ = false;

  DeviceRequest request_;
  double seconds_ = 0;
  Report report_;
  Exit code_ = Exit::finished;
};

const Registered<Doctor> doctor_command(Topic::checking, "doctor",
                                        "Check this node: its GPUs, a short run and the disk");

}  // namespace
}  // namespace perdure::engine::doctor
