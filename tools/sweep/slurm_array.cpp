#include "tools/sweep/slurm_array.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <iterator>
#include <set>
#include <sstream>

#include "io/text/words.hpp"
#include "runtime/device/gpu_choice.hpp"
#include "runtime/os/console.hpp"
#include "runtime/os/directory_lock.hpp"
#include "tools/run/run_options.hpp"

namespace perdure::engine {
namespace {

constexpr std::size_t default_array_size = 1001, cores_for_a_gpu_max = 8;

Words words_in(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

std::string answer_of(const Words& command) {
  const ProgramResult result = run_program(command);
  if (!result.succeeded) {
    fail(Exit::bad_input, "{} failed, so nothing was submitted:\n{}", command[0],
         result.output.substr(0, result.output.find_last_not_of('\n') + 1));
  }
  return result.output;
}

// Indices stay below MaxArraySize, and a site may allow fewer tasks than that.
std::size_t array_size_max() {
  const std::string settings = run_program({"scontrol", "show", "config"}).output;
  const auto value_of = [&](std::string_view name) {
    const std::size_t digits =
        settings.find_first_not_of(" =", std::min(settings.find(name), settings.size()) + name.size());
    if (digits >= settings.size()) return std::optional<int>();
    return whole_number(settings.substr(digits, settings.find_first_not_of("0123456789", digits) - digits));
  };
  const int size = std::min(value_of("MaxArraySize").value_or(default_array_size),
                            value_of("max_array_tasks").value_or(INT32_MAX));
  if (size == 0) fail(Exit::bad_input, "this cluster allows no job arrays; run the sweep under srun instead");
  return size;
}

// The file `submitted` has the array's id and its number of tasks.
std::set<std::string> points_in_queue(const files::Path& jobs) {
  std::set<std::string> names;
  std::optional<Words> queue;
  for (const std::string& job : files::list(jobs)) {
    if (!whole_number(job)) continue;
    const Words submitted = words_in(files::read(jobs / job / "submitted").value_or(""));
    const int tasks = submitted.size() == 2 ? whole_number(submitted[1]).value_or(0) : 0;
    if (tasks == 0) continue;
    if (!queue) {
      queue = words_in(answer_of({"squeue", "--noheader", "--all", "--array",
                                  fmt::format("--user={}", getuid()), "--format=%F_%K"}));
      std::ranges::sort(*queue);
    }
    const Words listed = words_in(files::read(jobs / job / "points.txt").value_or(""));
    for (std::size_t i = 0; i < listed.size(); ++i) {
      if (std::ranges::binary_search(*queue, fmt::format("{}_{}", submitted[0], i % tasks)))
        names.insert(listed[i]);
    }
  }
  return names;
}

files::Path new_job_folder(const files::Path& jobs) {
  std::int64_t last = 0;
  for (const std::string& job : files::list(jobs))
    last = std::max<std::int64_t>(last, whole_number(job).value_or(0));
  return jobs / std::to_string(last + 1);
}

// Slurm has several options for GPUs, of which none overrides another.
bool asks_for_gpus(const ArrayRequest& request) {
  const auto is_gpu_option = [](const std::string& word) {
    const bool is_general = word.starts_with("--gres=") || word.starts_with("--tres-per-task=");
    return word.starts_with("--gpus") || word.starts_with("-G") || word == "--gres=none" ||
           (is_general && word.find("gpu") != std::string::npos);
  };
  Words options = request.sbatch_options;
  std::istringstream lines(request.script_template);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("#SBATCH")) append(options, words_in(line));
  }
  return std::ranges::any_of(options, is_gpu_option) ||
         std::ranges::any_of(process_environment(), [](const auto& variable) {
           return variable.first.starts_with("SBATCH_GPUS") || variable.first == "SBATCH_GRES";
         });
}

// No text of the user's goes into a directive or a comment, where no quoting would hold.
std::string directives(const ArrayRequest& request, std::size_t tasks, std::size_t points_each) {
  std::string text = fmt::format("# Added by perdure sweep.\n#SBATCH --array=0-{}", tasks - 1);
  if (request.tasks_at_once) text += fmt::format("%{}", *request.tasks_at_once);
  text += "\n";
  if (request.on_cpu) return text + "#SBATCH --gres=none\n";
  if (!asks_for_gpus(request)) text += "#SBATCH --gres=gpu:1\n";
  if (points_each > 2)
    text += fmt::format("#SBATCH --cpus-per-task={}\n", std::min(points_each, cores_for_a_gpu_max));
  return text;
}

std::string job_script(const ArrayRequest& request, const files::Path& folder, std::size_t tasks,
                       std::size_t points_each) {
  std::string added = directives(request, tasks, points_each);
  added += fmt::format("export PERDURE_LOOP={}\nset -- --sweep {}", for_shell(request.loop),
                       for_shell(folder / "config.toml"));
  for (const std::string& word : request.loop_options) added += " \\\n  " + for_shell(word);
  added += fmt::format(" \\\n  {} \\\n  \"--share=$SLURM_ARRAY_TASK_ID/{}\"\n\n",
                       for_shell("--only-from=" + (folder / "points.txt").string()), tasks);

  // sbatch reads directives up to the first command.
  const std::string& text = request.script_template;
  for (std::size_t begin = 0, end = 0; begin < text.size(); begin = end + 1) {
    end = std::min(text.find('\n', begin), text.size());
    const std::string_view line = trimmed(std::string_view(text).substr(begin, end - begin));
    if (!line.empty() && line.front() != '#') return text.substr(0, begin) + added + text.substr(begin);
  }
  fail(Exit::bad_input, "the --template has no command; start from a copy of slurm.sh");
}

// Slurm reads the whole path as a pattern, even one that is relative to the working directory.
std::string output_option(const files::Path& folder) {
  std::string option = "--output=";
  for (const char c : folder.string()) {
    if (c == '\\')
      fail(Exit::bad_input, "Slurm cannot write logs to a path with a backslash; choose another --dir");
    option += c == '%' ? "%%" : std::string(1, c);
  }
  return option + "/task-%a.log";
}

// sbatch may print warnings too.
std::string job_id_in(const std::string& printed) {
  std::istringstream lines(printed);
  for (std::string line; std::getline(lines, line);) {
    line.resize(std::min(line.find(';'), line.size()));
    if (whole_number(line)) return line;
  }
  return "";
}

}  // namespace

