#include "physics/simulation/gathered_system.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "physics/particles/transfers.hpp"

namespace perdure::engine {
namespace {

constexpr const char* label = "whole system for analyses";

// Calls visit(member) for each array of the particles but `slots`.
void for_each_array(const auto& visit) {
  using Arrays = ParticleArrays;
  std::apply(
      [&](auto... member) { (visit(member), ...); },
      std::tuple(&Arrays::positions, &Arrays::fine, &Arrays::velocities, &Arrays::tags, &Arrays::forces,
                 &Arrays::charges, &Arrays::diameters, &Arrays::orientations, &Arrays::torques));
}

}  // namespace

GatheredSystem::GatheredSystem(StateRegistry& registry, Workspace& work) : registry_(registry), work_(work) {
  const ParticleStore& store = work.store;
  whole_.count = whole_.visible = whole_.total = store.total();
  for_each_array([&](auto member) {
    if (store.has(member)) registry.array(label, whole_.*member, whole_.total, Lifetime::scratch);
  });
  if (store.has_slots_by_id()) registry.array(label, whole_.slots, whole_.total, Lifetime::scratch);
}

std::byte* const* GatheredSystem::plan_state(const NamedState& state) {
  if (const auto known = std::ranges::find(states_, &state, &CopiedState::state); known != states_.end())
    return &known->values;
  CopiedState& copy = states_.emplace_back(CopiedState{&state});
  registry_.array(label, copy.values, whole_.total * state.rows().row_bytes, Lifetime::scratch);
  return &copy.values;
}

void GatheredSystem::plan_shares() {
  if (!std::exchange(has_shares_, true)) registry_.array(label, shares_, whole_.total, Lifetime::scratch);
}

void GatheredSystem::finish_plan() {
  std::size_t row_bytes = has_shares_ ? sizeof(ParticleShare) : sizeof(Vec3d);
  for (const CopiedState& copy : states_) row_bytes = std::max(row_bytes, copy.state->rows().row_bytes);
  registry_.host_array(label, on_host_, whole_.total * row_bytes);
}

void GatheredSystem::gather(const DeviceRows& rows, void* whole) const {
  work_.domain->collect(rows, on_host_);
  if (whole != nullptr) work_.device->upload(whole, on_host_, whole_.total * rows.row_bytes);
}

const ParticleShare* GatheredSystem::gather_shares(const Observed& own, ShareUse use) const {
  gather(DeviceRows::of(const_cast<ParticleShare*>(own.compute_shares(use))), shares_);
  return shares_;
}

void GatheredSystem::show(const Observed& own, const std::function<void(const Observed&)>& use) {
  Observed whole{own.device, whole_, own.box, own.step, own.degrees_of_freedom, own.virial};
  whole.particles.geometry = own.particles.geometry;
  for_each_array([&](auto member) {
    if (own.particles.*member == nullptr) {
      whole.particles.*member = nullptr;
    } else {
      gather(DeviceRows::of(own.particles.*member), whole_.*member);
    }
  });
  for (const CopiedState& copy : states_) gather(copy.state->rows(), copy.values);

  // An analysis asks for shares as it goes, and all domains must then compute them.
  Communicator& ranks = work_.domain->ranks();
  using Wanted = std::optional<ShareUse>;
  if (!ranks.leads()) {
    while (const Wanted wanted = ranks.from_leader(Wanted())) gather_shares(own, *wanted);
    return;
  }
  transfers::set_slots(own.device, whole.particles, 0, true);
  whole.compute_shares = [this, &own](ShareUse wanted) {
    work_.domain->ranks().from_leader(Wanted(wanted));
    return gather_shares(own, wanted);
  };
  use(whole);
  ranks.from_leader(Wanted());
}

}  // namespace perdure::engine
