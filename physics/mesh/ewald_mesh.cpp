#include "physics/mesh/ewald_mesh.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "physics/domains/domain.hpp"
#include "physics/loops/system_loops.hpp"
#include "physics/mesh/splines.hpp"
#include "physics/system/box_target.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine {
namespace {

// Of the force between two of the smaller charges, at the mean spacing.
constexpr double negligible_share = 8e-6;
constexpr double growth_max = 1.25;  // of an edge, past the length for which its mesh was chosen

// A checkpoint's, or else a new one.
mesh::Choice choice_for(const EwaldMesh::Inputs& inputs, const mesh::Keys& keys, const std::string& name) {
  const Array* saved = inputs.system.snapshot.find(name);
  if (saved == nullptr) return keys.choose(inputs.system, inputs.cutoff);
  mesh::Choice choice;
  if (saved->bytes().size() != sizeof(choice))
    refuse_saved_state("the saved array {} has the wrong size", name);
  std::memcpy(&choice, saved->data, sizeof(choice));
  return choice;
}

// Of the charges that are not zero.
struct ChargeSizes {
  double count = 0, total = 0;
  Real largest = 1, quartile = 1;

  explicit ChargeSizes(std::span<const Real> charges) {
    std::vector<Real> sizes;
    for (const Real charge : charges) {
      if (charge != 0) sizes.push_back(math::abs(charge));
    }
    if (sizes.empty()) return;
    count = static_cast<double>(sizes.size()), total = std::accumulate(sizes.begin(), sizes.end(), 0.);
    std::sort(sizes.begin(), sizes.end());
    largest = sizes.back(), quartile = sizes[sizes.size() / 4];
  }

  // The usual charges get all the bits that a GPU's quick sums have, beside any far larger ones. No point can
  // overflow, even if all charges meet there.
  Real scale() const {
    const int usual =
        std::ilogb(mesh::Job::usual_charge_max) - 1 - std::ilogb(std::min(largest, 8 * quartile));
    return std::ldexp(1.F,
                      std::min({usual, 48 - std::ilogb(largest), 61 - std::ilogb(total + largest), 120}));
  }
};

// A modulus that vanishes, as that of an odd order does for the shortest wave, gets the mean of its
// neighbours.
std::vector<Real> inverse_moduli_of(std::uint32_t points, int order) {
  std::vector<double> moduli(points);
  mesh::with_order(order, [&]<int count>() {
    const mesh::Spline<count, double> spline(0.);
    for (std::uint32_t wave = 0; wave < points; ++wave) {
      double re = 0, im = 0;
      for (int k = 0; k < count; ++k) {
        const double angle = 2 * math::pi * (wave * k % points) / points;
        re += spline.values[k] * math::cos(angle), im += spline.values[k] * math::sin(angle);
      }
      moduli[wave] = re * re + im * im;
    }
  });
  std::vector<Real> inverses;
  for (std::uint32_t wave = 0; wave < points; ++wave) {
    const bool vanishes = order % 2 == 1 && 2 * wave == points;
    inverses.push_back(
        static_cast<Real>(1 / (vanishes ? (moduli[wave - 1] + moduli[wave + 1]) / 2 : moduli[wave])));
  }
  return inverses;
}

}  // namespace

EwaldMesh::EwaldMesh(const Inputs& inputs) : label_("mesh of " + inputs.spec.name) {
  const mesh::Keys keys(inputs.spec.settings, inputs.system.box, inputs.defaults);
  const std::string name = fmt::format("mesh/{}", &inputs.spec - inputs.model.forces.data());
  choice_ = choice_for(inputs, keys, name);
  inputs.registry.saved_on_host(&choice_, {name, Scalar::f64, sizeof(choice_) / sizeof(double)});

  double squares = 0;
  for (const double charge : inputs.system.charges) job_.net_charge += charge, squares += charge * charge;
  job_.order = static_cast<int>(choice_.order);
  job_.ewald.set(inputs.model.units.coulomb_constant / keys.dielectric, choice_.alpha);
  job_.self_energy = -job_.ewald.strength * choice_.alpha * squares / math::sqrt(math::pi);
  const ChargeSizes sizes(inputs.system.charges);
  job_.charge_scale = sizes.scale();
  const Vec3d edges = choice_.first_lengths;
  negligible_force_ = negligible_share * job_.ewald.strength *
                      math::powi(sizes.quartile * math::cbrt(sizes.count / (edges.x * edges.y * edges.z)), 2);
  job_.slab_axis = keys.slab_axis;
  if (keys.slab_axis >= 0) inputs.registry.array(label_, job_.moments, 2, Lifetime::zeroed);

  plan_stages(inputs, keys);
  plan_weighted_pairs(inputs);
}

