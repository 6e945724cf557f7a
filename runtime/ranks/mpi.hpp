#pragma once

#include <string>

#include "runtime/ranks/communicator.hpp"

namespace perdure::engine {

// The ranks of MPI_COMM_WORLD, through a compiled mpi_shim.c. A process can make only one.
class Mpi final : public Communicator {
 public:
  // Exit 2 if the shim does not load, or is of another MPI than the launcher.
  explicit Mpi(const std::string& shim_path) : Mpi(start(shim_path)) {}

  bool is_gpu_aware() const { return shim_.is_gpu_aware != 0; }
  void set_uses_gpu(bool uses) { uses_gpu_ = uses; }
  // On all ranks. Leaving without it tells the launcher of a failure.
  void finish() const { shim_.finish(); }

  void begin_exchange(Messages sends, Messages receives, Device* device) override;
  void finish_exchange() override;
  bool exchanges_in_background() const override { return true; }
  bool needs_host_buffers() const override { return uses_gpu_ && !is_gpu_aware(); }
  void reduce(std::span<std::int64_t> values, Reduction reduction) override;

 private:
  struct Shim {
    int (*post)(int sends, void* data, std::size_t bytes, int peer);
    int (*reduce)(int takes_max, std::int64_t* values, std::size_t count);
    int (*test)(int* is_done);
    int (*describe_error)(int error, const char** text);
    int (*finish)();
    int rank, size, is_gpu_aware;
  };

  explicit Mpi(const Shim& shim) : Communicator(shim.rank, shim.size), shim_(shim) {}
  static Shim start(const std::string& path);
  void check(int error) const;

  Shim shim_;
  bool uses_gpu_ = false;
};

}  // namespace perdure::engine
