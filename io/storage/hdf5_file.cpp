#include "io/storage/hdf5_file.hpp"

#include <hdf5.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <utility>

#include "io/formats/hdf5_handle.hpp"
#include "io/storage/integrity.hpp"
#include "io/storage/seal.hpp"

// Takes the place of HDF5's S3 driver, which Debian 13's archive would otherwise link, and curl and OpenSSL
// with it. HDF5 calls it only if HDF5_DRIVER names that driver.
extern "C" hid_t H5FD_ros3_init() { return H5I_INVALID_HID; }  // NOLINT(readability-identifier-naming)

namespace perdure::engine {
namespace {

static_assert(std::is_same_v<hid_t, std::int64_t>);

std::mutex library_mutex;

hid_t type_of(Scalar scalar) {
  switch (scalar) {
    case Scalar::u8: return H5T_NATIVE_UINT8;
    case Scalar::i32: return H5T_NATIVE_INT32;
    case Scalar::u32: return H5T_NATIVE_UINT32;
    case Scalar::i64: return H5T_NATIVE_INT64;
    case Scalar::u64: return H5T_NATIVE_UINT64;
    case Scalar::f32: return H5T_NATIVE_FLOAT;
    default: return H5T_NATIVE_DOUBLE;
  }
}

std::string without_padding(std::string text) {
  text.resize(text.find_last_not_of('\0') + 1);
  return text;
}

struct Cause {
  int system_error = 0;
  std::string innermost;
};

// HDF5 gives the system's error only as words in its stack of messages.
herr_t note_cause(unsigned depth, const H5E_error2_t* error, void* data) {
  Cause& cause = *static_cast<Cause*>(data);
  if (error->desc == nullptr) return 0;
  if (depth == 0) cause.innermost = error->desc;
  constexpr std::string_view key = "errno = ";
  const char* found = std::strstr(error->desc, key.data());
  if (found != nullptr && cause.system_error == 0) {
    cause.system_error = static_cast<int>(std::strtol(found + key.size(), nullptr, 10));
  }
  return 0;
}

herr_t note_dataset(hid_t, const char* name, const H5O_info_t* info, void* names) {
  if (info->type == H5O_TYPE_DATASET) static_cast<std::vector<std::string>*>(names)->emplace_back(name);
  return 0;
}

herr_t note_attribute(hid_t, const char* name, const H5A_info_t*, void* names) {
  static_cast<std::vector<std::string>*>(names)->emplace_back(name);
  return 0;
}

}  // namespace

std::size_t bytes_of(Scalar scalar, const Shape& shape) {
  std::size_t bytes = size_of(scalar);
  for (const std::size_t length : shape) bytes *= length;
  return bytes;
}

// Texts of one fixed length, end to end.
struct Hdf5File::Strings {
  Hdf5Handle type;
  std::string bytes;
};

template <class Result>
Result Hdf5File::checked(Result result) const {
  if (result < 0) fail_in_library();
  files::note_progress();
  return result;
}

void Hdf5File::fail_in_library() const {
  Cause cause;
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note_cause, &cause);
  if (cause.system_error != 0)
    files::fail_on(mode_ == Mode::read ? "read" : "write", path_, cause.system_error);
  if (mode_ == Mode::read) throw Damaged(path_, "HDF5 says: " + cause.innermost);
  fail(Exit::io_failed, "cannot write {}: HDF5 says: {}", path_.string(), cause.innermost);
}

Hdf5Handle Hdf5File::own(Id id) const { return Hdf5Handle(checked(id)); }

Hdf5File::Hdf5File(files::Path path, Mode mode) : lock_(library_mutex), path_(std::move(path)), mode_(mode) {
  files::refuse_fifo(path_);
  H5dont_atexit();  // after a failed close, HDF5's clean-up at exit crashes
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  const Hdf5Handle access = own(H5Pcreate(H5P_FILE_ACCESS));
  checked(H5Pset_fapl_sec2(*access));
  checked(H5Pset_file_locking(*access, false, true));  // Lustre and NFS may refuse
  if (mode == Mode::read) {
    file_ = checked(H5Fopen(path_.c_str(), H5F_ACC_RDONLY, *access));
    return;
  }
  const Hdf5Handle creation = creation_properties(H5P_FILE_CREATE);
  checked(H5Pset_userblock(*creation, seal_bytes));
  checked(H5Pset_small_data_block_size(*access, 0));  // arrays then lie in the order of their making
  file_ = checked(H5Fcreate(path_.c_str(), H5F_ACC_TRUNC, *creation, *access));
}

Hdf5File::~Hdf5File() {
  if (file_ >= 0) H5Fclose(file_);
}

void Hdf5File::close() {
  checked(H5Fclose(std::exchange(file_, -1)));
  lock_.unlock();
}

Hdf5Handle Hdf5File::creation_properties(Id kind) const {
  Hdf5Handle properties = own(H5Pcreate(kind));
  checked(H5Pset_obj_track_times(*properties, false));
  return properties;
}

Hdf5Handle Hdf5File::space_of(const Shape& shape) const {
  const std::vector<hsize_t> lengths(shape.begin(), shape.end());
  return own(H5Screate_simple(static_cast<int>(lengths.size()), lengths.data(), nullptr));
}

