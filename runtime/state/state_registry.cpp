#include "runtime/state/state_registry.hpp"

#include <algorithm>
#include <cstring>

#include "runtime/os/failure.hpp"

namespace perdure::engine {

DeviceRows StateRegistry::Entry::on_device() const {
  std::byte* buffer = nullptr;
  std::memcpy(&buffer, owners_pointer, sizeof(buffer));
  return {buffer + offset, columns * size_of(scalar), stride};
}

void StateRegistry::add_saved(std::string label, void* pointer, std::size_t bytes,
                              std::vector<SavedArray> arrays) {
  arena_.request(std::move(label), Place::device, {pointer, bytes, true});
  for (SavedArray& array : arrays) {
    const std::size_t stride = bytes / array.slots;
    PERDURE_CHECK(array.rows == 1 || array.packing != nullptr);
    entries_.push_back({std::move(array), nullptr, pointer, stride});
  }
}

void StateRegistry::saved_on_host(void* values, SavedArray array) {
  entries_.push_back({std::move(array), values});
}

void StateRegistry::saved_constant(const Array& array) {
  if (copy_ == HostCopy::none) return;
  std::memcpy(host_copy_.add(array.name, array.scalar, array.rows, array.columns).data, array.data,
              array.bytes().size());
}

bool StateRegistry::is_saved(const void* owners_pointer) const {
  return std::ranges::count(entries_, owners_pointer, &Entry::owners_pointer) > 0;
}

void StateRegistry::finish_plan() {
  constant_count_ = host_copy_.arrays.size();
  std::size_t staging_bytes = 0;
  for (Entry& entry : entries_) {
    if (entry.packing != nullptr)
      staging_bytes = std::max(staging_bytes, entry.bytes() / entry.rows * entry.slots);
    if (entry.is_constant) continue;
    if (copy_ == HostCopy::paged) {
      entry.copy = host_copy_.add(entry.name, entry.scalar, entry.rows, entry.columns).data;
      host_copy_.arrays.pop_back();
    }
    if (copy_ == HostCopy::planned) arena_.request("snapshot", Place::host, {&entry.copy, entry.bytes()});
    host_copy_.arrays.push_back({entry.name, entry.scalar, entry.rows, entry.columns, nullptr, false});
  }
  array("staging", staging_, staging_bytes, Lifetime::scratch);
}

void StateRegistry::load(Memory& memory, const Entry& entry, const Array& array) {
  if (array.scalar != entry.scalar || array.bytes().size() != entry.bytes()) {
    refuse_input(
        "the saved state {} has another type or size than this engine declares; a kernel whose state has "
        "changed shape cannot resume from it, unless that state gets a new name",
        entry.name);
  }
  if (entry.on_host != nullptr) {
    std::memcpy(entry.on_host, array.data, entry.bytes());
  } else if (entry.packing == nullptr) {
    memory.upload(entry.on_device().first, array.data, entry.bytes());
  } else {
    entry.packing->load(entry.on_device(), array.data);
  }
}

void StateRegistry::save(Memory& memory, const Entry& entry) {
  if (entry.packing != nullptr) return entry.packing->save(entry.on_device(), entry.copy);
  if (copy_ == HostCopy::none) return;
  if (entry.on_host != nullptr) {
    std::memcpy(entry.copy, entry.on_host, entry.bytes());
  } else {
    memory.download(entry.copy, entry.on_device().first, entry.bytes());
  }
}

void StateRegistry::restore(Memory& memory, const Snapshot& snapshot) {
  for (const Entry& entry : entries_) {
    if (const Array* array = snapshot.find(entry.name)) load(memory, entry, *array);
  }
}

const Snapshot& StateRegistry::capture(Memory& memory, std::int64_t step, int stage, const char* left_out) {
  host_copy_.step = step;
  host_copy_.stage = stage;
  std::size_t next = constant_count_;
  for (const Entry& entry : entries_) {
    if (entry.is_constant) continue;
    Array& array = host_copy_.arrays[next++];
    array.data = entry.copy;
    array.live = stage >= entry.first_stage && (left_out == nullptr || !entry.name.starts_with(left_out));
    if (array.live) save(memory, entry);
  }
  return host_copy_;
}

}  // namespace perdure::engine
