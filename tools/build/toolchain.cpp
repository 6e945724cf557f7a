#include "tools/build/toolchain.hpp"

#include <cstdio>
#include <sstream>

#include "runtime/os/failure.hpp"
#include "runtime/os/quote.hpp"
#include "tools/build/architectures.hpp"

namespace perdure::engine {
namespace {

namespace fs = std::filesystem;

bool is_diagnostic(std::string_view line) {
  for (const std::string_view mark : {"error:", "error #", "warning:", "warning #", " fatal ",
                                      "multiple definition", "undefined reference", "cannot find"}) {
    if (line.find(mark) != std::string_view::npos) return true;
  }
  return false;
}

// The first few diagnostics, each with the line that it quotes, and without the chain of templates.
std::string shortened(const std::string& output, const std::string& our_headers) {
  constexpr int diagnostics_max = 4;
  std::string kept;
  int count = 0;
  bool quote_wanted = false;
  std::istringstream lines(output);
  for (std::string line; std::getline(lines, line);) {
    const bool diagnostic = is_diagnostic(line);
    if (diagnostic && ++count > diagnostics_max) break;
    const bool ours = line.starts_with(our_headers);
    if (diagnostic || (quote_wanted && line.starts_with(' '))) {
      kept += printable(line.substr(ours ? our_headers.size() : 0), 400) + '\n';
    }
    quote_wanted = diagnostic && !ours;
  }
  return count > 0 ? kept : output.substr(0, 1000);
}

// nvcc adds these variables to every command.
void refuse_inexact_nvcc_flags() {
  for (const char* name : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"}) {
    for (const char* flag :
         {"use_fast_math", "-fmad=true", "-ftz=true", "-prec-div=false", "-prec-sqrt=false", "-Ofast",
          "-ffast-math", "-funsafe-math-optimizations", "-ffp-contract=fast"}) {
      if (environment(name).find(flag) != std::string::npos)
        fail(Exit::bad_input, "{} holds {}, with which the engine would not keep its bits", name, flag);
    }
  }
}

}  // namespace

Toolchain::Toolchain(const Sdk& sdk, const Words& architectures, const std::vector<fs::path>& include_folders,
                     bool verbose)
    : sdk_(sdk), verbose_(verbose) {
  if (sdk.has_cuda()) refuse_inexact_nvcc_flags();
  const Words targets = architecture_flags(architectures, sdk.words("architecture"));
  compile_command_ =
      sdk.has_cuda() ? Words{sdk.nvcc(), "-ccbin", sdk.cxx(), "--threads=0"} : Words{sdk.cxx()};
  append(compile_command_, targets);
  append(compile_command_, sdk.words("flag"));
  append(compile_command_, sdk.words(sdk.has_cuda() ? "cuda_flag" : "cxx_flag"));
  for (const fs::path& folder : sdk.paths("include")) append(compile_command_, {"-I", folder});
  for (const fs::path& folder : include_folders) append(compile_command_, {"-I", folder});
  for (const fs::path& folder : sdk.paths("system_include")) append(compile_command_, {"-isystem", folder});

  Words facts = compile_command_;
  facts.push_back(sdk.headers_hash());
  facts.push_back(run_program({sdk.cxx(), "--version"}).output);
  if (sdk.has_cuda()) facts.push_back(run_program({sdk.nvcc(), "--version"}).output);
  for (const char* name : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "CPATH", "CPLUS_INCLUDE_PATH"}) {
    facts.push_back(environment(name));
  }
  identity_ = hash_of(facts);
}

std::string Toolchain::object_key(const KernelSource& source) const {
  return hash_of({identity_, source.translation_unit(sdk_.prefix())});
}

void Toolchain::compile(const KernelSource& source, const fs::path& object) const {
  const fs::path unit = fs::path(object).replace_extension(sdk_.has_cuda() ? ".cu" : ".cpp");
  write_text(unit, source.translation_unit(sdk_.prefix()));
  Words command = compile_command_;
  append(command, {"-c", unit, "-o", object});
  run(command, fmt::format("{} does not compile", source.header().filename().string()));
}

void Toolchain::link(const Words& objects, const fs::path& engine) const {
  Words command{sdk_.cxx(), "-o", engine};
  // Ours come first, so that the linker keeps our copy of any inline function.
  command.emplace_back("-Wl,--whole-archive");
  for (const fs::path& archive : sdk_.paths("whole_archive")) command.push_back(archive);
  command.emplace_back("-Wl,--no-whole-archive");
  append(command, objects);
  for (const fs::path& archive : sdk_.paths("archive")) command.push_back(archive);
  if (sdk_.has_cuda()) append(command, cuda_runtime());
  append(command, sdk_.words("link_flag"));
  run(command, "the engine does not link");
  // Looking up any kernel finds clashes among their names.
  run({engine, "list", "lj"}, "the engine does not start");
}

// nvcc may be a wrapper, so it is asked where its libraries are: LIBRARIES="-L/one" "-L/another"
Words Toolchain::cuda_runtime() const {
  const std::string steps =
      run_program({sdk_.nvcc(), "--dryrun", "-ccbin", sdk_.cxx(), "-c", "none.cu"}).output;
  Words flags;
  std::istringstream parts(steps);
  for (std::string part; std::getline(parts, part, '"');) {
    if (part.starts_with("-L")) flags.push_back(part);
  }
  append(flags, {"-lcudart_static", "-lrt"});
  return flags;
}

void Toolchain::run(const Words& command, const std::string& failure) const {
  const ProgramResult result = run_program(command);
  std::string report;
  if (verbose_) {
    for (const std::string& word : command)
      report += (word.find(' ') == std::string::npos ? word : "'" + word + "'") + " ";
    report += "\n" + result.output;
  } else if (!result.succeeded || is_diagnostic(result.output)) {
    report = shortened(result.output, sdk_.paths("include")[0].string() + "/");
  }
  std::fputs(report.c_str(), stderr);
  if (!result.succeeded)
    fail(Exit::bad_input, "{}{}", failure, verbose_ ? "" : " (--verbose shows everything)");
}

}  // namespace perdure::engine
