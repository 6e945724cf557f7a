#include <algorithm>
#include <array>

#include "physics/forces/acted_on.hpp"
#include "physics/forces/bond_windings.hpp"
#include "physics/forces/force.hpp"
#include "physics/kernels/targets.hpp"
#include "physics/system/memberships.hpp"
#include "runtime/device/prefix_sum.hpp"

namespace perdure::engine {
namespace {

// Up to here the order of the terms hardly matters to a GPU, and sorting them would cost launches.
constexpr std::uint32_t unsorted_particles_max = 200'000;

// A force on bonded terms: the system's, or its own.
class TermForce final : public Force {
 public:
  explicit TermForce(const ForceInputs& inputs)
      : Force(inputs), terms_(acted_terms(type(), spec().settings, inputs.system)) {
    std::vector<std::string> keys = common_force_keys();
    keys.insert(keys.end(), {"params", "types", "terms"});
    const auto own_terms = own_list(type(), spec().settings);
    own_terms ? bind_listed(inputs, *own_terms, "ids", keys) : bind_by_type(inputs, terms_.type_names, keys);

    make_records(inputs.system.size());
    by_id_.may_have_ends =
        members() == 2 && inputs.system.size() > unsorted_particles_max && !has_self_bond();
    list_ = by_id_;
    const char* label = target_name();
    inputs.registry.constant<std::uint32_t>(label, by_id_.starts, starts_);
    inputs.registry.constant<std::uint32_t>(label, by_id_.records, records_);
    windings_ =
        windings_of(terms_, members(), own_terms.has_value(), inputs.system, spec().settings.at("kind"));
    if (!windings_.empty()) inputs.registry.constant<std::uint32_t>(label, by_id_.windings, windings_);
  }

  void plan_slots(StateRegistry& registry, SlotRoom room, Domain* domain) override {
    const char* label = target_name();
    is_divided_ = domain != nullptr;
    std::size_t most = 0;  // of one particle
    for (std::size_t k = 1; k < starts_.size(); ++k)
      most = std::max<std::size_t>(most, starts_[k] - starts_[k - 1]);
    force_starts_.emplace(registry, label, room.visible + 1);
    term_starts_.emplace(registry, label, room.owned + 1);
    registry.array(label, by_id_.forces, std::min(terms_.members.size(), most * room.visible),
                   Lifetime::scratch);
    registry.array(label, sorted_records_,
                   std::min(records_.size(), most * room.owned * TermList::record_words(members())),
                   Lifetime::scratch);
    is_divided_ ? plan_shares(registry)
                : registry.constant<std::uint32_t>(label, led_terms_on_device_, led_terms_);
  }

  void request_ghosts(Device& device, const ParticleArrays& particles, const Requests& requests) override {
    request_members(device, particles, by_id_, members(), requests);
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
        const auto coordinate = static_cast<Real>(is_bond ? length : angle);
        const CrossTerm term = type().term.evaluate(kernel(index), coordinate, coordinate);
        const double size = math::abs(term.torque_phi) + math::abs(term.torque_psi);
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
    if (!is_divided_ && device.is_gpu() && particles.count <= unsorted_particles_max) return;
    static_assert(sizeof(BondEnd) == sizeof(MemberForce));
    if (!is_divided_ && device.is_gpu() && list_.may_have_ends)
      list_.ends = reinterpret_cast<BondEnd*>(by_id_.forces);
    const PrefixSum &force_starts = force_starts_.value(), &term_starts = term_starts_.value();
    const TermSort sort{by_id_,
                        members(),
                        led_terms_on_device_,
                        force_starts.counts(),
                        term_starts.counts(),
                        force_starts.starts(),
                        term_starts.starts(),
                        sorted_records_,
                        list_.ends};
    is_divided_ ? count_owned_terms(device, particles, sort) : count_terms(device, particles, sort);
    force_starts.run(device, particles.visible + 1);
    if (list_.ends == nullptr) term_starts.run(device, particles.count + 1);
    is_divided_ ? sort_owned_terms(device, particles, sort) : sort_terms(device, particles, sort);
    if (is_divided_) device.download(&list_.count, sort.term_starts + particles.count, sizeof(list_.count));
    list_.records = sorted_records_;
    list_.starts = sort.force_starts;
    list_.is_by_slot = true;
  }

  void launch(Device& device, const ForceJob& job, PairLaunch /*pairs*/,
              const FusedStep& /*fused*/) override {
    type().term.launch(device, job, list_);
  }
  const TermList* terms() const override { return &list_; }

  void plan_shares(StateRegistry& registry) override {
    if (!memberships_.empty()) return;
    memberships_ = Memberships(starts_.size() - 1, terms_).places;
    registry.constant<std::uint32_t>(target_name(), by_id_.memberships, memberships_);
  }
  void add_shares(Device& device, const ForceJob& job, PairLaunch /*pairs*/) override {
    type().term.launch(device, job, by_id_);
  }

 private:
  const char* target_name() const { return target_of(spec().settings, type()).name; }

  // Of one term.
  std::size_t members() const { return type().term.members; }

  // Both ends of one would count its energy.
  bool has_self_bond() const {
    for (std::size_t first = 0; first < terms_.members.size(); first += 2) {
      if (terms_.members[first] == terms_.members[first + 1]) return true;
    }
    return false;
  }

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

  Terms terms_;
  std::vector<std::uint32_t> starts_, records_, led_terms_, windings_, memberships_;
  const std::uint32_t* led_terms_on_device_ = nullptr;
  TermList by_id_;
  std::uint32_t* sorted_records_ = nullptr;
  std::optional<PrefixSum> force_starts_, term_starts_;
  bool is_divided_ = false;
  TermList list_;  // what the loop reads
};

}  // namespace

std::unique_ptr<Force> make_term_force(const ForceInputs& inputs) {
  return std::make_unique<TermForce>(inputs);
}

}  // namespace perdure::engine