// A stage's mesh suits the largest box that the config gives it.
void EwaldMesh::plan_stages(const Inputs& inputs, const mesh::Keys& keys) {
  const auto resized = [](Box box, Vec3d lengths) {
    box.scale({lengths.x / box.lengths.x, lengths.y / box.lengths.y, lengths.z / box.lengths.z});
    box.lengths = lengths;
    return box;
  };
  Box box = inputs.system.box;
  box.lengths = choice_.first_lengths;
  box.xy = choice_.first_tilts.x, box.xz = choice_.first_tilts.y, box.yz = choice_.first_tilts.z;
  std::size_t points = 0, waves = 0;
  for (const StageSpec& stage : inputs.model.stages) {
    const Vec3d from = box.lengths,
                to = stage.box ? BoxTarget(*stage.box, inputs.system).lengths_from(box) : from;
    const Box largest =
        resized(box, {math::max(from.x, to.x), math::max(from.y, to.y), math::max(from.z, to.z)});
    box = resized(box, to);
    StageMesh& own = stages_.emplace_back();
    if (!stage.activates(inputs.spec)) continue;
    Box flattest = largest;
    if (const int axis = keys.slab_axis; axis >= 0) flattest.lengths[axis] = math::min(from[axis], to[axis]);
    own.slab_factor = keys.slab_factor_for(inputs.cutoff, flattest);
    const mesh::GridSize size = keys.grid_for(choice_, largest, own.slab_factor);
    for (int axis = 0; axis < 3; ++axis)
      own.axes[axis] =
          &plan_axis(inputs.registry, size[axis], axis == keys.slab_axis ? 2 / own.slab_factor : 1);
    own.longest_edges = keys.follows_the_box() ? (growth_max * largest.lengths).as<Real>()
                                               : Vec3{INFINITY, INFINITY, INFINITY};

    const mesh::Job sized{.x = *own.axes[0], .y = *own.axes[1], .z = *own.axes[2]};
    points = std::max(points, std::size_t{sized.rows()} * sized.row_room());
    waves = std::max(waves, std::size_t{sized.rows()} * sized.spectrum_row());
  }
  points_max_ = points;
  inputs.registry.array(label_, job_.charges, points, Lifetime::zeroed);
  inputs.registry.array(label_, job_.potential, points, Lifetime::scratch);
  inputs.registry.array(label_, job_.spectrum, waves, Lifetime::scratch);
}

// `period` is that of the positions, over the mesh's length. Across a slab theirs is twice the box's edge.
const mesh::Axis& EwaldMesh::plan_axis(StateRegistry& registry, std::uint32_t points, double period) {
  const auto in_period = static_cast<std::uint32_t>(math::rint(0x1p16 * points * period));
  for (const AxisTables& known : axes_) {
    if (known.on_device.points == points && known.on_device.points_in_period == in_period)
      return known.on_device;
  }
  AxisTables& axis = axes_.emplace_back();
  for (std::uint32_t k = 0; k < points; ++k) {
    const double angle = 2 * math::pi * k / points;
    axis.roots.push_back({static_cast<Real>(math::cos(angle)), static_cast<Real>(-math::sin(angle))});
  }
  axis.inverse_moduli = inverse_moduli_of(points, job_.order);
  axis.on_device = {points, in_period, mesh::radices_of(points)};
  registry.constant<mesh::Complex>(label_, axis.on_device.roots, axis.roots);
  registry.constant<Real>(label_, axis.on_device.inverse_moduli, axis.inverse_moduli);
  return axis.on_device;
}

