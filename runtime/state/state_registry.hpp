#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "runtime/state/arena.hpp"
#include "runtime/state/snapshot.hpp"

// Where memory is asked for, and state declared.
namespace perdure::engine {

// What a buffer that is not saved holds when a run starts or resumes.
enum class Lifetime {
  zeroed,   // zero, and zero again whenever a checkpoint can be taken
  scratch,  // anything: it is always written before it is read
};

// Rows of numbers on the device, `stride` bytes apart.
struct DeviceRows {
  std::byte* first;
  std::size_t row_bytes, stride;

  static DeviceRows dense(void* first, std::size_t row_bytes) {
    return {static_cast<std::byte*>(first), row_bytes, row_bytes};
  }
  template <class T>
  static DeviceRows of(T* first) {
    return dense(first, sizeof(T));
  }
  DeviceRows from(std::size_t row) const { return {first + row * stride, row_bytes, stride}; }
};

// For rows that have another order or form on the device than in a checkpoint. `saved` is on the host, and
// null where another rank keeps the copy.
struct Packing {
  std::function<void(const DeviceRows& rows, std::byte* saved)> save;
  std::function<void(const DeviceRows& rows, const std::byte* saved)> load;
};

// An array of a checkpoint, and where it lies in its buffer.
struct SavedArray {
  std::string name;
  Scalar scalar;
  std::size_t columns;
  std::size_t offset = 0;  // in bytes
  // It is saved from this stage on, so that adding a stage leaves earlier digests as they were.
  int first_stage = 0;

  const Packing* packing = nullptr;  // null for one row that is copied as it is
  std::size_t rows = 1;              // in the checkpoint
  std::size_t slots = 1;             // of equal size, which fill the buffer
  bool is_constant = false;          // it is only restored, since `saved_constant` was given its values
};

// Every buffer of a simulation is declared here, and its owner must say in the same call whether it is saved.
// That one list drives the memory plan, checkpoints and the digest. Pointers are set by `allocate`, and must
// stay where they are. A label names the buffer in the memory plan.
class StateRegistry {
 public:
  // Where `capture` leaves the state. Of the ranks that share a simulation, only the leader has that copy,
  // which may be larger than its memory.
  enum class HostCopy { planned, paged, none };

  explicit StateRegistry(HostCopy copy = HostCopy::planned) : copy_(copy) {}

  template <class T>
  void array(std::string label, T*& pointer, std::size_t count, Lifetime lifetime) {
    arena_.request(std::move(label), Place::device,
                   {&pointer, count * sizeof(T), lifetime == Lifetime::zeroed});
  }

  // Room on the host, for downloads.
  void host_array(std::string label, std::byte*& pointer, std::size_t bytes) {
    arena_.request(std::move(label), Place::host, {&pointer, bytes});
  }

  // A copy of the values, which must last until `allocate`.
  template <class T>
  void constant(std::string label, const T*& pointer, std::span<const T> values) {
    arena_.request(std::move(label), Place::device, {&pointer, values.size_bytes(), false, values.data()});
  }

  // State on the device. It is zero until it is restored.
  template <class T>
  void saved(std::string label, T*& pointer, std::size_t count, std::vector<SavedArray> arrays) {
    add_saved(std::move(label), &pointer, count * sizeof(T), std::move(arrays));
  }
  // State that its owner keeps on the host.
  void saved_on_host(void* values, SavedArray array);
  // An array that never changes, and goes into every checkpoint as it is.
  void saved_constant(const Array& array);

  // Whether `saved` was given this pointer.
  bool is_saved(const void* owners_pointer) const;

  // After the last declaration.
  void finish_plan();
  const MemoryPlan& plan() const { return arena_.plan(); }
  void allocate(Memory& memory, ArenaOptions options) { arena_.allocate(memory, options); }

  // What the snapshot lacks stays as it is.
  void restore(Memory& memory, const Snapshot& snapshot);
  // Fills and returns the one host copy of the state. Arrays whose names begin with `left_out` are skipped.
  const Snapshot& capture(Memory& memory, std::int64_t step, int stage, const char* left_out = nullptr);
  // Between captures, only its constant arrays are up to date.
  const Snapshot& host_copy() const { return host_copy_; }

  // Room for the slots of any array that has a Packing, free for other uses between the calls above.
  std::byte* staging() const { return staging_; }

 private:
  struct Entry : SavedArray {
    void* on_host = nullptr;
    const void* owners_pointer = nullptr;  // read at each use, since an owner may swap two buffers
    std::size_t stride = 0;
    std::byte* copy = nullptr;

    std::size_t bytes() const { return rows * columns * size_of(scalar); }
    DeviceRows on_device() const;
  };

  void add_saved(std::string label, void* pointer, std::size_t bytes, std::vector<SavedArray> arrays);
  void load(Memory& memory, const Entry& entry, const Array& array);
  void save(Memory& memory, const Entry& entry);

  HostCopy copy_;
  Arena arena_;
  std::deque<Entry> entries_;
  std::byte* staging_ = nullptr;
  Snapshot host_copy_;
  std::size_t constant_count_ = 0;
};

}  // namespace perdure::engine
