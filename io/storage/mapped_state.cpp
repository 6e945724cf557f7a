#include "io/storage/mapped_state.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

namespace perdure::engine {
namespace {

// Only engines with the same bytes read it. Each array has its header, its name and its data.
struct StateHeader {
  std::int64_t step, stage, arrays;
};

struct ArrayHeader {
  std::size_t name_bytes, rows, columns;
  std::int64_t scalar;
};

constexpr std::size_t padded_to_line(std::size_t bytes) { return (bytes + 63) / 64 * 64; }

}  // namespace

void write_mapped_state(const files::Path& path, const Snapshot& state) {
  files::File file(path, files::File::Mode::replace);
  std::uint64_t end = 0;
  const auto append = [&](const void* data, std::size_t bytes) {
    file.write_at(end, std::span(static_cast<const std::byte*>(data), bytes));
    end += padded_to_line(bytes);
  };
  const StateHeader whole{state.step, state.stage, std::ranges::count(state.arrays, true, &Array::live)};
  append(&whole, sizeof(whole));
  for (const Array& array : state.arrays) {
    if (!array.live) continue;
    const ArrayHeader header{array.name.size(), array.rows, array.columns,
                             static_cast<std::int64_t>(array.scalar)};
    append(&header, sizeof(header));
    append(array.name.data(), array.name.size());
    append(array.data, array.bytes().size());
  }
  file.close();  // which is when other hosts are sure to see it
}

Snapshot map_state(const files::Path& path) {
  const files::File file(path, files::File::Mode::read);
  const std::size_t size = file.size();
  void* mapped = mmap(nullptr, size, PROT_READ, MAP_SHARED, file.descriptor(), 0);
  if (mapped == MAP_FAILED) files::fail_on("map", path, errno);
  Snapshot state;
  state.storage.emplace_back(mapped, [size](void* memory) { munmap(memory, size); });
  auto* next = static_cast<std::byte*>(mapped);
  const auto take = [&next](std::size_t bytes) { return std::exchange(next, next + padded_to_line(bytes)); };
  const auto& whole = *reinterpret_cast<const StateHeader*>(take(sizeof(StateHeader)));
  state.step = whole.step;
  state.stage = static_cast<int>(whole.stage);
  for (std::int64_t k = 0; k < whole.arrays; ++k) {
    const auto& header = *reinterpret_cast<const ArrayHeader*>(take(sizeof(ArrayHeader)));
    Array array{std::string(reinterpret_cast<const char*>(take(header.name_bytes)), header.name_bytes),
                static_cast<Scalar>(header.scalar), header.rows, header.columns};
    array.data = take(array.bytes().size());
    state.arrays.push_back(std::move(array));
  }
  return state;
}

}  // namespace perdure::engine
