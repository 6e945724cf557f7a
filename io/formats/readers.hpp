#pragma once

// The readers of LAMMPS, XYZ, GSD and H5MD files. Each refuses a malformed file as an input error.
// The checks that depend on the config are in io/input.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/config/file_format.hpp"
#include "io/formats/file_contents.hpp"

namespace perdure::engine {

// `atom_style` is one of atom_style_names, or empty to infer it from the file. With `ignores_other_styles`,
// the first style that fits the rows is taken, even if the file is ambiguous or names another.
FileContents read_lammps_data(const std::string& path, const std::string& atom_style = "",
                              bool ignores_other_styles = false);

struct XyzOptions {
  std::int64_t frame = -1;  // a negative one counts from the end
  bool is_flat = false;
  std::optional<Box> box;        // the lengths of the edges that the file leaves open
  bool ignores_lattice = false;  // `box` is then the whole cell
};

FileContents read_xyz(const std::string& path, const XyzOptions& options = {});
bool xyz_has_several_frames(const std::string& path);

// A trajectory, of which one frame at a time is in memory.
class FrameSource {
 public:
  virtual ~FrameSource() = default;
  virtual std::int64_t size() const = 0;
  virtual FileContents read(std::int64_t frame) = 0;  // a negative one counts from the end
};

std::unique_ptr<FrameSource> open_gsd_frames(const std::string& path);
std::unique_ptr<FrameSource> open_h5md_frames(const std::string& path);

}  // namespace perdure::engine
