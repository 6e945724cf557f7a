#pragma once

#include <cstdint>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "io/storage/hasher.hpp"
#include "runtime/os/files.hpp"
#include "runtime/state/snapshot.hpp"

namespace perdure::engine {

class Hdf5Handle;

using Shape = std::vector<std::size_t>;  // empty for a single number

std::size_t bytes_of(Scalar scalar, const Shape& shape);

// An HDF5 file. HDF5 only lays it out and stores its attributes and texts. The arrays are contiguous, and are
// read and written at their offsets through files::File. Groups are created as names need them.
// A process has one such file open at a time, because HDF5 is often built without thread safety.
class Hdf5File {
 public:
  enum class Mode {
    create,  // with room for a seal
    read,    // only after the seal was checked
  };
  struct Dataset {
    Scalar scalar;
    Shape shape;
    Extent extent;
  };
  // The first `rows` rows of a dataset in another file, which has `rows_held`.
  struct Source {
    std::string file, dataset;
    std::size_t rows, rows_held;
  };
  enum class Length { fixed, variable };

  Hdf5File(files::Path path, Mode mode);
  Hdf5File(const Hdf5File&) = delete;
  ~Hdf5File();
  void close();  // a new file is complete only after this

  void add_group(const std::string& name);
  Extent reserve(const std::string& name, Scalar scalar, const Shape& shape);
  void add_text(const std::string& name, const std::string& text);
  void add_texts(const std::string& name, const std::vector<std::string>& texts);
  void add_virtual(const std::string& name, Scalar scalar, Shape row_shape,
                   const std::vector<Source>& sources);
  void add_hard_link(const std::string& existing, const std::string& name);
  // Links to an object of `file`, whose path is relative to this file's folder.
  void add_external_link(const std::string& file, const std::string& object, const std::string& name);
  void add_soft_link(const std::string& path, const std::string& name);

  // Attributes of the group or dataset `object`.
  template <class T>
  void set(const std::string& object, const std::string& key, T value) {
    set_numbers(object, key, scalar_of<T>(), {}, &value);
  }
  void set_numbers(const std::string& object, const std::string& key, Scalar scalar, const Shape& shape,
                   const void* values);
  void set_text(const std::string& object, const std::string& key, const std::string& text,
                Length length = Length::fixed);
  void set_texts(const std::string& object, const std::string& key, const std::vector<std::string>& texts);

  std::vector<std::string> datasets(const std::string& group);  // at any depth, relative to the group
  std::vector<std::string> attributes(const std::string& object);
  Dataset dataset(const std::string& name);
  std::string text(const std::string& name);
  template <class T>
  T get(const std::string& object, const std::string& key) {
    T value{};
    get_number(object, key, scalar_of<T>(), &value);
    return value;
  }
  std::string get_text(const std::string& object, const std::string& key);

 private:
  using Id = std::int64_t;
  struct Strings;

  template <class Result>
  Result checked(Result result) const;
  [[noreturn]] void fail_in_library() const;
  Hdf5Handle own(Id id) const;
  Hdf5Handle creation_properties(Id kind) const;
  Hdf5Handle space_of(const Shape& shape) const;
  Shape shape_of(const Hdf5Handle& space) const;
  Strings pack(const std::vector<std::string>& texts) const;
  Hdf5Handle add_dataset(const std::string& name, Id type, const Hdf5Handle& space,
                         const Hdf5Handle& properties);
  void add_strings(const std::string& name, const std::vector<std::string>& texts, const Shape& shape);
  void add_attribute(const std::string& object, const std::string& key, Id type, const Shape& shape,
                     const void* values);
  Hdf5Handle single_attribute(const std::string& object, const std::string& key);
  void get_number(const std::string& object, const std::string& key, Scalar scalar, void* value);

  std::unique_lock<std::mutex> lock_;
  files::Path path_;
  Mode mode_;
  Id file_ = -1;
};

}  // namespace perdure::engine
