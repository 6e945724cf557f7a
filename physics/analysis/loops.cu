#include "physics/analysis/loops.hpp"

#include "physics/analysis/centre_of_mass_loops.hpp"
#include "physics/analysis/chain_size_loops.hpp"
#include "physics/analysis/density_profile_loops.hpp"
#include "physics/analysis/displacement_loops.hpp"
#include "physics/analysis/measurement_loops.hpp"
#include "physics/analysis/neighbor_finder_loops.hpp"
#include "physics/analysis/rdf_loops.hpp"
#include "physics/analysis/recorder_loops.hpp"
#include "physics/analysis/structure_factor_loops.hpp"
#include "runtime/device/for_each.hpp"

namespace perdure::engine {

template <class Loop>
void run_loop(Device& device, std::uint32_t count, const Loop& loop) {
  for_each(device, Loop::name, count, loop);
}

template void run_loop(Device&, std::uint32_t, const CountInCells&);
template void run_loop(Device&, std::uint32_t, const FillCells&);
template void run_loop(Device&, std::uint32_t, const CountPairs&);
template void run_loop(Device&, std::uint32_t, const AddPairCounts&);
template void run_loop(Device&, std::uint32_t, const GatherPositions&);
template void run_loop(Device&, std::uint32_t, const SumWaves&);
template void run_loop(Device&, std::uint32_t, const AddShell&);
template void run_loop(Device&, std::uint32_t, const SumCentre&);
template void run_loop(Device&, std::uint32_t, const FindCentre&);
template void run_loop(Device&, std::uint32_t, const SetOrigin&);
template void run_loop(Device&, std::uint32_t, const SumDrift&);
template void run_loop(Device&, std::uint32_t, const FindDrift&);
template void run_loop(Device&, std::uint32_t, const SumDisplacements&);
template void run_loop(Device&, std::uint32_t, const AddMoments&);
template void run_loop(Device&, std::uint32_t, const SaveFirstCentre&);
template void run_loop(Device&, std::uint32_t, const CountInSlabs&);
template void run_loop(Device&, std::uint32_t, const AddSlabCounts&);
template void run_loop(Device&, std::uint32_t, const FindBondVectors&);
template void run_loop(Device&, std::uint32_t, const AddChainSize&);
template void run_loop(Device&, std::uint32_t, const CountCandidates&);
template void run_loop(Device&, std::uint32_t, const PlaceCandidates&);
template void run_loop(Device&, std::uint32_t, const FindNearest&);
template void run_loop(Device&, std::uint32_t, const PlantForest&);
template void run_loop(Device&, std::uint32_t, const SizeClusters&);
template void run_loop(Device&, std::uint32_t, const FindDriftVelocity&);
template void run_loop(Device&, std::uint32_t, const ReduceQuantity&);
template void run_loop(Device&, std::uint32_t, const MergeRows&);
template void run_loop(Device&, std::uint32_t, const AddToSeries&);
template void run_loop(Device&, std::uint32_t, const AddCounts&);
template void run_loop(Device&, std::uint32_t, const CorrelateNumbers&);
template void run_loop(Device&, std::uint32_t, const CorrelateQuantity&);
template void run_loop(Device&, std::uint32_t, const AddOriginSums&);

namespace {

struct EndPass {
  struct Shared {};
  Register* registers;
  std::uint32_t count;

  HD void operator()(Shared& /*shared*/) const {
    Block::for_each(count * ExactSum::bins, [&](std::uint32_t k) {
      registers[k / ExactSum::bins].sum.close(static_cast<int>(k % ExactSum::bins));
    });
    Block::for_each(count, [&](std::uint32_t k) { registers[k].end_pass(); });
  }
};

}  // namespace

void end_pass(Device& device, Register* registers, std::uint32_t count) {
  if (count > 0) in_one_block(device, "analysis: close the sums", EndPass{registers, count});
}

}  // namespace perdure::engine
