#include "io/trajectory/options.hpp"

#include "io/trajectory/gsd_frame.hpp"
#include "io/trajectory/h5md_layout.hpp"

namespace perdure {

std::size_t frame_bytes(const Snapshot& snapshot, const TrajectoryOptions& options) {
  if (options.format == TrajectoryFormat::none) return 0;
  const SystemView system(snapshot);
  return bytes_of(options.format == TrajectoryFormat::gsd ? gsd_chunks(system, 0, false)
                                                          : h5md_frame(system, 0));
}

}  // namespace perdure