Shape Hdf5File::shape_of(const Hdf5Handle& space) const {
  std::vector<hsize_t> lengths(checked(H5Sget_simple_extent_ndims(*space)));
  checked(H5Sget_simple_extent_dims(*space, lengths.data(), nullptr));
  return {lengths.begin(), lengths.end()};
}

Hdf5File::Strings Hdf5File::pack(const std::vector<std::string>& texts) const {
  std::size_t length = 1;
  for (const std::string& text : texts) length = std::max(length, text.size());
  Strings strings{own(H5Tcopy(H5T_C_S1)), {}};
  checked(H5Tset_size(*strings.type, length));
  checked(H5Tset_strpad(*strings.type, H5T_STR_NULLPAD));
  for (const std::string& text : texts) strings.bytes.append(text).append(length - text.size(), '\0');
  return strings;
}

void Hdf5File::add_group(const std::string& name) {
  if (name.empty()) return;
  if (const std::size_t slash = name.rfind('/'); slash != std::string::npos) add_group(name.substr(0, slash));
  if (checked(H5Lexists(file_, name.c_str(), H5P_DEFAULT)) > 0) return;
  own(H5Gcreate2(file_, name.c_str(), H5P_DEFAULT, *creation_properties(H5P_GROUP_CREATE), H5P_DEFAULT));
}

Hdf5Handle Hdf5File::add_dataset(const std::string& name, Id type, const Hdf5Handle& space,
                                 const Hdf5Handle& properties) {
  add_group(files::Path(name).parent_path());
  return own(H5Dcreate2(file_, name.c_str(), type, *space, H5P_DEFAULT, *properties, H5P_DEFAULT));
}

Extent Hdf5File::reserve(const std::string& name, Scalar scalar, const Shape& shape) {
  const Hdf5Handle properties = creation_properties(H5P_DATASET_CREATE);
  checked(H5Pset_alloc_time(*properties, H5D_ALLOC_TIME_EARLY));
  checked(H5Pset_fill_time(*properties, H5D_FILL_TIME_NEVER));
  checked(H5Dclose(add_dataset(name, type_of(scalar), space_of(shape), properties).release()));
  return dataset(name).extent;
}

void Hdf5File::add_strings(const std::string& name, const std::vector<std::string>& texts,
                           const Shape& shape) {
  const Strings strings = pack(texts);
  Hdf5Handle dataset =
      add_dataset(name, *strings.type, space_of(shape), creation_properties(H5P_DATASET_CREATE));
  checked(H5Dwrite(*dataset, *strings.type, H5S_ALL, H5S_ALL, H5P_DEFAULT, strings.bytes.data()));
  checked(H5Dclose(dataset.release()));  // the write may be put off until now
}

void Hdf5File::add_text(const std::string& name, const std::string& text) { add_strings(name, {text}, {}); }

void Hdf5File::add_texts(const std::string& name, const std::vector<std::string>& texts) {
  add_strings(name, texts, {texts.size()});
}

void Hdf5File::add_virtual(const std::string& name, Scalar scalar, Shape row_shape,
                           const std::vector<Source>& sources) {
  const auto space_with = [&](std::size_t rows) {
    Shape shape = row_shape;
    shape.insert(shape.begin(), rows);
    return space_of(shape);
  };
  const auto select = [&](const Hdf5Handle& space, std::size_t first, std::size_t rows) {
    std::vector<hsize_t> start(row_shape.size() + 1), ones(start.size(), 1), block{rows};
    block.insert(block.end(), row_shape.begin(), row_shape.end());
    start[0] = first;
    checked(H5Sselect_hyperslab(*space, H5S_SELECT_SET, start.data(), nullptr, ones.data(), block.data()));
  };
  std::size_t total = 0, first = 0;
  for (const Source& source : sources) total += source.rows;
  const Hdf5Handle whole = space_with(total), properties = creation_properties(H5P_DATASET_CREATE);
  if (scalar == Scalar::f32 || scalar == Scalar::f64) {
    const double missing = std::numeric_limits<double>::quiet_NaN();  // what a lost source reads as
    checked(H5Pset_fill_value(*properties, H5T_NATIVE_DOUBLE, &missing));
  }
  for (const Source& source : sources) {
    const Hdf5Handle part = space_with(source.rows_held);
    select(part, 0, source.rows);
    select(whole, first, source.rows);
    checked(H5Pset_virtual(*properties, *whole, source.file.c_str(), source.dataset.c_str(), *part));
    first += source.rows;
  }
  checked(H5Sselect_all(*whole));
  checked(H5Dclose(add_dataset(name, type_of(scalar), whole, properties).release()));
}

void Hdf5File::add_hard_link(const std::string& existing, const std::string& name) {
  checked(H5Lcreate_hard(file_, existing.c_str(), file_, name.c_str(), H5P_DEFAULT, H5P_DEFAULT));
}

void Hdf5File::add_external_link(const std::string& file, const std::string& object,
                                 const std::string& name) {
  add_group(files::Path(name).parent_path());
  checked(H5Lcreate_external(file.c_str(), object.c_str(), file_, name.c_str(), H5P_DEFAULT, H5P_DEFAULT));
}

