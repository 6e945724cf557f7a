#pragma once

// The interface that each trajectory format implements.

#include <cstdint>
#include <string>

#include "io/storage/integrity.hpp"
#include "physics/system/system_view.hpp"

namespace perdure::engine {

// A trajectory being written. Opening one truncates its files at the marks that it is given.
class Trajectory {
 public:
  virtual ~Trajectory() = default;

  virtual void append(const SystemView& system, double time) = 0;
  // Makes the frames durable, and only then shows them to readers.
  virtual void publish() = 0;
  virtual void store(Marks& marks) const = 0;
};

// A resume cannot afford to read terabytes: it checks the structure and the last frame.
enum class CheckDepth { last_frame, all_frames };

// The number of frames in a trajectory, and their hashes.
struct FrameMark {
  std::uint64_t frames = 0;
  std::uint64_t hash = 0;  // the sum of the frames' hashes, each seeded with its number
  std::uint64_t last_hash = 0;

  static FrameMark from(const Marks& marks, const std::string& format) {
    return {mark_or_zero(marks, format + "_frames"), mark_or_zero(marks, format + "_hash"),
            mark_or_zero(marks, format + "_last_hash")};
  }

  void store(Marks& marks, const std::string& format) const {
    marks[format + "_frames"] = frames;
    marks[format + "_hash"] = hash;
    marks[format + "_last_hash"] = last_hash;
  }

  void add(std::uint64_t frame_hash) {
    ++frames;
    hash += frame_hash;
    last_hash = frame_hash;
  }

  // Throws Damaged unless the frames that were read back, `found`, match.
  void expect(const FrameMark& found, CheckDepth depth, const files::Path& path) const {
    if (found.last_hash != last_hash) throw Damaged(path, fmt::format("frame {} has changed", frames - 1));
    if (depth == CheckDepth::all_frames && found.hash != hash) {
      throw Damaged(path, fmt::format("one of its first {} frames has changed", frames));
    }
  }
};

}  // namespace perdure::engine
