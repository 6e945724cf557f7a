#include "io/input/detect_format.hpp"

#include "io/formats/gsd_layout.hpp"
#include "io/storage/seal.hpp"
#include "io/text/line_reader.hpp"

namespace perdure::engine {

std::optional<FileFormat> format_of_name(std::string name) {
  name = lowered(name);
  if (name.ends_with(".gsd")) return FileFormat::gsd;
  if (name.ends_with(".h5")) return FileFormat::checkpoint;
  if (name.ends_with(".xyz") || name.ends_with(".extxyz")) return FileFormat::xyz;
  if (name.ends_with(".data") || name.ends_with(".lmp")) return FileFormat::lammps;
  return std::nullopt;
}

FileFormat detect_format(const std::string& path) {
  const std::string start = InputFile(path).head(seal_bytes + 8);
  if (start.starts_with(gsd_magic)) return FileFormat::gsd;
  if (start.starts_with("perdure checkpoint\n")) return FileFormat::checkpoint;
  // A checkpoint needs its seal, so HDF5 without one can only be a copy of a trajectory.
  constexpr std::string_view hdf5 = "\x89HDF\r\n\x1A\n";
  if (start.starts_with("perdure trajectory") || start.starts_with(hdf5) ||
      (start[0] == 0 && start.ends_with(hdf5)))
    return FileFormat::h5md;

  const std::string name = path.substr(0, path.size() - (path.ends_with(".gz") ? 3 : 0));
  if (const auto format = format_of_name(name)) return *format;
  if (lowered(name).ends_with(".xml") || LineReader(path).next_block().starts_with("<?xml"))
    return FileFormat::openmm;

  LineReader reader(path);
  const bool starts_with_count =
      reader.next() && reader.words().size() == 1 && parse_integer(reader.words()[0]);
  return starts_with_count ? FileFormat::xyz : FileFormat::lammps;
}

}  // namespace perdure::engine
