// Also: perdure build-mpi.

#include "tools/run/mpi_shim.hpp"

#include "runtime/os/console.hpp"
#include "runtime/os/failure.hpp"
#include "runtime/os/quote.hpp"
#include "tools/commands/command.hpp"
#include "tools/commands/object_cache.hpp"
#include "tools/commands/shell.hpp"

namespace perdure::engine {

extern const char* const mpi_shim_source;

namespace {

std::filesystem::path find_mpicc() {
  const std::string named = environment("MPICC");
  // Debian installs MPIs side by side, and its `mpicc` may be of another than the launcher.
  const char* of_launcher = !environment("OMPI_COMM_WORLD_SIZE").empty() ? "mpicc.openmpi"
                            : !environment("PMI_SIZE").empty()           ? "mpicc.mpich"
                                                                         : "mpicc";
  const auto found = find_program(named.empty() ? "mpicc" : named);
  if (!found) {
    fail(Exit::bad_input,
         "there is no {} here. Load your MPI's module, or set MPICC; or, if the compute nodes have no "
         "compiler, run `perdure "
         "build-mpi` elsewhere and set PERDURE_MPI_SHIM to its result",
         in_quotes(named.empty() ? "mpicc" : named));
  }
  const std::filesystem::path sibling = found->parent_path() / of_launcher;
  return named.empty() && std::filesystem::exists(sibling) ? sibling : *found;
}

void compile_shim(const std::filesystem::path& mpicc, const ObjectCache& cache,
                  const std::filesystem::path& result) {
  const std::filesystem::path source = cache.draft_of("mpi_shim.c");
  write_text(source, mpi_shim_source);
  const ProgramResult compiled = run_program({mpicc, "-O2", "-shared", "-fPIC", "-o", result, source});
  if (!compiled.succeeded)
    fail(Exit::bad_input, "{} cannot compile the link to MPI:\n{}", mpicc.string(), compiled.output);
}

class BuildMpi final : public Command {
 public:
  void declare(Options& options) override {
    options.argument("FILE", file_, "The library to write, for PERDURE_MPI_SHIM");
  }

  Exit run() override {
    const std::filesystem::path mpicc = find_mpicc(), file = std::filesystem::absolute(file_);
    if (file.extension() != ".so")
      fail(Exit::bad_input, "the name of the library must end in .so, as perdure-mpi.so does");
    compile_shim(mpicc, ObjectCache(), file);
    say(fmt::format("compiled with {}; set PERDURE_MPI_SHIM={}", mpicc.string(), file.string()));
    return Exit::finished;
  }

 private:
  std::string file_;
};

const Registered<BuildMpi> build_mpi_command(Topic::kernels, "build-mpi",
                                             "Compile the link to MPI, for nodes without a compiler");

}  // namespace

std::unique_ptr<Mpi> start_mpi() {
  if (const std::string given = environment("PERDURE_MPI_SHIM"); !given.empty())
    return std::make_unique<Mpi>(std::filesystem::absolute(given));
  const std::filesystem::path mpicc = find_mpicc();
  const ObjectCache cache;
  // A module may change what one path stands for.
  const std::string name =
      "mpi-" +
      hash_of({mpi_shim_source, mpicc, run_program({mpicc, "-show"}).output, environment("LOADEDMODULES")}) +
      object_ending;
  if (!cache.holds(name)) {
    compile_shim(mpicc, cache, cache.draft_of(name));
    cache.publish(name);
  }
  return std::make_unique<Mpi>(cache.path_of(name));
}

}  // namespace perdure::engine
