// Fits splines to the rows of a table kernel's file.

#include "physics/forces/tabulated/potential_reader.hpp"
#include "physics/forces/tabulated/table_kernels.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine::tables {
namespace {

PotentialRows read_rows(const KernelSetup& setup) {
  PERDURE_CHECK(setup.potential_reader != nullptr);
  return setup.potential_reader->read_table(setup);
}

Spline view_of(const std::vector<SplinePiece>& pieces) {
  return {pieces.data(), static_cast<int>(pieces.size())};
}

void load_spline(Spline& spline, KernelSetup& setup) {
  std::vector<SplinePiece> pieces = fit_spline(read_rows(setup));
  spline = view_of(pieces);
  setup.constant(spline.pieces, std::move(pieces));
}

}  // namespace

void PairKernel::load(KernelSetup& setup) {
  if (wants_tail(setup))
    setup.at("tail_correction").refuse("a tabulated potential ends at its cutoff, and has no tail");
  const std::vector<SplinePiece> pieces = fit_spline(without_unresolved_core(read_rows(setup)));
  const Spline spline = view_of(pieces);
  if (!spline.covers(setup.context.cutoff) && setup.context.cutoff > spline.high()) {
    setup.at("file").refuse(fmt::format("the table ends at r = {:.8g}, before the cutoff, {:.8g}",
                                        spline.high(), setup.context.cutoff));
  }
  tabulate_for(setup, {.potential = spline, .r_defined = spline.low()}, setup.at("file"));
}

void BondKernel::load(KernelSetup& setup) { load_spline(spline, setup); }

void AngleKernel::load(KernelSetup& setup) {
  load_spline(spline, setup);
  if (spline.high() < 3.2 || spline.high() > 180.001) {
    setup.at("file").refuse(
        fmt::format("angles are in degrees, from 0 to 180, but this table ends at {:g}", spline.high()));
  }
}

}  // namespace perdure::engine::tables
