#pragma once

#include "tools/build/kernel_source.hpp"
#include "tools/build/sdk.hpp"
#include "tools/commands/shell.hpp"

namespace perdure::engine {

// Compiles and links with the flags that Perdure itself was built with. A failure is exit 2.
class Toolchain {
 public:
  Toolchain(const Sdk& sdk, bool cpu_only, const Words& architectures,
            const std::vector<std::filesystem::path>& include_folders, bool verbose);

  // Differs whenever the object file could.
  std::string object_key(const KernelSource& source) const;
  std::string engine_key(const std::vector<KernelSource>& sources) const;
  // The translation unit is written beside the object.
  void compile(const KernelSource& source, const std::filesystem::path& object) const;
  void link(const Words& objects, const std::filesystem::path& engine) const;

 private:
  void run(const Words& command, const std::string& failure) const;
  std::string translation_unit(const KernelSource& source) const;
  Words cuda_runtime() const;

  const Sdk& sdk_;
  bool verbose_, uses_nvcc_;
  std::string nvcc_version_;
  Words compile_command_;
  std::string identity_;
};

}  // namespace perdure::engine
