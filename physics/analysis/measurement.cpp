#include "physics/analysis/measurement.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "physics/analysis/analysis_kernels.hpp"
#include "physics/analysis/loops.hpp"
#include "physics/analysis/measurement_loops.hpp"
#include "physics/analysis/neighbor_finder_loops.hpp"
#include "physics/particles/group.hpp"
#include "runtime/os/failure.hpp"
#include "runtime/settings/toml_text.hpp"

namespace perdure::engine {
namespace {

Context context_of(const Analysis::Plan& plan, double cutoff) {
  return {plan.model.units, plan.model.stages[plan.sampling.first_stage()].dt, plan.system.box.dimensions,
          cutoff};
}

// A virtual site moves, but has no velocity.
std::vector<std::uint32_t> ranks_of(const Group& group, bool needs_mass, const Analysis::Plan& plan) {
  const SystemView& system = plan.system;
  std::vector<std::uint32_t> ranks;
  for (std::uint32_t rank = 0; rank < system.size(); ++rank) {
    if (needs_mass ? is_moved(group, system, rank) : group.contains(system.types[rank], rank))
      ranks.push_back(rank);
  }
  if (ranks.empty())
    plan.settings.refuse("this reads velocities, and its particles have no mass and so none; use \"msd\"");
  return ranks;
}

void allow_keys(const KernelType& type, const Analysis::Plan& plan, const std::vector<std::string>& keys) {
  if (!type.allows_other_keys) plan.allow_only(with_parameters(keys, type));
}

BoundKernel bound_to(const KernelType& type, const Analysis::Plan& plan) {
  // A misspelt key explains a missing one, so it is refused first. These three may follow from parameters.
  std::vector<std::string> keys = engine_keys_of(type, *DefaultResults(type));
  for (const char* key : {"max_rows", "max_lag", "origins"}) {
    if (plan.settings.find(key) && std::ranges::count(keys, key) == 0) keys.emplace_back(key);
  }
  allow_keys(type, plan, keys);
  for (const Parameter& parameter : type.parameters) {
    const auto given = plan.settings.find(parameter.name);
    if (given && given->kind() == Setting::Kind::table && parameter.type != Parameter::Type::custom)
      given->refuse("an analysis takes no ramp");
  }

  KernelSetup setup{.layers = {plan.settings}, .owner = plan.settings};
  setup.context = context_of(plan, plan.settings.real_or("cutoff", 0));
  for (int axis = 0; axis < 3; ++axis) setup.periodic[axis] = plan.system.box.periodic[axis] != 0;
  setup.types = plan.system.type_names();
  DefaultKeys unused;
  return {type, std::move(setup), 0, unused};
}

std::string text_of(const Parameter& parameter, const std::byte* kernel, const Setting& settings) {
  const auto member = [&](auto value) {
    std::memcpy(&value, kernel + parameter.offset, sizeof(value));
    return value;
  };
  const auto vector = [](auto v) { return fmt::format("[{}, {}, {}]", v.x, v.y, v.z); };
  switch (parameter.type) {
    case Parameter::Type::real32: return fmt::format("{}", member(0.f));
    case Parameter::Type::real64: return fmt::format("{}", member(0.));
    case Parameter::Type::integer: return std::to_string(member(0));
    case Parameter::Type::choice: return toml_string(parameter.options.at(member(0)));
    case Parameter::Type::boolean: return member(false) ? "true" : "false";
    case Parameter::Type::vector32: return vector(member(Vec3{}));
    case Parameter::Type::vector64: return vector(member(Vec3d{}));
    case Parameter::Type::custom: break;
  }
  const auto given = settings.find(parameter.name);
  return given ? toml_text(*given) : "its default";
}

}  // namespace

Measurement::Measurement(const KernelType& type, Analysis::Plan& plan)
    : type_(type),
      loops_(type.loops_as<AnalysisLoops>()),
      is_backwards_(plan.is_backwards),
      group_(group_of(plan.settings.find("group"), plan.system)),
      ranks_(ranks_of(group_, loops_.follows_motion, plan)),
      bound_(bound_to(type, plan)),
      kernel_(type.size),
      results_(std::ssize(ranks_)) {
  bound_.write(kernel_.data(), 0, context_of(plan, 0));
  define_parameters(plan);
  plan.define_group(group_);
  if (loops_.reads_neighbors) {
    neighbors_.emplace(plan, group_, loops_, kernel_.data());
    bound_.write(kernel_.data(), 0, context_of(plan, neighbors_->cutoff()));
  }
  if (loops_.follows_motion) drift_.emplace(plan, group_);
  definition_ = plan.definition;

  loops_.declare(kernel_.data(), results_);
  allow_keys(type, plan, engine_keys_of(type, results_));
  refuse_undeclared(type, kernel_, plan.settings);
  check_results(type, results_, plan.settings);
  plan_memory(plan);
  if (loops_.join != nullptr) plan_clusters(plan);
}

void Measurement::define_parameters(Analysis::Plan& plan) const {
  for (const Parameter& parameter : type_.parameters)
    plan.define(parameter.name.c_str(), text_of(parameter, kernel_.data(), plan.settings));
  if (!type_.allows_other_keys) return;
  const std::vector<std::string> known = with_parameters(Analysis::Plan::with_common_keys({}), type_);
  for (const Setting& entry : plan.settings.entries()) {
    if (std::ranges::count(known, entry.name()) == 0) plan.define(entry.name().c_str(), toml_text(entry));
  }
}

void Measurement::plan_memory(Analysis::Plan& plan) {
  const auto add = [this](std::size_t bytes) {
    return std::exchange(bytes_, bytes_ + (bytes + 15) / 16 * 16);
  };
  add(results_.registers.size() * sizeof(Register));
  for (const auto& array : results_.arrays)
    array_offsets_.push_back(add(plan.system.size() * array.columns * size_of(array.scalar)));
  for (const auto& each : results_.distributions) {
    bins_.push_back({Histogram(static_cast<std::uint32_t>(each.bins + 1)), each.low, each.high,
                     static_cast<double>(each.bins) / (each.high - each.low)});
    bins_offsets_.push_back(add(bins_.back().counts.words() * sizeof(std::int64_t)));
  }
  plan.array(memory_, bytes_, Lifetime::scratch);
  plan.array(kernel_on_device_, kernel_.size(), Lifetime::scratch);
  plan.constant(ranks_on_device_, ranks_);
  bound_.plan_constants(plan.registry, plan.label());
}

void Measurement::plan_clusters(Analysis::Plan& plan) {
  ids_.assign(plan.system.ids.begin(), plan.system.ids.end());
  plan.constant(forest_.ids, ids_);
  for (std::uint32_t** array : {&forest_.parents, &forest_.roots, &forest_.sizes})
    plan.array(*array, ids_.size(), Lifetime::scratch);
}

void Measurement::connect(const StateField& field, std::byte* const* values) {
  state_.emplace_back(field.offset, values);
}

// Points the kernel's members at their memory, which exists only now.
void Measurement::install(Device& device) {
  for (std::size_t k = 0; k < results_.registers.size(); ++k) {
    if (results_.registers[k] != nullptr) *results_.registers[k] = reinterpret_cast<Register*>(memory_) + k;
  }
  for (std::size_t k = 0; k < results_.arrays.size(); ++k) {
    const std::byte* values = array(k);
    std::memcpy(results_.arrays[k].pointer, &values, sizeof(values));
  }
  for (std::size_t k = 0; k < bins_.size(); ++k) {
    bins_[k].counts.counts = reinterpret_cast<std::int64_t*>(memory_ + bins_offsets_[k]);
    if (Bins* member = results_.distributions[k].member) *member = bins_[k];
  }
  for (const auto& [offset, values] : state_) std::memcpy(kernel_.data() + offset, values, sizeof(*values));
  bound_.point_to_device(kernel_.data());
  device.upload(kernel_on_device_, kernel_.data(), kernel_.size());
}

void Measurement::reduce_quantities(Device& device) {
  for (std::size_t k = 0; k < results_.arrays.size(); ++k) {
    const auto& each = results_.arrays[k];
    if (!each.mean && !each.histogram) continue;
    run_loop(device, static_cast<std::uint32_t>(ranks_.size()),
             ReduceQuantity{ranks(), array(k), each.scalar,
                            each.mean ? reinterpret_cast<Register*>(memory_) + *each.mean : nullptr,
                            each.histogram ? bins_[*each.histogram] : Bins{}});
  }
}

void Measurement::take(const Observed& observed) {
  Device& device = observed.device;
  if (!step_) install(device);
  step_ = observed.step.number;
  device.fill(memory_, 0, bytes_);
  const AnalysisJob job{
      kernel_on_device_,
      {observed.particles, observed.step, neighbors_ ? neighbors_->prepare(observed) : NeighborSearch{},
       loops_.shares ? observed.compute_shares(*loops_.shares) : nullptr,
       drift_ ? drift_->find(observed) : nullptr},
      group_,
      forest_,
      is_backwards_,
      loops_.follows_motion};
  const auto close_totals = [&] {
    end_pass(device, reinterpret_cast<Register*>(memory_),
             static_cast<std::uint32_t>(results_.registers.size()));
  };

  if (loops_.measure != nullptr) loops_.measure(device, job);
  if (loops_.measure_again != nullptr) {
    close_totals();
    loops_.measure_again(device, job);
  }
  if (loops_.join != nullptr) {
    close_totals();
    run_loop(device, observed.particles.count, PlantForest{forest_});
    loops_.join(device, job);
    run_loop(device, observed.particles.count, SizeClusters{forest_});
    loops_.measure_cluster(device, job);
  }
  reduce_quantities(device);
  close_totals();
  if (loops_.conclude != nullptr) {
    loops_.conclude(device, kernel_on_device_,
                    {observed.step, observed.box, static_cast<double>(ranks_.size()),
                     observed.degrees_of_freedom, loops_.needs_pressure ? observed.virial : SystemVirial{}});
  }
}

}  // namespace perdure::engine