void Hdf5File::add_soft_link(const std::string& path, const std::string& name) {
  checked(H5Lcreate_soft(path.c_str(), file_, name.c_str(), H5P_DEFAULT, H5P_DEFAULT));
}

void Hdf5File::add_attribute(const std::string& object, const std::string& key, Id type, const Shape& shape,
                             const void* values) {
  Hdf5Handle attribute = own(H5Acreate_by_name(file_, object.c_str(), key.c_str(), type, *space_of(shape),
                                               H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
  checked(H5Awrite(*attribute, type, values));
  checked(H5Aclose(attribute.release()));
}

void Hdf5File::set_numbers(const std::string& object, const std::string& key, Scalar scalar,
                           const Shape& shape, const void* values) {
  add_attribute(object, key, type_of(scalar), shape, values);
}

void Hdf5File::set_text(const std::string& object, const std::string& key, const std::string& text,
                        Length length) {
  const Strings strings = pack({text});
  if (length == Length::fixed) return add_attribute(object, key, *strings.type, {}, strings.bytes.data());
  checked(H5Tset_size(*strings.type, H5T_VARIABLE));
  const char* pointer = text.c_str();
  add_attribute(object, key, *strings.type, {}, static_cast<const void*>(&pointer));
}

void Hdf5File::set_texts(const std::string& object, const std::string& key,
                         const std::vector<std::string>& texts) {
  const Strings strings = pack(texts);
  add_attribute(object, key, *strings.type, {texts.size()}, strings.bytes.data());
}

std::vector<std::string> Hdf5File::datasets(const std::string& group) {
  std::vector<std::string> names;
  const Hdf5Handle opened = own(H5Gopen2(file_, group.c_str(), H5P_DEFAULT));
#if H5_VERSION_GE(1, 12, 0)
  checked(H5Ovisit(*opened, H5_INDEX_NAME, H5_ITER_INC, note_dataset, &names, H5O_INFO_BASIC));
#else
  checked(H5Ovisit2(*opened, H5_INDEX_NAME, H5_ITER_INC, note_dataset, &names, H5O_INFO_BASIC));
#endif
  return names;
}

std::vector<std::string> Hdf5File::attributes(const std::string& object) {
  std::vector<std::string> names;
  checked(H5Aiterate_by_name(file_, object.c_str(), H5_INDEX_NAME, H5_ITER_INC, nullptr, note_attribute,
                             &names, H5P_DEFAULT));
  return names;
}

Hdf5File::Dataset Hdf5File::dataset(const std::string& name) {
  const Hdf5Handle dataset = own(H5Dopen2(file_, name.c_str(), H5P_DEFAULT));
  const Hdf5Handle type = own(H5Dget_type(*dataset));
  const Shape shape = shape_of(own(H5Dget_space(*dataset)));
  for (const Scalar scalar :
       {Scalar::u8, Scalar::i32, Scalar::u32, Scalar::i64, Scalar::u64, Scalar::f32, Scalar::f64}) {
    if (checked(H5Tequal(*type, type_of(scalar))) == 0) continue;
    const std::size_t bytes = bytes_of(scalar, shape);
    const haddr_t offset = bytes == 0 ? 0 : H5Dget_offset(*dataset);
    if (offset != HADDR_UNDEF) return {scalar, shape, {offset, bytes}};
  }
  throw Damaged(path_, fmt::format("{} is not a plain table of numbers", name));
}

std::string Hdf5File::text(const std::string& name) {
  const Hdf5Handle dataset = own(H5Dopen2(file_, name.c_str(), H5P_DEFAULT));
  const Hdf5Handle type = own(H5Dget_type(*dataset));
  if (!shape_of(own(H5Dget_space(*dataset))).empty()) throw Damaged(path_, name + " is not one text");
  std::string bytes(H5Tget_size(*type), '\0');
  checked(H5Dread(*dataset, *type, H5S_ALL, H5S_ALL, H5P_DEFAULT, bytes.data()));
  return without_padding(std::move(bytes));
}

Hdf5Handle Hdf5File::single_attribute(const std::string& object, const std::string& key) {
  Hdf5Handle attribute = own(H5Aopen_by_name(file_, object.c_str(), key.c_str(), H5P_DEFAULT, H5P_DEFAULT));
  if (!shape_of(own(H5Aget_space(*attribute))).empty()) throw Damaged(path_, key + " is not one value");
  return attribute;
}

void Hdf5File::get_number(const std::string& object, const std::string& key, Scalar scalar, void* value) {
  checked(H5Aread(*single_attribute(object, key), type_of(scalar), value));
}

std::string Hdf5File::get_text(const std::string& object, const std::string& key) {
  const Hdf5Handle attribute = single_attribute(object, key);
  const Hdf5Handle type = own(H5Aget_type(*attribute));
  std::string bytes(H5Tget_size(*type), '\0');
  checked(H5Aread(*attribute, *type, bytes.data()));
  return without_padding(std::move(bytes));
}

}  // namespace perdure::engine
