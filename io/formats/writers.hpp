#pragma once

// The writers behind `perdure export`. A file appears whole or not at all.

#include <functional>

#include <string>
#include <vector>

#include "io/formats/readers.hpp"
#include "runtime/os/files.hpp"
#include "runtime/os/format.hpp"

namespace perdure::engine {

// Called with the finished temporary file before it replaces the target. It may refuse the file by throwing.
using DraftCheck = std::function<void(const files::Path& draft)>;

// An export in progress. The file appears when publish() is called.
class FrameSink {
 public:
  virtual ~FrameSink() = default;
  virtual void add(const FileContents& frame) = 0;
  virtual void publish(const DraftCheck& check) = 0;
};

// These write enough digits to read back the same bits, and warn of what their format cannot hold. A LAMMPS
// data file takes one frame.
std::unique_ptr<FrameSink> open_lammps_export(const files::Path& path);
std::unique_ptr<FrameSink> open_xyz_export(const files::Path& path);

// These are for viewers, and write whole molecules. A PSF file takes one frame.
std::unique_ptr<FrameSink> open_pdb_export(const files::Path& path, bool has_several_frames);
std::unique_ptr<FrameSink> open_psf_export(const files::Path& path);
std::unique_ptr<FrameSink> open_dcd_export(const files::Path& path);

// For files that those wrote.
bool pdb_has_several_frames(const std::string& path);
bool dcd_has_several_frames(const std::string& path);

inline constexpr std::string_view lammps_export_title = "LAMMPS data file from Perdure";

// Writes formatted text to a temporary file, a block at a time.
class TextOutput {
 public:
  explicit TextOutput(const files::Path& path)
      : draft_(path), file_(draft_.path(), files::File::Mode::replace) {}

  template <class... Args>
  void print(fmt::format_string<Args...> format, Args&&... args) {
    text_ += fmt::format(format, std::forward<Args>(args)...);
    if (text_.size() >= block_bytes) flush();
  }

  template <class T>
  void print_vector(Vector3<T> vector) {
    print(" {} {} {}", vector.x, vector.y, vector.z);
  }

  void publish(const DraftCheck& check);

 private:
  static constexpr std::size_t block_bytes = std::size_t{1} << 20;
  void flush();

  files::Draft draft_;
  files::File file_;
  std::string text_;
  std::uint64_t written_ = 0;
};

// Distinct names that are one word each, and need no quotes. With `for_lammps` none starts like a number.
std::vector<std::string> one_word_names(const std::vector<std::string>& names, bool for_lammps);

void warn_left_out(const files::Path& path, const std::vector<std::string>& parts);

// The box as files hold it: a flat one is centred on z = 0.
Box with_thickness(Box box);

// A box as crystallographers give it: the edges' lengths, and the cosines of alpha, beta and gamma.
struct CellShape {
  Vec3d edges, cosines;
};

// Nothing if no axis is periodic.
std::optional<CellShape> cell_shape(const Box& box);

}  // namespace perdure::engine
