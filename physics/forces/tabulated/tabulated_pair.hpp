#pragma once

#include "physics/api/body.hpp"
#include "physics/api/kernel_setup.hpp"
#include "physics/forces/tabulated/tabulate.hpp"

namespace perdure::engine {

// The base of every pair kernel that is tabulated at start-up.
struct TabulatedPair {
  static constexpr bool is_tabulated = true, goes_with_ewald = true;

  RadialTable table;

  HD PairTerm operator()(Real r2) const { return {table.energy(r2), table.force_over_r(r2)}; }

 protected:
  static bool wants_tail(const KernelSetup& setup);
  // Completes the request from the config, and makes the table. A refusal is reported at `source`.
  void tabulate_for(KernelSetup& setup, TableRequest request, const Setting& source);
};

}  // namespace perdure::engine
