#include <algorithm>
#include <array>

#include "physics/forces/bond_windings.hpp"
#include "physics/forces/kernel_force.hpp"
#include "physics/particles/group.hpp"
#include "physics/system/memberships.hpp"
#include "runtime/device/prefix_sum.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine {
namespace {

// Up to here the order of the terms hardly matters to a GPU, and sorting them would cost launches.
constexpr std::uint32_t unsorted_particles_max = 200'000;

// Bonds, angles or dihedrals.
class TermForce final : public KernelForce {
 public:
  explicit TermForce(const ForceInputs& inputs)
      : KernelForce(inputs),
        force_starts_(inputs.registry, term_names[topology_index()], inputs.system.size() + 1),
        term_starts_(inputs.registry, term_names[topology_index()], inputs.system.size() + 1) {
    const std::size_t family = topology_index();
    terms_ = inputs.system.topology()[family];
    if (terms_.types.empty())
      spec().settings.at("kind").refuse(fmt::format("the system has no {}", term_names[family]));
    std::vector<std::string> keys = common_force_keys();
    keys.emplace_back("types");
    if (const auto chosen = spec().settings.find("types")) keep_only(*chosen);
    bind_by_type(inputs, terms_.type_names, keys);

    make_records(inputs.system.size());
    const char* label = term_names[family];
    inputs.registry.constant<std::uint32_t>(label, by_id_.starts, starts_);
    inputs.registry.constant<std::uint32_t>(label, by_id_.records, records_);
    inputs.registry.constant<std::uint32_t>(label, led_terms_on_device_, led_terms_);
    inputs.registry.array(label, by_id_.forces, terms_.members.size(), Lifetime::scratch);
    inputs.registry.array(label, sorted_records_, records_.size(), Lifetime::scratch);
    windings_ = windings_of(terms_, members(), inputs.system, spec().settings.at("kind"));
    if (!windings_.empty()) inputs.registry.constant<std::uint32_t>(label, by_id_.windings, windings_);
  }

  // The median over some lengths or angles: single ones may be at rest or at a pole.
  double typical_force(const Box& /*box*/, double spacing) override {
    const bool is_bond = type().family == Family::bond;
    return largest_over_stage([&](std::size_t index) {
      std::array<double, 16> sizes{};
      std::size_t count = 0;
      double length = 1.5 * spacing;
      for (std::size_t k = 0; k < sizes.size(); ++k, length *= 0.8) {
        const double angle = math::pi * (static_cast<double>(k) + 0.5) / sizes.size();
        const double size = math::abs(
            type().term.evaluate(kernel(index), static_cast<Real>(is_bond ? length : angle)).torque);
        if (math::is_finite(size) && size > 0) sizes[count++] = is_bond ? size : size / spacing;
      }
      std::sort(sizes.begin(), sizes.begin() + static_cast<std::ptrdiff_t>(count));
      // Terms stay near their minimum, where the force is far less than at a length or angle picked at
      // random.
      return sizes[count / 2] / 16;
    });
  }

  // In the particles' order, the threads of a warp read records and positions that lie side by side.
  void after_sort(Device& device, const ParticleArrays& particles) override {
    list_ = by_id_;
    if (device.is_gpu() && particles.count <= unsorted_particles_max) return;
    static_assert(sizeof(BondEnd) == sizeof(MemberForce));
    if (device.is_gpu() && members() == 2) list_.ends = reinterpret_cast<BondEnd*>(by_id_.forces);
    const TermSort sort{by_id_,
                        members(),
                        led_terms_on_device_,
                        force_starts_.counts(),
                        term_starts_.counts(),
                        force_starts_.starts(),
                        term_starts_.starts(),
                        sorted_records_,
                        list_.ends};
    count_terms(device, particles, sort);
    force_starts_.run(device, particles.count + 1);
    if (list_.ends == nullptr) term_starts_.run(device, particles.count + 1);
    sort_terms(device, particles, sort);
    list_.records = sorted_records_;
    list_.starts = force_starts_.starts();
    list_.is_by_slot = true;
  }

  void launch(Device& device, const ForceJob& job, PairLaunch /*pairs*/,
              const FusedStep& /*fused*/) override {
    type().term.launch(device, job, list_);
  }
  const TermList* terms() const override { return &list_; }

 private:
  std::size_t topology_index() const {
    return static_cast<std::size_t>(type().family) - static_cast<std::size_t>(Family::bond);
  }

  // Of one term.
  std::size_t members() const { return topology_index() + 2; }

  void make_records(std::size_t particles) {
    Memberships memberships(particles, terms_);
    starts_ = std::move(memberships.starts);
    const std::size_t size = members(), words = TermList::record_words(size);
    by_id_.count = static_cast<std::uint32_t>(terms_.types.size());
    records_.resize(by_id_.count * words);
    const auto leads = [size](std::uint32_t membership) { return membership % size == 0; };
    for (std::uint32_t id_index = 0; id_index < particles; ++id_index) {
      std::uint32_t place = starts_[id_index];
      const std::span own(memberships.places.data() + place, starts_[id_index + 1] - place);
      led_terms_.push_back(static_cast<std::uint32_t>(std::ranges::count_if(own, leads)));
      std::uint32_t later_place = place + led_terms_.back();
      for (const std::uint32_t membership : own) {
        const std::size_t term = membership / size, member = membership % size;
        std::uint32_t* record = &records_[term * words];
        record[TermList::number] = static_cast<std::uint32_t>(term);
        record[TermList::type] = terms_.types[term];
        record[TermList::members + member] = id_index;
        record[TermList::members + size + member] = leads(membership) ? place++ : later_place++;
      }
    }
  }

  // So that different types of term can have different forces.
  void keep_only(const Setting& chosen) {
    Terms kept;
    std::vector<std::uint32_t> new_type(terms_.type_names.size(), ~0U);
    for (const Setting& name : chosen.list()) {
      const std::size_t type = type_named(name, terms_.type_names);
      if (new_type[type] != ~0U) continue;
      new_type[type] = static_cast<std::uint32_t>(kept.type_names.size());
      kept.type_names.push_back(terms_.type_names[type]);
    }
    if (kept.type_names.empty()) chosen.refuse("must name at least one type");
    for (std::size_t term = 0; term < terms_.types.size(); ++term) {
      if (new_type[terms_.types[term]] == ~0U) continue;
      kept.types.push_back(new_type[terms_.types[term]]);
      const std::uint32_t* first = &terms_.members[term * members()];
      kept.members.insert(kept.members.end(), first, first + members());
    }
    terms_ = std::move(kept);
  }

  Terms terms_;
  std::vector<std::uint32_t> starts_, records_, led_terms_, windings_;
  const std::uint32_t* led_terms_on_device_ = nullptr;
  TermList by_id_;
  std::uint32_t* sorted_records_ = nullptr;
  PrefixSum force_starts_, term_starts_;
  TermList list_;  // what the loop reads
};

}  // namespace

std::unique_ptr<Force> make_term_force(const ForceInputs& inputs) {
  return std::make_unique<TermForce>(inputs);
}

}  // namespace perdure::engine
