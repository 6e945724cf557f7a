#include "runtime/ranks/mpi.hpp"

#include <dlfcn.h>

#include "runtime/os/failure.hpp"
#include "runtime/os/launcher.hpp"
#include "runtime/ranks/waiting.hpp"

namespace perdure::engine {
namespace {

template <class Function>
void load_function(void* library, const std::string& path, const char* name, Function*& function) {
  function = reinterpret_cast<Function*>(dlsym(library, name));
  if (function == nullptr)
    fail(Exit::bad_input, "{} has no {}; make it with `perdure build-mpi`", path, name);
}

}  // namespace

Mpi::Shim Mpi::start(const std::string& path) {
  // Open MPI's plug-ins look for its symbols among the global ones.
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL);
  if (library == nullptr) fail(Exit::bad_input, "cannot load MPI: {}", dlerror());
  Shim shim{};
  int (*start_mpi)(int* rank, int* size, int* is_gpu_aware) = nullptr;
  load_function(library, path, "perdure_mpi_start", start_mpi);
  load_function(library, path, "perdure_mpi_post", shim.post);
  load_function(library, path, "perdure_mpi_reduce", shim.reduce);
  load_function(library, path, "perdure_mpi_test", shim.test);
  load_function(library, path, "perdure_mpi_describe_error", shim.describe_error);
  load_function(library, path, "perdure_mpi_finish", shim.finish);
  if (const int error = start_mpi(&shim.rank, &shim.size, &shim.is_gpu_aware); error != 0)
    fail(Exit::bad_input, "MPI does not start: error {}", error);

  // Each process would otherwise take itself for the only one.
  const Environment environment = process_environment();
  const std::optional<LauncherRank> launched = launcher_rank(environment);
  if (shim.size == 1 && launched && launched->count.value_or(1) > 1) {
    fail(Exit::bad_input,
         "the launcher has started {} ranks, but the MPI that was loaded sees only one. Set MPICC to the "
         "mpicc that "
         "belongs to this launcher; under srun, choose the --mpi option that suits it, such as pmix or pmi2",
         launched->count.value_or(1));
  }
  if (const std::string_view said = variable_in(environment, "PERDURE_MPI_GPU_AWARE"); !said.empty()) {
    if (said != "0" && said != "1")
      fail(Exit::bad_input, "PERDURE_MPI_GPU_AWARE must be 0 or 1, not '{}'", said);
    shim.is_gpu_aware = said == "1" ? 1 : 0;
  }
  return shim;
}

void Mpi::check(int error) const {
  if (error == 0) return;
  await_news_of_other_ranks();
  const char* text = "";
  shim_.describe_error(error, &text);
  fail(Exit::io_failed, "MPI has failed: {}", text);
}

void Mpi::begin_exchange(Messages sends, Messages receives, Device* /*device*/) {
  const WaitingForRanks counted;
  for (const Message& message : receives) check(shim_.post(0, message.data, message.bytes, message.peer));
  for (const Message& message : sends) check(shim_.post(1, message.data, message.bytes, message.peer));
}

// MPI's own wait would keep the core from a rank that shares it.
void Mpi::finish_exchange() {
  add_wait(wait_for_ranks([this] {
    int is_done = 0;
    check(shim_.test(&is_done));
    return is_done != 0;
  }));
}

void Mpi::reduce(std::span<std::int64_t> values, Reduction reduction) {
  const WaitingForRanks counted;
  check(shim_.reduce(reduction == Reduction::max ? 1 : 0, values.data(), values.size()));
  finish_exchange();
}

}  // namespace perdure::engine
