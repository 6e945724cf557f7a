#include "physics/forces/force_field.hpp"

#include <algorithm>

#include "physics/forces/force_survey.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine {

ForceField::ForceField(StateRegistry& registry, const Model& model, const SystemView& system,
                       DefaultKeys& defaults)
    : has_exclusions_(system.has_terms(term_kind::exclusions)) {
  std::vector<std::string> names;
  for (const ForceSpec& spec : model.forces) {
    if (names.size() == Fault::sources_max)
      spec.settings.refuse(fmt::format("a config may have {} forces at most", Fault::sources_max));
    names.push_back(spec.name);
  }
  for (const StageSpec& stage : model.stages) stage.forces.allow_only(names);
  for (const ForceSpec& spec : model.forces)
    forces_.push_back(
        make_force({find_force(spec.settings, defaults), spec, model, system, registry, defaults}));
}

void ForceField::plan_slots(StateRegistry& registry, SlotRoom room, Domain* domain) const {
  const bool has_mesh =
      std::ranges::any_of(forces_, [](const auto& force) { return force->type().pair.ewald != nullptr; });
  for (const auto& force : forces_) {
    force->plan_slots(registry, room, domain);
    if (has_mesh && domain == nullptr) force->plan_tiles(registry, room.owned);
  }
}

// Those that read the list come last, and of them those of the distance alone, whose launch can go on to move
// the particles.
std::vector<std::uint32_t> ForceField::in_order(int stage) const {
  std::vector<std::uint32_t> order;
  for (std::uint32_t index = 0; index < forces_.size(); ++index) {
    if (forces_[index]->is_active(stage)) order.push_back(index);
  }
  std::ranges::stable_sort(order, {}, [&](std::uint32_t index) {
    return forces_[index]->cutoff(stage) == 0 ? 0 : forces_[index]->type().pair.distance_only ? 2 : 1;
  });
  return order;
}

double ForceField::longest_cutoff(int stage) const {
  double longest = 0;
  for (const auto& force : forces_) longest = std::max(longest, force->cutoff(stage));
  return longest;
}

double ForceField::cutoff_between(int stage, std::uint32_t a, std::uint32_t b) const {
  double longest = 0;
  for (const auto& force : forces_) longest = std::max(longest, force->cutoff_between(stage, a, b));
  return longest;
}

BondedRules ForceField::bonded_rules(int stage) const {
  BondedRules rules{};
  for (std::size_t k = 0; k < rules.size(); ++k) {
    const auto all_weigh = [&](Real weight) {
      return std::ranges::all_of(forces_, [&](const auto& force) {
        return force->cutoff(stage) == 0 || force->bonded_weights()[k] == weight;
      });
    };
    rules[k] = all_weigh(1) ? Bonded::listed : all_weigh(0) ? Bonded::excluded : Bonded::marked;
  }
  return rules;
}

bool ForceField::takes_tiles(int stage) const {
  return has_mesh(stage) && std::ranges::all_of(forces_, [&](const auto& force) {
           return force->cutoff(stage) == 0 || force->takes_tiles(stage);
         });
}

double ForceField::negligible_force(int stage) const {
  double largest = 0;
  for (const auto& force : forces_) {
    if (force->is_active(stage)) largest = std::max(largest, force->negligible_force());
  }
  return largest;
}

int ForceField::bond_depth() const {
  int depth = 0;
  for (const auto& force : forces_) {
    for (int distance = 1; distance <= 3; ++distance) {
      if (force->bonded_weights()[distance - 1] != 1) depth = std::max(depth, distance);
    }
  }
  return depth;
}

// Bonds join one image of each particle, and the list does not know which.
const char* ForceField::needs_nearest_images(int stage) const {
  if (has_mesh(stage)) return "a mesh";
  if (bonded_rules(stage) != BondedRules{}) return "`bonded_weights` other than 1";
  return has_exclusions_ ? "excluded pairs" : nullptr;
}

bool ForceField::has_pair_noise(const Model& model, const SystemView& system, int stage) const {
  return std::ranges::any_of(forces_, [&](const auto& force) {
    return force->type().family == Family::pair && force->is_active(stage) &&
           ForceSurvey(*force, model, system, stage).draws_noise();
  });
}

bool ForceField::has_pair_friction(const Model& model, const SystemView& system) const {
  return std::ranges::any_of(forces_, [&](const auto& force) {
    return force->type().family == Family::pair &&
           holds_in_a_stage(*force, model, system, &ForceSurvey::reads_velocities);
  });
}

bool ForceField::is_ramped_in(int stage) const {
  return std::ranges::any_of(
      forces_, [&](const auto& force) { return force->is_active(stage) && force->is_ramped_in(stage); });
}

bool ForceField::may_give_torques(int stage) const {
  return has_external(stage) || std::ranges::any_of(forces_, [&](const auto& force) {
           return force->cutoff(stage) > 0 && force->type().family == Family::pair &&
                  !force->type().pair.central;
         });
}

bool ForceField::has_external(int stage) const {
  return std::any_of(forces_.begin(), forces_.end(), [&](const auto& force) {
    return force->is_active(stage) && force->type().family == Family::external;
  });
}

bool ForceField::has_mesh(int stage) const {
  return std::ranges::any_of(forces_, [&](const auto& force) {
    return force->is_active(stage) && force->type().pair.ewald != nullptr;
  });
}

bool ForceField::needs_dithered_kicks(int stage) const {
  return has_external(stage) || std::ranges::any_of(forces_, [&](const auto& force) {
           return force->cutoff(stage) > 0 && force->type().family == Family::pair &&
                  !force->type().pair.distance_only;
         });
}

}  // namespace perdure::engine
