#pragma once

#include <optional>

#include "physics/kernels/registry.hpp"
#include "physics/system/system_view.hpp"

// The terms or particles that a [[force]] acts on, and which of its entries each of them takes.
namespace perdure::engine {

// A bonded force's `terms`, or an external one's `particles`, if it has them: a table for each entry.
std::optional<Setting> own_list(const KernelType& type, const Setting& force);

// The places among `names` of the types that the force's `types` lists, each once; without it, all.
std::vector<std::uint32_t> chosen_types(const Setting& force, const std::vector<std::string>& names);

// A type for each entry, and as many members for each term as the kernel takes. The force's own terms have no
// type names.
Terms acted_terms(const KernelType& type, const Setting& force, const SystemView& system);

// An external force has an entry for each type of its group, or for each of its own particles.
struct FieldEntries {
  FieldEntries() = default;
  FieldEntries(const KernelType& type, const Setting& force, const SystemView& system);

  // FieldTargets::no_entry if the force leaves it alone.
  std::uint32_t entry_of(const SystemView& system, std::uint32_t id_index) const;

  Group group;
  std::vector<std::uint32_t> types;  // of each entry
  std::vector<std::uint32_t> entry_of_type, entry_of_particle;
};

}  // namespace perdure::engine
