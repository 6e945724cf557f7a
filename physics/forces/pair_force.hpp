#pragma once

#include "physics/forces/force.hpp"
#include "physics/forces/loop_choice.hpp"
#include "physics/forces/pair_parameters.hpp"
#include "physics/forces/probe.hpp"
#include "physics/forces/radial_potential.hpp"
#include "physics/mesh/ewald_mesh.hpp"

namespace perdure::engine {

// A pair kernel's loop over the neighbour list, with an entry for each ordered pair of types.
class PairKernelForce : public Force {
 public:
  explicit PairKernelForce(const ForceInputs& inputs);
  // Once it is constructed, since this calls `evaluate`.
  void check_noise(const ForceInputs& inputs);

  double cutoff(int stage) const override;
  double cutoff_between(int stage, std::uint32_t a, std::uint32_t b) const override;
  double shortest_cutoff(int stage) const override;
  std::array<Real, 3> bonded_weights() const override;
  double typical_force(const Box& box, double spacing) override;
  Tail tail() override;
  void add_tails_by_type(std::span<Tail> tails) override;

  void enter(Device& device, int stage, const Context& context) override;
  bool takes_tiles(int stage) const override;
  void plan_tiles(StateRegistry& registry, std::size_t particles) override;
  void plan_slots(StateRegistry& registry, SlotRoom room, Domain* domain) override;
  void request_ghosts(Device& device, const ParticleArrays& particles, const Requests& requests) override;
  bool overlaps_halo() const override { return !mesh_ && !type().pair.gathers; }
  double negligible_force() const override;

  std::string early_work(int stage) const override;
  void launch_early(Device& device, const ForceJob& job, PairLaunch pairs) override;
  void launch(Device& device, const ForceJob& job, PairLaunch pairs, const FusedStep& fused) override;
  void add_shares(Device& device, const ForceJob& job, PairLaunch pairs) override;

 protected:
  Domain* domain() const { return domain_; }
  std::size_t type_count() const { return names_.size(); }
  // With what this force knows of its loop.
  PairLaunch completed(PairLaunch pairs) const;
  void finish_entry(std::byte* entry) const override;

 private:
  void read_pair_keys(const ForceInputs& inputs);
  PairSwitch switching() const;
  bool has_one_entry() const;
  void launch_pairs(Device& device, const ForceJob& job, PairLaunch pairs, const FusedStep& fused);
  void for_each_tail(const std::function<void(std::size_t type, Tail part)>& visit);
  void check_tail(const ForceInputs& inputs);
  RadialPotential uncharged(std::size_t index);
  AngleTerm radial(std::size_t index, double r);

  // In pair_binding.cpp.
  void bind(const ForceInputs& inputs, const Sources& sources, Variant& variant);
  void bind_once(const ForceInputs& inputs);
  std::string own_key(const Sources& sources, std::size_t a, std::size_t b) const;
  void check_names(const Setting& params) const;
  Shift shift_of(const Sources& sources, DefaultKeys& defaults) const;
  Binding bind_pair(const ForceInputs& inputs, const Sources& sources, const Variant& variant, std::size_t a,
                    std::size_t b, std::size_t kernels) const;
  double default_cutoff(const BoundKernel& kernel, const Context& context) const;

  const std::vector<StageSpec>& stages_;
  std::vector<std::string> names_;
  std::vector<double> populations_;
  double particles_;
  Probe probe_;
  Mixing mixing_ = Mixing::none;
  std::array<Real, 3> weights_{1, 1, 1};
  SwitchKeys switch_;
  TailWeights tail_ = TailWeights::none;
  std::optional<EwaldMesh> mesh_;
  Domain* domain_ = nullptr;
  std::int64_t* tile_totals_ = nullptr;
  bool is_piecewise_ = false, has_one_entry_ = false;
  LoopChoice loop_choice_;
};

}  // namespace perdure::engine
