#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "physics/api/body.hpp"
#include "runtime/device/exact_sum.hpp"
#include "runtime/state/snapshot.hpp"

// How an integrator declares its state and its thermo columns.
namespace perdure {

namespace engine {
// What a PerParticle holds until the engine gives it its array, by which one that no `state` names is found.
inline constexpr std::uintptr_t unconnected_state = 0xE7A7'5D3C'9B1F'0000;
}  // namespace engine

// A value for each particle, which a kernel declares by name and the engine saves. With a const T it is only
// read.
template <class T>
class PerParticle {
 public:
  HD T& operator[](const Body& particle) const { return values_[engine::slot_of(particle)]; }

 private:
  T* values_ = reinterpret_cast<T*>(engine::unconnected_state);  // NOLINT(performance-no-int-to-ptr): a mark
};

// A sum over the integrator's particles, which its `measure` adds to.
struct Sum {
  double total = 0;
  int index = -1;  // set by the engine
};

class Sums {
 public:
  HD explicit Sums(engine::ExactSum* sums) : sums_(sums) {}
  HD void add(const Sum& sum, Real value) const {
    if (sum.index >= 0) sums_[sum.index].add(value);
  }

 private:
  engine::ExactSum* sums_;
};

// What an integrator's `observables` may read: totals, as the thermo log has them.
struct Thermo {
  double kinetic_energy = 0, potential_energy = 0, total_energy = 0, temperature = 0, pressure = 0,
         volume = 1;
  double particles = 1, degrees_of_freedom = 1;  // of the integrator's group
  Units units = engine::reduced_units;
  double last_kick_energy = 0;  // of that group: what `reports_half_step` keeps out of the kinetic energy
};

namespace engine {

struct StateField {
  enum class Kind { global, per_particle, sum };
  std::string name;
  Kind kind;
  std::size_t offset;  // within the kernel
  Scalar scalar;
  std::size_t count;  // numbers in all, or for each particle
  bool is_read_only = false;
};

// What an integrator's `state(auto& s)` is given.
class StateDeclaration {
 public:
  explicit StateDeclaration(const void* kernel) : kernel_(static_cast<const char*>(kernel)) {}

  template <class T>
  void operator()(const char* name, T& member) {
    add<T>(name, StateField::Kind::global, &member);
  }
  template <class T>
  void operator()(const char* name, PerParticle<T>& member) {
    add<T>(name, StateField::Kind::per_particle, &member);
  }
  void operator()(const char* name, Sum& member) { add<double>(name, StateField::Kind::sum, &member); }

  std::vector<StateField> fields;

 private:
  template <class T>
  void add(const char* name, StateField::Kind kind, const void* member) {
    using Number = engine::vectors::Component<T>;
    static_assert(
        std::is_arithmetic_v<Number> && (sizeof(Number) == 4 || sizeof(Number) == 8),
        "perdure: state is a Real, double, int, int64_t, Vec3 or Vec3d, a C array of one of them, a "
        "PerParticle of one of them, or a Sum");
    constexpr std::size_t width = sizeof(Number);
    const auto offset = static_cast<std::size_t>(static_cast<const char*>(member) - kernel_);
    fields.push_back({name, kind, offset, scalar_of<Number>(), sizeof(T) / width, std::is_const_v<T>});
  }

  const char* kernel_;
};

// What a force's `state(auto& s)` is given. Its threads share the particles, so none may write.
class ReadDeclaration : public StateDeclaration {
 public:
  using StateDeclaration::StateDeclaration;

  template <class T>
  void operator()(const char* name, PerParticle<const T>& member) {
    StateDeclaration::operator()(name, member);
  }
  template <class T>
  void operator()(const char* /*name*/, T& /*member*/) {
    static_assert(sizeof(T) == 0,
                  "perdure: a force only reads state; declare it as in `PerParticle<const Real>`");
  }
};

// What `observables(auto& o, const Thermo&)` is given: o("name", value) makes a thermo column.
class Observables {
 public:
  explicit Observables(std::vector<std::string>& names) : names_(&names) {}
  Observables(std::span<const std::size_t> columns, std::span<std::optional<double>> row)
      : columns_(columns), row_(row) {}

  void operator()(const char* name, double value) {
    if (names_ != nullptr) names_->emplace_back(name);
    if (next_ < columns_.size()) row_[columns_[next_++]] = value;
  }

 private:
  std::vector<std::string>* names_ = nullptr;
  std::span<const std::size_t> columns_;
  std::span<std::optional<double>> row_;
  std::size_t next_ = 0;
};

}  // namespace engine

}  // namespace perdure
