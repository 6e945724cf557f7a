#include "physics/constraints/constraints.hpp"

#include <algorithm>

#include "physics/constraints/host_solver.hpp"
#include "physics/particles/group.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine {
namespace {

void require_independence(const Clusters& clusters, const SystemView& system) {
  HostSolver solver(clusters, system.box, system.masses);
  for (const ClusterPlace& cluster : clusters.joined) {
    if (solver.load(cluster, [&](std::uint32_t i) { return system.position(i); }).is_independent()) continue;
    refuse_input(
        "the {} constraints of {} are not independent, or two of those particles coincide. Leave out "
        "constraints that follow from the others; a straight or flat rigid molecule needs virtual sites",
        cluster.links, clusters.describe(cluster, system.ids));
  }
}

}  // namespace

Constraints::Constraints(StateRegistry& registry, const SystemView& system)
    : clusters_(system.topology()[term_kind::constraints], system.masses, system.ids) {
  if (system.snapshot.stage < 0) require_independence(clusters_, system);

  std::size_t next = 0;
  for (std::size_t shape = 0; shape + 1 < shape_count; ++shape) {
    next += clusters_.counts[shape];
    const ClusterPlace last = next > 0 ? clusters_.joined[next - 1] : ClusterPlace{};
    arrays_.first_members[shape + 1] = last.first_member + last.members;
    arrays_.first_links[shape + 1] = last.first_link + last.links;
  }
  std::ranges::copy(clusters_.counts, arrays_.counts);
  registry.constant<std::uint32_t>("constraints", arrays_.members, clusters_.members);
  registry.constant<ClusterLink>("constraints", arrays_.links, clusters_.links);
  registry.array("constraints", arrays_.kept_bonds, clusters_.links.size(), Lifetime::scratch);

  const auto general = std::span(clusters_.joined).first(clusters_.counts[0]);
  if (general.empty()) return;
  first_entries_.push_back(0);
  for (const ClusterPlace& one : general) first_entries_.push_back(first_entries_.back() + one.matrix_size());
  registry.constant<ClusterPlace>("constraints", arrays_.general, general);
  registry.constant<std::uint64_t>("constraints", arrays_.first_entries, first_entries_);
  registry.array("constraints", arrays_.member_states, arrays_.first_members[1], Lifetime::scratch);
  registry.array("constraints", arrays_.link_states, arrays_.first_links[1], Lifetime::scratch);
  registry.array("constraints", arrays_.matrices, first_entries_.back(), Lifetime::scratch);
}

void Constraints::plan_owned(StateRegistry& registry, std::size_t particles, SlotRoom room) {
  std::vector<std::uint32_t> firsts;
  firsts.reserve(clusters_.joined.size() + clusters_.counts.back());
  for (const ClusterPlace& cluster : clusters_.joined)
    firsts.push_back(clusters_.members[cluster.first_member]);
  firsts.insert(firsts.end(), clusters_.members.end() - clusters_.counts.back(), clusters_.members.end());
  owned_.emplace(registry, "constraints", firsts, clusters_.counts, particles, room);
}

void Constraints::find_owned(Device& device, const ParticleArrays& particles) {
  OwnedItems& owned = owned_.value();
  owned.find(device, particles);
  arrays_.owned = owned.places();
  for (std::size_t shape = 0; shape < shape_count; ++shape)
    arrays_.counts[shape] = owned.count(shape), arrays_.first_owned[shape] = owned.first(shape);
}

std::size_t Constraints::count_in(const Group& group, const SystemView& system) const {
  std::size_t count = 0;
  for (const ClusterPlace& cluster : clusters_.joined) {
    const auto members = clusters_.members_of(cluster);
    count += std::ranges::count_if(clusters_.links_of(cluster), [&](const ClusterLink& link) {
      return is_moved(group, system, members[link.first]) || is_moved(group, system, members[link.second]);
    });
  }
  return count;
}

const ClusterPlace* Constraints::cluster_led_by(std::uint32_t id_index) const {
  const auto found = std::ranges::find(clusters_.joined, id_index, [&](const ClusterPlace& cluster) {
    return clusters_.members[cluster.first_member];
  });
  return found != clusters_.joined.end() ? &*found : nullptr;
}

}  // namespace perdure::engine
