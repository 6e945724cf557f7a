#include "runtime/os/launcher.hpp"

#include <algorithm>

#include "runtime/os/failure.hpp"

namespace perdure::engine {

std::optional<LauncherRank> launcher_rank(const Environment& environment) {
  // Slurm's come last, since mpirun's ranks inherit them. A batch shell has SLURM_NTASKS, but is no step.
  for (const auto& [rank, size] : {std::pair{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                   {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
                                   {"PMI_RANK", "PMI_SIZE"},
                                   {"PALS_RANKID", "PMI_SIZE"},
                                   {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}}) {
    const auto index = whole_number(variable_in(environment, rank));
    const auto count = whole_number(variable_in(environment, size));
    if (!index || (!count && std::string_view(rank) != "PALS_RANKID")) continue;
    if (count && *index >= *count)
      fail(Exit::bad_input, "{} is {}, but {} is only {}", rank, *index, size, *count);
    return LauncherRank{*index, count};
  }
  return std::nullopt;
}

int ranks_on_node(const Environment& environment) {
  for (const char* name :
       {"OMPI_COMM_WORLD_LOCAL_SIZE", "MV2_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", "PALS_LOCAL_SIZE"}) {
    if (const auto count = whole_number(variable_in(environment, name))) return std::max(*count, 1);
  }
  // Of the tasks of `srun --pty bash`, only the first lives on.
  if (environment.contains("SLURM_PTY_PORT") && variable_in(environment, "SLURM_PROCID") == "0") return 1;
  // Unlike the SLURM_STEP_ variables, this list is set anew in a job that a step has submitted.
  return 1 + static_cast<int>(std::ranges::count(variable_in(environment, "SLURM_GTIDS"), ','));
}

}  // namespace perdure::engine
