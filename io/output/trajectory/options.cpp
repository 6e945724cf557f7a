#include "io/output/trajectory/options.hpp"

#include "io/formats/gsd_layout.hpp"
#include "io/output/trajectory/gsd_frame.hpp"
#include "io/output/trajectory/h5md_layout.hpp"

namespace perdure::engine {

std::size_t frame_bytes(const Snapshot& snapshot, const TrajectoryOptions& options) {
  if (options.format == TrajectoryFormat::none) return 0;
  const SystemView system(snapshot);
  if (options.format == TrajectoryFormat::h5md) return bytes_of(h5md_frame(system, 0, options));
  return bytes_of(gsd_chunks(system, 0, false, options)) + gsd_chunks_per_frame * sizeof(GsdIndexEntry);
}

}  // namespace perdure::engine
