#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "io/storage/hasher.hpp"
#include "io/storage/hdf5_file.hpp"

namespace perdure::engine {

// One array of a frame. It is made piece by piece as it is written, so no frame is ever held whole.
struct FrameArray {
  using Sink = std::function<void(std::span<const std::byte>)>;

  std::string name;
  Scalar scalar;
  Shape shape;
  std::function<void(const Sink&)> emit;

  std::size_t bytes() const { return bytes_of(scalar, shape); }

  void write(files::File& file, std::uint64_t offset, Hasher& hasher) const {
    emit([&](std::span<const std::byte> piece) {
      file.write_at(offset, piece);
      hasher.add(piece);
      offset += piece.size();
    });
  }
};

using FrameArrays = std::vector<FrameArray>;

inline std::size_t bytes_of(const FrameArrays& arrays) {
  std::size_t bytes = 0;
  for (const FrameArray& array : arrays) bytes += array.bytes();
  return bytes;
}

// The values must outlive the array.
template <class T>
FrameArray borrowed_array(std::string name, Scalar scalar, Shape shape, std::span<const T> values) {
  return {std::move(name), scalar, std::move(shape),
          [=](const FrameArray::Sink& sink) { sink(as_bytes(values)); }};
}

template <class T>
FrameArray owned_array(std::string name, Shape shape, std::vector<T> values) {
  return {std::move(name), scalar_of<T>(), std::move(shape),
          [values = std::move(values)](const FrameArray::Sink& sink) { sink(as_bytes(std::span(values))); }};
}

}  // namespace perdure::engine
