// Each particle's part of the energy and the virial.
#include <algorithm>

#include "physics/loops/share_loops.hpp"
#include "physics/step/force_phases.hpp"

namespace perdure::engine {
namespace {

void refuse_what_has_no_shares(const Workspace& work, ShareUse use, const Setting& blamed) {
  const char* wanted = use == ShareUse::energy   ? "energy"
                       : use == ShareUse::stress ? "stress"
                                                 : "heat current";
  const auto refuse = [&](const std::string& cause) {
    blamed.refuse(fmt::format("this needs each particle's {}, which is not known for {}", wanted, cause));
  };
  for (const auto& force : work.field.forces()) {
    for (int stage = 0; stage < std::ssize(work.model.stages); ++stage) {
      if (force->type().pair.ewald != nullptr && force->is_active(stage))
        refuse(fmt::format("the mesh of the force \"{}\"", force->spec().name));
    }
  }
  if (use == ShareUse::energy) return;
  if (work.constraints) refuse("constraints");
  if (work.sites) refuse("virtual sites");
}

// As ThermoReader counts them.
void share_logged_velocities(const Workspace& work, Stage& stage, std::int64_t step, ParticleShare* shares) {
  const ParticleArrays particles = work.store.arrays(stage.index);
  if (stage.integrators.empty()) share_velocities(*work.device, particles, Group{}, 0, shares);
  for (Integrator& integrator : stage.integrators) {
    if (integrator.type().integrator.prescribes_motion) continue;
    share_velocities(*work.device, particles, integrator.group(), integrator.unreported_kick_time(step),
                     shares);
  }
}

}  // namespace

void Workspace::plan_shares(StateRegistry& registry, const SystemView& system, ShareUse use,
                            const Setting& blamed) {
  refuse_what_has_no_shares(*this, use, blamed);
  if (shares) return;
  constexpr const char* label = "energies and virials by particle";
  ShareArrays& arrays = shares.emplace();
  registry.array(label, arrays.shares, store.room().owned, Lifetime::scratch);
  arrays.tails.resize(system.type_names().size());
  registry.array(label, arrays.tails_on_device, arrays.tails.size(), Lifetime::scratch);
  arrays.keeps_velocities = field.has_pair_friction(model, system);
  if (arrays.keeps_velocities)
    registry.array(label, arrays.kept_velocities, store.room().visible, Lifetime::scratch);
  if (domain) domain->reserve_rows(sizeof(ParticleShare));
  for (const auto& force : field.forces()) force->plan_shares(registry);
}

const ParticleShare* Workspace::compute_shares(Stage& stage, std::int64_t step, ShareUse use) {
  ShareArrays& arrays = shares.value();
  if (arrays.stage_of_tails != stage.index || field.is_ramped_in(stage.index)) {
    arrays.stage_of_tails = stage.index;
    std::ranges::fill(arrays.tails, Tail{});
    for (const std::uint32_t index : stage.forces) field.forces()[index]->add_tails_by_type(arrays.tails);
    device->upload(arrays.tails_on_device, arrays.tails.data(), arrays.tails.size() * sizeof(Tail));
  }
  if (domain) {
    domain->update_ghosts();
    const DeviceRows kept = DeviceRows::of(arrays.kept_velocities);
    if (arrays.keeps_velocities) domain->halo().share({&kept, 1});
  }
  start_shares(*device, store.arrays(stage.index), arrays.tails_on_device, arrays.shares);
  phases::add_shares({*this, stage, step, step}, use);
  if (use == ShareUse::stress) share_logged_velocities(*this, stage, step, arrays.shares);
  return arrays.shares;
}

}  // namespace perdure::engine
