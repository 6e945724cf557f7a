#include "physics/simulation/frame_quantities.hpp"

#include <algorithm>
#include <cmath>

#include "physics/analysis/measurement.hpp"
#include "physics/simulation/dynamics.hpp"
#include "runtime/os/failure.hpp"
#include "runtime/os/quote.hpp"

namespace perdure::engine {
namespace {

struct OfferedField {
  std::string full_name;  // with its owner's
  FrameQuantities::Field field;
};

std::vector<OfferedField> offered_by(Dynamics& dynamics) {
  const ParticleStore& store = dynamics.work().store;
  std::vector<OfferedField> offered;
  for (const Analyses::OfKernel& analysis : dynamics.analyses().of_kernels()) {
    Measurement& measurement = analysis.measurement;
    for (std::size_t place = 0; place < measurement.results().arrays.size(); ++place) {
      const auto& array = measurement.results().arrays[place];
      if (array.name.empty()) continue;
      offered.push_back({analysis.spec.name + "." + array.name,
                         {{array.name, array.scalar, store.total(), static_cast<std::size_t>(array.columns)},
                          measurement.definition(),
                          &measurement,
                          place}});
    }
  }
  for (const NamedState& state : store.states()) {
    std::string path = state.saved.name;
    std::ranges::replace(path, '/', '.');
    offered.push_back({path,
                       {.array = {state.name, state.saved.scalar, store.total(), state.saved.columns},
                        .definition = path,
                        .state = &state}});
  }
  return offered;
}

FrameQuantities::Field field_named(const Setting& name, const std::vector<OfferedField>& offered) {
  std::vector<const OfferedField*> fitting;
  std::vector<std::string> names{"position", "image", "velocity", "orientation", "force"};
  std::string full_names;
  for (const OfferedField& each : offered) {
    const std::string& own =
        name.text().find('.') == std::string::npos ? each.field.array.name : each.full_name;
    if (std::ranges::count(names, own) == 0) names.push_back(own);
    if (own != name.text()) continue;
    full_names += (fitting.empty() ? "" : " or ") + in_quotes(each.full_name);
    fitting.push_back(&each);
  }
  if (fitting.empty()) {
    name.refuse(fmt::format("{} is no quantity of an [[analysis]] of this config, and no kernel's state{}",
                            in_quotes(name.text()), suggestion(name.text(), names)));
  }
  if (fitting.size() > 1) name.refuse(fmt::format("there are several of this name; write {}", full_names));
  FrameQuantities::Field field = fitting[0]->field;
  field.array.name = name.text();
  return field;
}

// The two back ends give a NaN different bits.
template <class T>
void unify_nans(std::span<T> values) {
  for (T& value : values) value = std::isnan(value) ? NAN : value;
}

}  // namespace

FrameQuantities::FrameQuantities(const std::vector<Setting>& names, Dynamics& dynamics,
                                 StateRegistry& registry)
    : dynamics_(dynamics) {
  const std::vector<OfferedField> offered = offered_by(dynamics);
  for (const Setting& name : names) {
    if (std::ranges::any_of(fields_, [&](const Field& field) { return field.array.name == name.text(); }))
      continue;
    Array& array = fields_.emplace_back(field_named(name, offered)).array;
    registry.host_array("frames", array.data, array.rows * array.columns * size_of(array.scalar));
  }
}

bool FrameQuantities::reads(const Measurement& measurement) const {
  return std::ranges::count(fields_, &measurement, &Field::measurement) > 0;
}

const FrameQuantities::Field& FrameQuantities::at(const std::string& name) const {
  return fields_[place_of(name)];
}

std::size_t FrameQuantities::place_of(const std::string& name) const {
  const auto found =
      std::ranges::find_if(fields_, [&](const Field& field) { return field.array.name == name; });
  PERDURE_CHECK(found != fields_.end());
  return found - fields_.begin();
}

const Array& FrameQuantities::measure(std::size_t place) const {
  const Field& field = fields_[place];
  if (field.measurement != nullptr) {
    dynamics_.observe([&field](const Observed& observed) {
      if (!field.measurement->is_taken_at(observed.step.number)) field.measurement->take(observed);
      observed.device.download(field.array.data, field.measurement->array(field.place),
                               field.array.bytes().size());
    });
  } else {
    dynamics_.work().store.save_rows(field.state->rows(), field.array.data);
  }
  if (field.array.data == nullptr) return field.array;  // the leader has it
  if (field.array.scalar == Scalar::f32) unify_nans(field.array.as<float>());
  if (field.array.scalar == Scalar::f64) unify_nans(field.array.as<double>());
  return field.array;
}

}  // namespace perdure::engine