void submit_array(Points points, const ArrayRequest& request) {
  const files::Path jobs = request.directory / "jobs";
  const DirectoryLock lock(jobs, std::chrono::minutes(1));
  const std::set<std::string> queued = points_in_queue(jobs);
  if (const auto count =
          std::erase_if(points, [&](const SweepPoint* point) { return queued.contains(point->name); }))
    std::printf("the queue has %s already\n", count_of(count, "point").c_str());
  if (points.empty()) {
    std::puts("there is nothing to submit");
    return;
  }

  const auto groups_of = [&](std::size_t size) { return (points.size() + size - 1) / size; };
  const std::size_t tasks = std::min(groups_of(request.points_per_task), array_size_max());
  const files::Path folder = new_job_folder(jobs);
  const std::string script = job_script(request, folder, tasks, groups_of(tasks));
  const std::string output = output_option(folder);
  std::string names;
  for (const SweepPoint* point : points) names += point->name + "\n";
  files::make_directories(folder);
  files::publish(folder / "config.toml", request.config_text);  // the user's may change while the tasks wait
  files::publish(folder / "points.txt", names);
  files::publish(folder / "job.sh", script);

  Words command{"sbatch", "--parsable", output,
                "--job-name=" + printable(request.directory.filename().string())};
  append(command, request.sbatch_options);
  command.push_back(folder / "job.sh");
  const std::string what = count_of(points.size(), "point") + " as " + count_of(tasks, "task");
  if (request.dry_run) {
    std::string line;
    for (const std::string& word : command) line += " " + for_shell(word);
    std::printf("this would submit %s:\n %s\n", what.c_str(), line.c_str());
    return;
  }
  const std::string printed = answer_of(command), id = job_id_in(printed);
  if (id.empty()) {
    std::printf("sbatch gave no job id for %s:\n%s", what.c_str(), printed.c_str());
    return;
  }
  std::printf("submitted %s: array %s, with logs in %s\n", what.c_str(), id.c_str(),
              printable(folder.string(), 4096).c_str());
  files::publish(folder / "submitted", fmt::format("{} {}\n", id, tasks));
}

}  // namespace perdure::engine
