#include "io/storage/upgrade.hpp"

#include <algorithm>

#include "physics/system/array_names.hpp"

namespace perdure::engine {
namespace {

void convert_to_doubles(Snapshot& state, const char* name, double quantum) {
  const Array* found = state.find(name);
  if (found == nullptr) return;
  const Array counts = *found;
  std::erase_if(state.arrays, [&](const Array& array) { return array.name == name; });
  std::ranges::transform(counts.as<const std::int64_t>(),
                         state.add(name, Scalar::f64, counts.rows, counts.columns).as<double>().begin(),
                         [quantum](std::int64_t count) { return quantum * static_cast<double>(count); });
}

}  // namespace

Snapshot upgrade_snapshot(Snapshot state) {
  const Array* saved = state.find("stage/quanta");
  if (saved == nullptr) return state;
  const auto quanta = saved->as<const double>();
  convert_to_doubles(state, array_names::force, quanta.front());
  convert_to_doubles(state, array_names::torque, quanta.back());
  return state;
}

}  // namespace perdure::engine
