// perdure build: an engine with the user's kernels and all the built-in ones.

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <future>

#include "io/text/input_file.hpp"
#include "runtime/device/gpu.hpp"
#include "runtime/os/failure.hpp"
#include "runtime/os/files.hpp"
#include "runtime/os/host.hpp"
#include "tools/build/hook_names.hpp"
#include "tools/build/toolchain.hpp"
#include "tools/commands/command.hpp"
#include "tools/commands/object_cache.hpp"

namespace perdure::engine {
namespace {

namespace fs = std::filesystem;

class Build final : public Command {
 public:
  void declare(Options& options) override {
    options.arguments("HEADER", headers_, "Headers that each define and register kernels");
    options.option("-o,--output", "ENGINE", output_, "The program to write");
    options.flag("--cached", cached_, "Instead of -o: keep the engine in the cache, and print its path");
    options.repeated("--arch", "sm_90|native|auto|all", architectures_,
                     "A GPU to compile for (default: all that this Perdure serves)");
    options.flag("--cpu-only", cpu_only_, "Compile with g++ alone: quicker, and the engine uses no GPU");
    options.repeated("-I,--include", "DIR", include_options_, "Also look here for included files");
    options.flag("--lenient", lenient_,
                 "Accept unused names that look like hooks, and includes named by a macro");
    options.flag("--verbose", verbose_, "Show every command and all that the compiler says");
    options.flag(
        "--emit-source", emit_source_,
        "For other build systems: write one header's translation unit to -o, and its dependencies to "
        "that name with .d");
  }

  Exit run() override {
    if (cached_ && (!output_.empty() || emit_source_))
      fail(Exit::bad_input, "--cached chooses the engine's name: leave out -o and --emit-source");
    if (output_.empty() && !cached_) fail(Exit::bad_input, "name the engine to write, as in -o my_engine");
    if (cpu_only_ && !architectures_.empty())
      fail(Exit::bad_input, "--cpu-only compiles for no GPU: leave out --arch");
    if (architectures_ == Words{"auto"}) {
      cpu_only_ = !wants_gpu({});
      architectures_ = cpu_only_ ? Words() : Words{"native"};
    }
    try {
      const Sdk sdk = Sdk::find();
      read_sources(sdk);
      if (!cached_) check_output(sdk);
      if (emit_source_) {
        emit_source(sdk);
      } else {
        build(sdk);
      }
    } catch (const fs::filesystem_error& error) {
      fail(Exit::io_failed, "{}", error.what());
    }
    return Exit::finished;
  }

 private:
  void read_sources(const Sdk& sdk) {
    auto ours = sdk.paths("include");
    for (const fs::path& folder : sdk.paths("system_include")) ours.push_back(folder);
    for (const std::string& folder : include_options_) {
      if (!fs::is_directory(folder)) fail(Exit::bad_input, "-I {}: there is no such folder", folder);
      if (std::ranges::none_of(ours, [&](const fs::path& known) { return files::is_same(known, folder); })) {
        include_folders_.push_back(fs::absolute(folder));
      }
    }
    for (const std::string& header : headers_) {
      if (std::ranges::any_of(sources_,
                              [&](const auto& known) { return files::is_same(known.header(), header); }))
        continue;
      check_source(sources_.emplace_back(header, include_folders_));
    }
  }

  // Finds what would compile, and then go wrong in silence.
  void check_source(const KernelSource& source) const {
    std::string faults;
    for (const std::string& sentence : misspelt_hooks(source)) faults += sentence + "\n";
    if (!source.hidden_include.empty()) {
      faults +=
          fmt::format("{} includes a file named by a macro: a resumed run cannot notice edits to that file\n",
                      source.hidden_include);
    }
    if (!faults.empty() && !lenient_)
      fail(Exit::bad_input, "{}Mend that, or add --lenient if it is meant", faults);
  }

