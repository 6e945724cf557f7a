#pragma once

#include <hdf5.h>

#include <utility>

namespace perdure::engine {

// Owns an object that HDF5 has opened, and closes it. A negative id, from a failed call, owns nothing.
class Hdf5Handle {
 public:
  explicit Hdf5Handle(hid_t id) : id_(id) {}
  Hdf5Handle(Hdf5Handle&& other) noexcept : id_(other.release()) {}
  ~Hdf5Handle() {
    if (id_ >= 0) H5Idec_ref(id_);
  }

  hid_t operator*() const { return id_; }
  hid_t release() { return std::exchange(id_, -1); }

 private:
  hid_t id_;
};

}  // namespace perdure::engine