void EwaldMesh::plan_weighted_pairs(const Inputs& inputs) {
  pairs_.missing[0] = 1;
  int depth = 0;
  for (int bonds = 1; bonds <= 3; ++bonds) {
    pairs_.missing[bonds] = 1 - inputs.bonded_weights[bonds - 1];
    if (pairs_.missing[bonds] != 0) depth = bonds;
  }
  const std::span<const Real> charges = inputs.system.charges;
  if (charges.empty() || (depth == 0 && !inputs.system.has_terms(term_kind::exclusions))) return;

  const BondDistances all(inputs.system.size(), inputs.system.topology(), depth);
  for (std::size_t own = 0; own < charges.size(); ++own) {
    partners_.starts.push_back(static_cast<std::uint32_t>(partners_.partners.size()));
    for (std::uint32_t next = all.starts[own]; next < all.starts[own + 1] && charges[own] != 0; ++next) {
      const std::uint32_t partner = all.partners[next];
      if (charges[partner & NeighborView::slot_mask] != 0 &&
          pairs_.missing[partner >> NeighborView::bond_distance_shift] != 0)
        partners_.partners.push_back(partner);
    }
  }
  partners_.starts.push_back(static_cast<std::uint32_t>(partners_.partners.size()));
  if (partners_.partners.empty()) return;
  inputs.registry.constant<std::uint32_t>(label_, pairs_.starts, partners_.starts);
  inputs.registry.constant<std::uint32_t>(label_, pairs_.partners, partners_.partners);
}

void EwaldMesh::plan_kept_forces(StateRegistry& registry, std::size_t particles) {
  registry.array(label_, kept_forces_, particles, Lifetime::scratch);
}

void EwaldMesh::share_among(Domain& domain) {
  domain_ = &domain;
  domain.sums().reserve(points_max_);
}

void EwaldMesh::request_partners(Device& device, const ParticleArrays& particles,
                                 const Requests& requests) const {
  if (pairs_.starts != nullptr) mesh::request_partners(device, particles, pairs_, requests);
}

std::string EwaldMesh::describe(int stage) const {
  const auto& axes = stages_[stage].axes;
  return fmt::format("alpha {:g}, grid {} x {} x {}, order {}{}", choice_.alpha, axes[0]->points,
                     axes[1]->points, axes[2]->points, job_.order,
                     job_.slab_axis < 0 ? "" : fmt::format(", slab_factor {:g}", stages_[stage].slab_factor));
}

mesh::Job EwaldMesh::job_for(const ForceJob& job) const {
  mesh::Job own = job_;
  static_cast<ForceJob&>(own) = job;
  const auto& axes = stages_[stage_].axes;
  own.x = *axes[0], own.y = *axes[1], own.z = *axes[2];
  own.longest_edges = stages_[stage_].longest_edges;
  if (own.slab_axis >= 0)
    own.slab_factor = 0x1p17 * axes[own.slab_axis]->points / axes[own.slab_axis]->points_in_period;
  return own;
}

void EwaldMesh::compute_potential(Device& device, const ForceJob& job, bool keeps_forces) const {
  mesh::Job own = job_for(job);
  own.kept_forces = kept_forces_;
  const OnBranch branch(device, Branch::side);
  mesh::spread(device, own);
  if (domain_ != nullptr) {
    domain_->sums().add_up(own.charges, std::size_t{own.rows()} * own.row_room());
    if (own.slab_axis >= 0) domain_->sums().add_up(own.moments, 2);
    if (!domain_->ranks().leads()) own.energy = own.virial = nullptr;
  }
  if (own.slab_axis >= 0) close_sums(device, own.moments, 2, job);
  mesh::solve(device, own);
  if (keeps_forces) mesh::gather(device, own);
}

bool EwaldMesh::correct_weighted_pairs(Device& device, const ForceJob& job) const {
  if (pairs_.starts != nullptr) mesh::correct_weighted_pairs(device, job, job_.ewald, pairs_);
  return pairs_.starts != nullptr;
}

void EwaldMesh::add_forces(Device& device, const ForceJob& job) const {
  const OnBranch branch(device, Branch::joined);
  mesh::gather(device, job_for(job));
}

}  // namespace perdure::engine
