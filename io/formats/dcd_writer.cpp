// CHARMM's DCD format, with the cell as NAMD and OpenMM write it: three edges and three cosines.

#include <algorithm>

#include "io/config/time_units.hpp"
#include "io/formats/whole_molecules.hpp"
#include "io/formats/writers.hpp"
#include "io/text/input_file.hpp"

namespace perdure::engine {
namespace {

constexpr double akma_time_unit = 0.04888821;  // in ps

struct DcdHeader {
  std::array<char, 4> magic{'C', 'O', 'R', 'D'};
  std::int32_t frames = 0, first_step = 0, interval = 1, last_step = 0;
  std::array<std::int32_t, 5> unused{};
  float time_step = 0;
  std::int32_t has_cell = 0;
  std::array<std::int32_t, 8> unused_flags{};
  std::int32_t charmm_version = 24;
};

struct DcdTitle {
  std::int32_t lines = 1;
  std::array<char, 80> text{"REMARKS from Perdure"};
};

struct FrameTime {
  std::int64_t step;
  double picoseconds;
};

class DcdWriter final : public FrameSink {
 public:
  explicit DcdWriter(const files::Path& path)
      : path_(path), draft_(path), file_(draft_.path(), files::File::Mode::replace) {}

  void add(const FileContents& frame) override {
    const Configuration& system = frame.system;
    const auto cell = cell_shape(system.box);
    if (!molecules_) begin(system, cell.has_value());
    const auto units = physical_units(frame.units);
    times_.push_back({frame.step, frame.time * (units ? picoseconds_in(*units) : 1)});
    if (cell) {
      const Vec3d edges = cell->edges, cosines = cell->cosines;
      write_value(std::array{edges.x, cosines.z, edges.y, cosines.y, cosines.x, edges.z});
    }
    const std::vector<Vec3d> positions = molecules_->positions(system);
    std::vector<float> coordinates(positions.size());
    for (int axis = 0; axis < 3; ++axis) {
      for (std::size_t i = 0; i < positions.size(); ++i)
        coordinates[i] = static_cast<float>(positions[i][axis]);
      write_record(as_bytes(std::span(coordinates)));
    }
  }

  void publish(const DraftCheck& check) override {
    set_clock();
    written_ = 0;
    write_value(header_);
    file_.close();
    check(draft_.path());
    draft_.publish();
    if (!is_even()) warn_left_out(path_, {"the frames' times, which are not evenly spaced"});
  }

 private:
  void begin(const Configuration& system, bool has_cell) {
    if (system.size() > INT32_MAX / sizeof(float))
      fail(Exit::bad_input, "a DCD file holds at most {} particles", INT32_MAX / sizeof(float));
    molecules_.emplace(system);
    header_.has_cell = has_cell ? 1 : 0;
    write_value(header_);
    write_value(DcdTitle{});
    write_value(static_cast<std::int32_t>(system.size()));
  }

  // Readers take the first frame's time as its step times the time step.
  void set_clock() {
    const auto narrowed = [](double steps) {
      return static_cast<std::int32_t>(std::min<double>(steps, INT32_MAX));
    };
    const FrameTime first = times_.front(), last = times_.back();
    const FrameTime from = times_.size() > 1 ? first : FrameTime{};
    const auto steps = static_cast<double>(std::max<std::int64_t>(last.step - from.step, 1));
    const double time_step = (last.picoseconds - from.picoseconds) / steps;
    header_.frames = static_cast<std::int32_t>(times_.size());
    header_.interval = narrowed(math::rint(steps / std::max(header_.frames - 1, 1)));
    header_.first_step = narrowed(time_step > 0 ? math::rint(first.picoseconds / time_step) : 0);
    header_.last_step = narrowed(header_.first_step + static_cast<double>(last.step - first.step));
    header_.time_step = static_cast<float>(time_step / akma_time_unit);
  }

  bool is_even() const {
    const auto gap = [&](std::size_t k) { return times_[k].picoseconds - times_[k - 1].picoseconds; };
    for (std::size_t k = 2; k < times_.size(); ++k) {
      if (math::abs(gap(k) - gap(1)) > 1e-6 * gap(1)) return false;
    }
    return true;
  }

  template <class T>
  void write_value(const T& value) {
    write_record(as_bytes(std::span(&value, 1)));
  }

  // As Fortran does: between two copies of its length.
  void write_record(std::span<const std::byte> bytes) {
    const auto size = static_cast<std::int32_t>(bytes.size());
    const std::span<const std::byte> mark = as_bytes(std::span(&size, 1));
    for (const std::span<const std::byte> part : {mark, bytes, mark}) {
      file_.write_at(written_, part);
      written_ += part.size();
    }
  }

  files::Path path_;
  files::Draft draft_;
  files::File file_;
  std::uint64_t written_ = 0;
  DcdHeader header_;
  std::optional<WholeMolecules> molecules_;
  std::vector<FrameTime> times_;
};

}  // namespace

std::unique_ptr<FrameSink> open_dcd_export(const files::Path& path) {
  return std::make_unique<DcdWriter>(path);
}

bool dcd_has_several_frames(const std::string& path) {
  DcdHeader header;
  InputFile(path).read(sizeof(std::int32_t), {reinterpret_cast<char*>(&header), sizeof header});
  return header.frames > 1;
}

}  // namespace perdure::engine
