#include "runtime/state/snapshot.hpp"

#include <xxhash.h>

#include <algorithm>
#include <cstdlib>

#include "runtime/os/failure.hpp"
#include "runtime/os/paged_memory.hpp"

namespace perdure::engine {

std::size_t size_of(Scalar scalar) {
  switch (scalar) {
    case Scalar::u8: return 1;
    case Scalar::i32:
    case Scalar::u32:
    case Scalar::f32: return 4;
    default: return 8;
  }
}

void Array::expect(Scalar wanted) const {
  if (scalar != wanted) fail(Exit::no_usable_checkpoint, "the saved array {} has the wrong type", name);
}

Array& Snapshot::add(std::string name, Scalar scalar, std::size_t rows, std::size_t columns) {
  void* memory = paged::allocate(std::max<std::size_t>(rows * columns, 1) * size_of(scalar), true);
  if (memory == nullptr) throw std::bad_alloc();
  storage.emplace_back(memory, paged::free);
  return arrays.emplace_back(Array{std::move(name), scalar, rows, columns, static_cast<std::byte*>(memory)});
}

const Array* Snapshot::find(std::string_view name) const {
  const auto found = std::find_if(arrays.begin(), arrays.end(),
                                  [&](const Array& array) { return array.live && array.name == name; });
  return found == arrays.end() ? nullptr : &*found;
}

const Array& Snapshot::at(std::string_view name) const {
  const Array* array = find(name);
  if (array == nullptr) fail(Exit::no_usable_checkpoint, "the saved state lacks the array {}", name);
  return *array;
}

std::string digest(const Snapshot& snapshot) {
  XXH128_hash_t total = XXH3_128bits(&snapshot.step, sizeof(snapshot.step));
  for (const Array& array : snapshot.arrays) {
    if (!array.live || array.name.starts_with("analysis/")) continue;
    const XXH128_hash_t part = XXH3_128bits_withSeed(array.data, array.bytes().size(),
                                                     XXH3_64bits(array.name.data(), array.name.size()));
    total.low64 += part.low64;
    total.high64 += part.high64;
  }
  return fmt::format("{:016x}{:016x}", total.high64, total.low64);
}

}  // namespace perdure::engine
