#include "io/input/run_frames.hpp"

#include <algorithm>

#include "io/formats/file_title.hpp"
#include "io/formats/gsd_layout.hpp"
#include "io/input/system_forces.hpp"
#include "io/output/growing_outputs.hpp"
#include "physics/system/renumbered_terms.hpp"
#include "physics/system/system_view.hpp"

namespace perdure::engine {
namespace {

// The terms, labels and forces of the particles with these ids, which a trajectory's group may have chosen.
Configuration part_of(const Configuration& whole, const std::vector<std::int64_t>& ids) {
  Configuration part;
  std::vector<std::uint32_t> places(whole.size(), left_out_place);
  for (std::size_t i = 0; i < whole.size(); ++i) {
    const auto found = std::ranges::lower_bound(ids, whole.ids[i]);
    if (found == ids.end() || *found != whole.ids[i]) continue;
    places[i] = static_cast<std::uint32_t>(found - ids.begin());
    if (!whole.labels.empty()) part.labels.push_back(whole.labels[i]);
  }
  if (ids.size() == whole.size()) part.force_field = whole.force_field;
  part.topology = renumbered_terms(whole.topology, places);
  return part;
}

class RunFrames final : public FrameSource {
 public:
  RunFrames(std::unique_ptr<FrameSource> frames, const FileContents& run, bool is_centred)
      : frames_(std::move(frames)),
        units_(run.units),
        periodic_(run.system.box.periodic),
        constants_(part_of(run.system, frames_->read(0).system.ids)) {
    // The run's forces come along, and they know its coordinates. A box changes about its centre.
    if (is_centred && brings_forces(constants_)) shift_ = centre_of(run.system.box);
  }

  std::int64_t size() const override { return frames_->size(); }

  FileContents read(std::int64_t frame) override {
    FileContents contents = frames_->read(frame);
    contents.units = units_;
    contents.system.box.periodic = periodic_;
    contents.system.topology = constants_.topology;
    contents.system.labels = constants_.labels;
    contents.system.force_field = constants_.force_field;
    contents.lacks_images = contents.system.images.empty();
    contents.system.box.origin += shift_;
    for (Vec3d& position : contents.system.positions) position += shift_;
    return contents;
  }

 private:
  std::unique_ptr<FrameSource> frames_;
  std::string units_;
  Vector3<std::int32_t> periodic_;
  Configuration constants_;
  Vec3d shift_;
};

}  // namespace

FileContents contents_of(const Checkpoint& checkpoint) {
  FileContents contents;
  if (const auto record = checkpoint.texts.find("physics"); record != checkpoint.texts.end()) {
    const std::string_view text = record->second;
    read_title(text.substr(std::min(text.rfind("\nunits = "), text.size())), contents);
  }
  contents.system = configuration_of(checkpoint.snapshot);
  contents.step = checkpoint.snapshot.step;
  contents.time = checkpoint.time;
  contents.states_dimensions = true;
  return contents;
}

std::optional<Checkpoint> newest_intact_checkpoint(const files::Path& directory) {
  for (auto files = list_checkpoints(directory); !files.empty(); files.pop_back()) {
    try {
      return read_checkpoint(files.back());
    } catch (const Damaged& damage) {
      warn(damage.what());
    }
  }
  return std::nullopt;
}

std::unique_ptr<FrameSource> open_frames(const files::Path& path, FileFormat format) {
  const bool is_gsd = format == FileFormat::gsd;
  const GrowingOutput output(path.stem(), is_gsd ? TrajectoryFormat::gsd : TrajectoryFormat::h5md);
  const files::Path directory = run_around(path);
  std::optional<Checkpoint> checkpoint;
  if (files::is_same(path, directory / output.names()[0])) checkpoint = newest_intact_checkpoint(directory);
  const bool is_the_runs =
      checkpoint && output.check(directory, checkpoint->marks, CheckDepth::all_frames) > 0;
  auto frames = is_gsd ? open_gsd_frames(path) : open_h5md_frames(path);
  if (!is_the_runs) return frames;
  return std::make_unique<RunFrames>(std::move(frames), contents_of(*checkpoint), is_gsd);
}

}  // namespace perdure::engine
