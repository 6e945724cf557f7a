#include "physics/step/workspace.hpp"

#include <algorithm>

#include "physics/integrators/shared_state.hpp"
#include "physics/loops/system_loops.hpp"
#include "physics/system/box_target.hpp"

namespace perdure::engine {
namespace {

double longest_cutoff_of(const Model& model, const ForceField& field) {
  double longest = 0;
  for (int stage = 0; stage < std::ssize(model.stages); ++stage)
    longest = std::max(longest, field.longest_cutoff(stage));
  return longest;
}

// By how much the stages still to come shorten the cube that has the volume of the box.
double planned_shrinkage(const Model& model, const SystemView& system) {
  Box box = system.box;
  double least = box.volume();
  for (std::size_t stage = std::max(system.snapshot.stage, 0); stage < model.stages.size(); ++stage) {
    if (const auto& target = model.stages[stage].box)
      box.lengths = BoxTarget(*target, system).lengths_from(box);
    least = std::min(least, box.volume());
  }
  const double ratio = system.box.volume() / least;
  return box.dimensions == 2 ? math::sqrt(ratio) : math::cbrt(ratio);
}

std::unique_ptr<Domain> domain_of(const Division& division, const Model& model, const ForceField& field,
                                  const SystemView& system) {
  if (division.ranks == nullptr) return nullptr;
  const double cutoff = longest_cutoff_of(model, field);
  const double radius = cutoff + ListSchedule::widest_skin_of_domains(model.tuning, cutoff);
  return std::make_unique<Domain>(division, system, radius * planned_shrinkage(model, system));
}

ParticleStore::Needs needs_of(const Model& model, const ForceField& field, Domain* domain) {
  const auto has_terms = [](const auto& force) { return force->terms() != nullptr; };
  ParticleStore::Needs needs{longest_cutoff_of(model, field) > 0,
                             std::nullopt,
                             model.seed,
                             model.units.mv2_to_energy,
                             std::ranges::any_of(field.forces(), has_terms),
                             domain};
  for (int stage = static_cast<int>(model.stages.size()) - 1; stage >= 0; --stage) {
    for (const Setting& integrator : model.stages[stage].integrators) {
      if (find_integrator(integrator).integrator.rotates) needs.first_rotating_stage = stage;
    }
  }
  return needs;
}

}  // namespace

Workspace::Workspace(StateRegistry& registry, const Model& model, const SystemView& system,
                     DefaultKeys& defaults, const Division& division)
    : model(model),
      field(registry, model, system, defaults),
      force_sums(registry, field, model.stages.size()),
      roundings(model.forces.size()),
      has_one_type(system.type_names().size() == 1),
      domain(domain_of(division, model, field, system)),
      store(registry, system, needs_of(model, field, domain.get())),
      box(system.box) {
  field.plan_slots(registry, store.room(), domain.get());
  plan_shared_state(model, system, field, store);
  if (system.has_terms(term_kind::virtual_sites)) sites.emplace(registry, system);
  if (system.has_terms(term_kind::constraints)) constraints.emplace(registry, system);
  if (domain && sites) sites->plan_owned(registry, system.size(), store.room());
  if (domain && constraints) constraints->plan_owned(registry, system.size(), store.room());
  registry.array("status", status, 1, Lifetime::scratch);
  registry.array("sums", momentum_sums, momentum_sum_count, Lifetime::zeroed);
  if (!roundings.empty()) {
    registry.saved_on_host(roundings.data(), {"stage/rounding", Scalar::f32,
                                              roundings.size() * sizeof(PairRounding) / sizeof(Real)});
  }
  registry.saved_on_host(&first_lengths, {"stage/first_lengths", Scalar::f64, 3});
  registry.saved_on_host(&last_lengths, {"stage/last_lengths", Scalar::f64, 3});
}

void Workspace::plan_list(StateRegistry& registry, const SystemView& system, const std::deque<Stage>& stages,
                          double compression, int neighbors_needed) {
  const double cutoff = longest_cutoff_of(model, field);
  if (cutoff == 0) return;
  const auto cutoffs = [&](std::uint32_t a, std::uint32_t b) {
    double longest = 0;
    for (const Stage& stage : stages) longest = std::max(longest, field.cutoff_between(stage.index, a, b));
    return longest;
  };
  list.emplace(registry, system,
               NeighborList::Needs{cutoff, cutoffs, compression, field.bond_depth(), neighbors_needed,
                                   model.tuning, store.room(), domain ? domain->ranks().size() : 1});
  for (const auto& force : field.forces())
    force->plan_rows(registry, system, list->view(), compression, neighbors_needed);
  if (std::ranges::any_of(stages, &Stage::needs_pressure))
    registry.array("sums", pressure_sums, store.room().visible, Lifetime::scratch);
  registry.array("sums", pair_statistics, roundings.size(), Lifetime::zeroed);
}

const Box& Workspace::current_box(const Stage& stage) {
  if (stage.box_may_change) device->download(&box, store.geometry(), sizeof(Box));
  return box;
}

void Workspace::after_sort(const Stage& stage) {
  const ParticleArrays particles = store.arrays(stage.index);
  for (const std::uint32_t force : stage.forces) field.forces()[force]->after_sort(*device, particles);
  if (domain && constraints) constraints->find_owned(*device, particles);
  if (domain && sites) sites->find_owned(*device, particles);
}

void Workspace::find_ghosts(const Stage& stage, double radius) {
  domain->find_ghosts(radius, [this, &stage](const ParticleArrays& particles, const Requests& requests) {
    for (const std::uint32_t force : stage.forces)
      field.forces()[force]->request_ghosts(*device, particles, requests);
  });
}

// In a stage without a list, it does not matter where a particle lies, so none ever changes its domain.
void Workspace::prepare_slots(const Stage& stage) {
  if (domain) find_ghosts(stage, 0);
  after_sort(stage);
}

void Workspace::rebuild_list(const Stage& stage) {
  NeighborList& neighbors = list.value();
  ListSchedule& schedule = neighbors.schedule();
  schedule.begin_list(*device);
  if (domain) {
    schedule.set_skin(domain->ranks().from_leader(schedule.latest().skin));
    domain->migrate(current_box(stage));
    find_ghosts(stage, stage.cutoff + schedule.latest().skin);
  } else {
    device->begin_series();
  }
  const std::uint32_t* places = neighbors.sort(*device, store, box, status);
  if (domain) domain->halo().after_sort(store.arrays(stage.index), places);
  neighbors.build(*device, store, domain ? domain->halo().inner() : Region{});
  after_sort(stage);
  for (const std::uint32_t force : stage.forces)
    field.forces()[force]->after_list(*device, store.arrays(stage.index), neighbors.view(), status);
  reports.post_build(schedule.latest());
  device->end_series();
}

void Workspace::close_everywhere(ExactSum* sums, std::size_t count) const {
  if (domain) domain->sums().add_up(sums, count);
  close_sums(*device, sums, count);
}

}  // namespace perdure::engine
