#pragma once

#include <type_traits>

#include "runtime/exact/basic_math.hpp"

// Vectors of three numbers. They have a namespace to themselves, so that a call with one as its argument
// finds none of the engine's other functions.
namespace perdure::engine::vectors {

template <class T>
struct Vector3 {
  T x{}, y{}, z{};

  HD T& operator[](int axis) { return axis == 0 ? x : axis == 1 ? y : z; }
  HD T operator[](int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
  template <class U>
  HD Vector3<U> as() const {
    return {static_cast<U>(x), static_cast<U>(y), static_cast<U>(z)};
  }

  HD friend Vector3 operator+(Vector3 a, Vector3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
  HD friend Vector3 operator-(Vector3 a, Vector3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
  HD friend Vector3 operator-(Vector3 a) { return {-a.x, -a.y, -a.z}; }
  HD friend Vector3 operator*(T s, Vector3 a) { return {s * a.x, s * a.y, s * a.z}; }
  HD friend Vector3 operator*(Vector3 a, T s) { return s * a; }
  HD friend Vector3 operator/(Vector3 a, T s) { return {a.x / s, a.y / s, a.z / s}; }
  HD friend bool operator==(Vector3 a, Vector3 b) { return a.x == b.x && a.y == b.y && a.z == b.z; }
  HD Vector3& operator+=(Vector3 b) { return *this = *this + b; }
  HD Vector3& operator-=(Vector3 b) { return *this = *this - b; }
  HD Vector3& operator*=(T s) { return *this = s * *this; }
};

template <class T>
HD T dot(Vector3<T> a, Vector3<T> b) {
  return math::fma(a.x, b.x, math::fma(a.y, b.y, a.z * b.z));
}
template <class T>
HD Vector3<T> cross(Vector3<T> a, Vector3<T> b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
template <class T>
HD T norm(Vector3<T> a) {
  return math::sqrt(dot(a, a));
}
// Component by component.
template <class T>
HD Vector3<T> product(Vector3<T> a, Vector3<T> b) {
  return {a.x * b.x, a.y * b.y, a.z * b.z};
}
template <class T>
HD bool is_finite(Vector3<T> a) {
  return math::is_finite(a.x) && math::is_finite(a.y) && math::is_finite(a.z);
}

template <class T>
struct ComponentOf : std::type_identity<T> {};
template <class T>
struct ComponentOf<Vector3<T>> : std::type_identity<T> {};
// The kind of number in a number, a vector, or a C array of either.
template <class T>
using Component = typename ComponentOf<std::remove_const_t<std::remove_all_extents_t<T>>>::type;

}  // namespace perdure::engine::vectors

namespace perdure {

namespace engine {
using vectors::Vector3;
}

using Real = float;
using Vec3 = engine::Vector3<Real>;
using Vec3d = engine::Vector3<double>;
using engine::vectors::cross;
using engine::vectors::dot;
using engine::vectors::is_finite;
using engine::vectors::norm;
using engine::vectors::product;

}  // namespace perdure
