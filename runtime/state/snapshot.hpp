#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

// A simulation's state on the host, as named arrays.
namespace perdure::engine {

// Bits are promised among runs of one numerics version.
inline constexpr int numerics_version = 2;

enum class Scalar { u8, i32, u32, i64, u64, f32, f64 };

std::size_t size_of(Scalar scalar);

template <class T>
constexpr Scalar scalar_of() {
  if constexpr (std::is_floating_point_v<T>) return sizeof(T) == 4 ? Scalar::f32 : Scalar::f64;
  if constexpr (sizeof(T) == 1) return Scalar::u8;
  if constexpr (sizeof(T) == 4) return std::is_signed_v<T> ? Scalar::i32 : Scalar::u32;
  return std::is_signed_v<T> ? Scalar::i64 : Scalar::u64;
}

// A named table of numbers in host memory. The name is its path in a checkpoint.
struct Array {
  std::string name;
  Scalar scalar = Scalar::u8;
  std::size_t rows = 0, columns = 1;
  std::byte* data = nullptr;
  bool live = true;  // false for the state of a stage still to come: neither saved nor digested

  std::span<std::byte> bytes() const { return {data, rows * columns * size_of(scalar)}; }

  // Exit 66 if the array holds another type.
  template <class T>
  std::span<T> as() const {
    expect(scalar_of<std::remove_const_t<T>>());
    return {reinterpret_cast<T*>(data), rows * columns};
  }

 private:
  void expect(Scalar wanted) const;
};

// The whole of a simulation at one step, on the host, particles in id order. Copies share the data.
struct Snapshot {
  std::int64_t step = 0;
  int stage = -1;  // the stage that reached this step; -1 for a system that has not been run
  std::vector<Array> arrays;
  std::vector<std::shared_ptr<void>> storage;

  // Appends an array of zeros that the snapshot owns. The reference lasts until the next call.
  Array& add(std::string name, Scalar scalar, std::size_t rows, std::size_t columns = 1);

  const Array* find(std::string_view name) const;
  const Array& at(std::string_view name) const;  // exit 66 if it is missing
};

// 32 hex digits over the step and the live arrays, whatever their order. Leaves out "analysis/".
std::string digest(const Snapshot& snapshot);

}  // namespace perdure::engine
