#include "io/output/growing_outputs.hpp"

#include "io/output/averages.hpp"
#include "io/output/thermo_log.hpp"
#include "io/output/trajectory/gsd_writer.hpp"
#include "io/output/trajectory/h5md_writer.hpp"

namespace perdure::engine {
namespace {

std::uint64_t check_thermo(const files::Path& directory, const Marks& marks, CheckDepth) {
  const ThermoMark mark = ThermoMark::from(marks);
  check_thermo_log(directory / thermo_file_name, mark);
  return mark.rows;
}

std::uint64_t check_gsd(const files::Path& directory, const Marks& marks, CheckDepth depth) {
  return check_gsd_trajectory(directory / gsd_file_name, marks, depth);
}

}  // namespace

const std::array<GrowingOutput, 3>& growing_outputs() {
  static const std::array<GrowingOutput, 3> outputs{{
      {TrajectoryFormat::none, {thermo_file_name, averages_file_name}, "thermo_", "row", check_thermo},
      {TrajectoryFormat::h5md, {h5md_file_name, h5md_folder_name}, "h5md_", "frame", check_h5md_trajectory},
      {TrajectoryFormat::gsd, {gsd_file_name}, "gsd_", "frame", check_gsd},
  }};
  return outputs;
}

}  // namespace perdure::engine