  // Only an earlier output may be replaced, so that a mistake in -o overwrites no header, config or
  // installation.
  void check_output(const Sdk& sdk) const {
    const fs::path folder = fs::absolute(output_).parent_path();
    if (!fs::is_directory(folder))
      fail(Exit::bad_input, "-o {}: there is no folder {}", output_, folder.string());
    if (!fs::exists(output_)) return;
    const std::string_view mark = emit_source_ ? translation_unit_heading : "\177ELF";
    // Every engine holds that heading too, and no other program does.
    if (!fs::is_regular_file(output_) || InputFile(output_).head(mark.size()) != mark ||
        files::read(output_).value_or("").find(translation_unit_heading) == std::string::npos ||
        files::is_same(output_, sdk.prefix() / sdk.words("program")[0])) {
      fail(Exit::bad_input, "-o {} would overwrite something that `perdure build` did not make", output_);
    }
  }

  void emit_source(const Sdk& sdk) const {
    if (sources_.size() != 1) fail(Exit::bad_input, "--emit-source takes one header");
    const std::string rule_file = output_ + ".d";
    if (std::ranges::any_of(sources_[0].files,
                            [&](const fs::path& file) { return files::is_same(file, rule_file); })) {
      fail(Exit::bad_input, "-o {} would overwrite the input {}", output_, rule_file);
    }
    write_text(output_, sources_[0].translation_unit(sdk.prefix(), cpu_only_));
    write_text(rule_file, sources_[0].dependency_rule(output_));
  }

  void build(const Sdk& sdk) const {
    const Toolchain toolchain(sdk, cpu_only_, architectures_, include_folders_, verbose_);
    const ObjectCache cache;
    if (cached_) {
      std::puts(cached_engine(toolchain, cache).c_str());
    } else {
      const ScratchFolder beside_output(fs::absolute(output_).parent_path());
      const fs::path draft = beside_output.path() / "engine";
      toolchain.link(objects_of(toolchain, cache), draft);
      fs::rename(draft, output_);  // jobs that run the old engine go on unharmed
      std::fprintf(stderr, "perdure: built %s\n", output_.c_str());
    }
    cache.forget_unused();
  }

  // Its name follows from all that goes into it, so an engine that a job uses never changes.
  fs::path cached_engine(const Toolchain& toolchain, const ObjectCache& cache) const {
    if (!cache.lasts())
      fail(Exit::io_failed, "there is no cache for the engine: name a folder in PERDURE_CACHE");
    const std::string name = toolchain.engine_key(sources_) + engine_ending;
    const auto is_cacheable = [](const KernelSource& source) { return source.hidden_include.empty(); };
    if (!std::ranges::all_of(sources_, is_cacheable) || !cache.holds(name)) {
      toolchain.link(objects_of(toolchain, cache), cache.draft_of(name));
      cache.publish(name);
    }
    return cache.path_of(name);
  }

  Words objects_of(const Toolchain& toolchain, const ObjectCache& cache) const {
    Words objects(sources_.size());
    std::atomic<std::size_t> next = 0;
    const auto work = [&] {
      for (std::size_t i = next++; i < sources_.size(); i = next++)
        objects[i] = object_of(sources_[i], toolchain, cache);
    };
    std::vector<std::future<void>> workers(std::min<std::size_t>(usable_cores(), sources_.size()));
    for (auto& worker : workers) worker = std::async(std::launch::async, work);
    for (auto& worker : workers) worker.get();
    return objects;
  }

  fs::path object_of(const KernelSource& source, const Toolchain& toolchain, const ObjectCache& cache) const {
    const std::string name = toolchain.object_key(source) + object_ending;
    const std::string header = source.header().filename();
    const bool cacheable = source.hidden_include.empty();
    if (cacheable && cache.holds(name)) {
      std::fprintf(stderr, "perdure: %s is unchanged\n", header.c_str());
      return cache.path_of(name);
    }
    std::fprintf(stderr, "perdure: compiling %s\n", header.c_str());
    toolchain.compile(source, cache.draft_of(name));
    if (KernelSource(source.header(), include_folders_).hash != source.hash) {
      fail(Exit::bad_input, "{} was edited while it was being compiled; build again", header);
    }
    if (!cacheable) return cache.draft_of(name);
    cache.publish(name);
    return cache.path_of(name);
  }

  Words headers_, architectures_, include_options_;
  std::string output_;
  bool verbose_ = false, lenient_ = false, emit_source_ = false, cpu_only_ = false, cached_ = false;
  std::vector<fs::path> include_folders_;
  std::vector<KernelSource> sources_;
};

const Registered<Build> build(Topic::kernels, "build", "Build an engine with your own kernels");

}  // namespace
}  // namespace perdure::engine
