#include "physics/forces/force_survey.hpp"

#include <algorithm>
#include <cmath>

#include "physics/forces/host_site.hpp"
#include "physics/neighbors/crowding.hpp"

namespace perdure::engine {
namespace {

// NaN counts as equal to NaN.
bool is_same_result(const PairForce& a, const PairForce& b) {
  const auto same = [](Real x, Real y) { return x == y || (std::isnan(x) && std::isnan(y)); };
  bool all = same(a.energy, b.energy);
  for (int axis = 0; axis < 3; ++axis) {
    all = all && same(a.force_on_first[axis], b.force_on_first[axis]) &&
          same(a.torque_on_first[axis], b.torque_on_first[axis]);
  }
  return all;
}

}  // namespace

ForceSurvey::ForceSurvey(Force& force, const Model& model, const SystemView& system, int stage)
    : force_(force),
      system_(system),
      mv2_to_energy_(model.units.mv2_to_energy),
      types_(system.type_names().size()),
      probe_(system, model.units),
      charge_(probe_.charges[0] != 0 ? probe_.charges[0] : 1),
      diameter_(probe_.diameters[0]),
      mass_(probe_.velocities[0].mass),
      site_cutoff_(force.type().family == Family::site ? static_cast<Real>(force.cutoff(stage)) : 0) {
  force_.select(stage, {model.units, model.stages[stage].dt, system.box.dimensions});
  probe_.step.dt = static_cast<Real>(model.stages[stage].dt);
  if (force.type().family == Family::external)
    entries_ = FieldEntries(force.type(), force.spec().settings, system);
}

void ForceSurvey::place(std::size_t entry, std::uint32_t point) {
  const Noise noise(0, static_cast<std::int64_t>(entry), point);
  const bool is_flat = system_.box.dimensions == 2;
  const auto turned = [&](std::uint32_t draw) {
    const Vec3 rotation = noise.normal3(draw);
    return Quaternion{}.rotated(is_flat ? Vec3{0, 0, rotation.z} : rotation);
  };
  Vec3d shares{noise.uniform_double(0), noise.uniform_double(1), noise.uniform_double(2)};
  if (point < 6) shares[static_cast<int>(point / 2)] = point % 2 == 0 ? 1e-6 : 1 - 1e-6;  // where walls are
  probe_.place(shares);
  const Family family = force_.type().family;
  std::size_t first = family == Family::external ? entries_.types[entry] : entry / types_ % types_;
  std::size_t second = entry % types_;
  if (family == Family::site) {
    first = force_.entry_count() > 1 ? entry : point % types_;
    second = static_cast<std::size_t>(noise.uniform_double(7) * static_cast<double>(types_));
  }
  force_.state().draw(point);
  probe_.set_types(static_cast<std::uint32_t>(first), static_cast<std::uint32_t>(second));
  for (std::uint32_t k = 0; k < 2; ++k) {
    probe_.orientations[k] = turned(3 + k);
    probe_.charges[k] = charge_;
    probe_.diameters[k] = diameter_;
    probe_.velocities[k] = {{}, mass_};
  }
  probe_.step.number = 0;
  probe_.step.time = 0;
  const Real reach = family == Family::bond   ? static_cast<Real>(mean_spacing(system_.box, system_.size()))
                     : family == Family::site ? site_cutoff_
                                              : force_.cut(entry).cutoff;
  separation_ = (0.2F + 0.8F * noise.uniform(5)) * reach * turned(6).direction();
  third_separation_ = (0.2F + 0.8F * noise.uniform(8)) * reach * turned(9).direction();
}

// The second particle is both of its neighbours, as two images would be.
PairForce ForceSurvey::ask_site(std::size_t entry) const {
  HostSite site;
  for (const Vec3 separation : {separation_, third_separation_})
    site.add(1, probe_.pair(separation).second.type(), separation);
  const HostSite::Answer answer =
      site.ask(force_.type(), force_.kernel(entry), probe_.particles(), probe_.step);
  return {answer.energy, answer.gradients[0] + answer.gradients[1]};
}

bool ForceSurvey::anywhere(const std::function<bool(const Call&)>& test) {
  const KernelType& type = force_.type();
  const bool is_pair = type.family == Family::pair || type.pair.evaluate != nullptr;  // as a bond may be
  const bool is_site = type.family == Family::site;
  if (is_pair ? type.pair.distance_only : !is_site && type.family != Family::external) return false;

  const std::uint32_t points = force_.entry_count() > 256 ? 8 : 64;
  for (const double progress : {1., 0.}) {
    force_.write_entries(progress);
    for (std::size_t entry = 0; entry < force_.entry_count(); ++entry) {
      const Call call = [&]() -> PairForce {
        if (is_pair) return force_.evaluate(entry, probe_.pair(separation_));
        if (is_site) return ask_site(entry);
        const ExternalTerm term = type.external.evaluate(force_.kernel(entry), probe_.first(), probe_.step);
        return {term.energy, term.force, term.torque};
      };
      for (std::uint32_t point = 0; point < points; ++point) {
        place(entry, point);
        if (test(call)) return true;
      }
    }
  }
  return false;
}

bool ForceSurvey::depends_on(const std::function<void(Probe&)>& change) {
  return anywhere([&](const Call& call) {
    const PairForce before = call();
    change(probe_);
    return !is_same_result(before, call());
  });
}

bool ForceSurvey::reads_charges() {
  const auto depends_on_charge = [&](Real charge) {
    return depends_on([charge](Probe& probe) { probe.charges[0] = probe.charges[1] = charge; });
  };
  // NaN also shows through a field of 0.
  return depends_on_charge(0) || depends_on_charge(NAN);
}

bool ForceSurvey::reads_diameters() {
  return depends_on([](Probe& probe) { probe.diameters[0] /= 2; });
}

bool ForceSurvey::reads_masses() {
  return depends_on([](Probe& probe) { probe.velocities[0].mass /= 2; });
}

bool ForceSurvey::reads_velocities() {
  return depends_on([](Probe& probe) { probe.velocities[0].velocity = {1e3F, 2e3F, 3e3F}; });
}

std::vector<bool> ForceSurvey::turned_types() {
  std::vector<bool> turned(types_);
  const auto note = [&](const Body& body, Vec3 torque) {
    if (is_finite(torque) && (system_.box.dimensions == 2 ? torque.z != 0 : torque != Vec3{}))
      turned[body.type()] = true;
  };
  anywhere([&](const Call& call) {
    const PairForce result = call();
    const Pair pair = probe_.pair(separation_);
    note(pair.first, result.torque_on_first);
    if (force_.type().pair.is_reciprocal) note(pair.second, result.torque_on_second);
    return false;
  });
  return turned;
}

bool ForceSurvey::varies_by_itself(double first_time, double last_time) {
  std::int64_t draws = 0;
  return depends_on([&](Probe& probe) {
    probe.step.number = ++draws;
    probe.step.time = first_time + Noise(0, draws, 0).uniform_double(0) * (last_time - first_time);
  });
}

bool ForceSurvey::draws_noise() { return varies_by_itself(0, 0); }

bool ForceSurvey::changes_between(double first_time, double last_time) {
  return force_.is_ramped() || varies_by_itself(first_time, last_time);
}

int ForceSurvey::pushed_axes() {
  int axes = 0;
  anywhere([&](const Call& call) {
    const Vec3 force = call().force_on_first;
    for (int axis = 0; axis < 3; ++axis) axes |= force[axis] != 0 ? 1 << axis : 0;
    return false;
  });
  return axes;
}

std::optional<ForceSurvey::Pull> ForceSurvey::uniform_pull() {
  // A formula or a user's kernel may differ in some small place that no survey finds.
  if (force_.type().family != Family::external || !force_.type().is_built_in() ||
      force_.type().name == "formula")
    return std::nullopt;
  const bool varies = anywhere([&](const Call& call) {
    const Vec3 here = call().force_on_first;
    probe_.place({0.5, 0.5, 0.5});
    return here != call().force_on_first;
  });
  if (varies) return std::nullopt;

  Pull pull{};
  for (const int end : {0, 1}) {
    force_.write_entries(end);
    for (std::uint32_t id_index = 0; id_index < system_.size(); ++id_index) {
      const std::uint32_t entry = entries_.entry_of(system_, id_index);
      if (entry == FieldTargets::no_entry) continue;
      probe_.set_types(system_.types[id_index], 0);
      probe_.charges[0] = system_.charges.empty() ? 0 : system_.charges[id_index];
      probe_.velocities[0].mass = static_cast<Real>(system_.masses[id_index] * mv2_to_energy_);
      const Vec3 force =
          force_.type().external.evaluate(force_.kernel(entry), probe_.first(), probe_.step).force;
      pull.net[end] += force.as<double>();
      for (int axis = 0; axis < 3; ++axis) pull.magnitudes[axis] += math::abs(force[axis]);
    }
  }
  return pull;
}

bool holds_in_a_stage(Force& force, const Model& model, const SystemView& system,
                      const std::function<bool(ForceSurvey&)>& test) {
  for (int stage = 0; stage < std::ssize(model.stages); ++stage) {
    if (!force.is_active(stage)) continue;
    ForceSurvey survey(force, model, system, stage);
    if (test(survey)) return true;
  }
  return false;
}

}  // namespace perdure::engine
