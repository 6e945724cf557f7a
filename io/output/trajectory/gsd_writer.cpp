#include "io/output/trajectory/gsd_writer.hpp"

#include <bit>
#include <optional>

#include "io/output/trajectory/gsd_frame.hpp"

// A file is a header, the chunks' names, an index, and then the frames' chunks end to end. A full index is
// left where it is, and one of twice the size follows the last frame.
namespace perdure::engine {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::uint64_t names_offset = 256, names_bytes = 1024, first_index_capacity = 128;
constexpr std::uint64_t entries_at_once = 4096;

struct Header {
  std::uint64_t magic = 0x65DF65DF65DF65DF;
  std::uint64_t index_offset = 0, index_capacity = 0;
  std::uint64_t names_at = names_offset, names_blocks = names_bytes / 64;
  std::uint32_t schema_version = 1 << 16 | 4, file_version = 2 << 16;
  std::array<char, 64> application{"perdure"}, schema{"hoomd"};
  std::array<char, 80> reserved{};

  bool operator==(const Header&) const = default;
};
static_assert(sizeof(Header) == names_offset);

struct Entry {
  std::uint64_t frame = 0, rows = 0, offset = 0;
  std::uint32_t columns = 0;
  std::uint16_t name = 0;
  std::uint8_t type = 0, flags = 0;

  bool operator==(const Entry&) const = default;
};
static_assert(sizeof(Entry) == gsd_entry_bytes);

constexpr std::array<std::size_t, 11> type_sizes{0, 1, 2, 4, 8, 1, 2, 4, 8, 4, 8};

std::uint8_t type_of(const FrameArray& chunk) {
  switch (chunk.scalar) {
    case Scalar::u8: return chunk.name.ends_with("/types") ? 5 : 1;
    case Scalar::u32: return 3;
    case Scalar::u64: return 4;
    case Scalar::i32: return 7;
    case Scalar::i64: return 8;
    case Scalar::f32: return 9;
    default: return 10;
  }
}

std::string name_list(std::size_t count) {
  std::string names;
  for (const std::string_view name : std::span(gsd_chunk_names).first(count)) names.append(name) += '\0';
  names.resize(names_bytes);
  return names;
}

template <class T>
std::span<const std::byte> bytes_in(const T& value) {
  return as_bytes(std::span(&value, 1));
}

// A file copied out of its run must still tell its units. A mark counts in this list.
constexpr std::array<std::string_view, 3> applications{"perdure", "perdure, units = real",
                                                       "perdure, units = metal"};

// How far a file had got.
struct Progress {
  FrameMark frames;
  Header header;
  std::uint64_t entries = 0, bytes = names_offset + names_bytes;
  std::uint64_t names = gsd_name_count({});  // marked only if there are more
  std::uint64_t application = 0;

  explicit Progress(const Marks& marks) : frames(FrameMark::from(marks, "gsd")) {
    if (frames.frames == 0) return;
    header.index_offset = mark_or_zero(marks, "gsd_index_offset");
    header.index_capacity = mark_or_zero(marks, "gsd_index_capacity");
    entries = mark_or_zero(marks, "gsd_entries");
    bytes = mark_or_zero(marks, "gsd_bytes");
    names = std::clamp<std::uint64_t>(mark_or_zero(marks, "gsd_names"), names, gsd_chunk_names.size());
    name_application(mark_or_zero(marks, "gsd_application") % applications.size());
  }

  void name_application(std::uint64_t index) {
    application = index;
    applications[index].copy(header.application.data(), header.application.size());
  }

  void store(Marks& marks) const {
    frames.store(marks, "gsd");
    marks["gsd_index_offset"] = header.index_offset;
    marks["gsd_index_capacity"] = header.index_capacity;
    marks["gsd_entries"] = entries;
    marks["gsd_bytes"] = bytes;
    if (names > gsd_name_count({})) marks["gsd_names"] = names;
    if (application > 0) marks["gsd_application"] = application;
  }

  std::uint64_t entry_offset(std::uint64_t entry) const {
    return header.index_offset + entry * sizeof(Entry);
  }

  // At the end of the file, and such that the frames after the first `listed` entries are aligned.
  void place_index(std::uint64_t capacity, std::uint64_t listed) {
    constexpr std::uint64_t alignment = gsd_chunks_per_frame * sizeof(Entry);
    header.index_offset = bytes + (alignment - (bytes + listed * sizeof(Entry)) % alignment) % alignment;
    header.index_capacity = capacity;
    bytes = entry_offset(capacity);
  }

  // Calls visit(number of the first, entries) for the index from `first` to `end`, a piece at a time.
  template <class Visit>
  void scan_index(const files::File& file, std::uint64_t first, std::uint64_t end, Visit visit) const {
    for (std::vector<Entry> piece; first < end; first += piece.size()) {
      piece.resize(std::min(end - first, entries_at_once));
      read_expected(file, entry_offset(first), as_writable_bytes(std::span(piece)));
      visit(first, std::span<const Entry>(piece));
    }
  }
};

class GsdTrajectory final : public Trajectory {
 public:
  GsdTrajectory(files::Path path, const Marks& marks, TrajectoryOptions options)
      : path_(std::move(path)), options_(std::move(options)), progress_(marks) {
    if (progress_.frames.frames == 0) return;
    check_gsd_trajectory(path_, marks, Depth::last_frame);
    file_.emplace(path_, files::File::Mode::update);
    cut_back();
  }

  void append(const SystemView& system, double time) override {
    const FrameArrays chunks = gsd_chunks(system, time, !file_, options_);
    if (!file_) return create(chunks);
    PERDURE_CHECK(chunks.size() == gsd_chunks_per_frame);
    if (progress_.entries + chunks.size() > progress_.header.index_capacity) move_index();
    write_frame(chunks);
  }

  void publish() override {
    if (unlisted_.empty()) return;
    file_->sync();
    file_->write_at(progress_.entry_offset(progress_.entries - unlisted_.size()),
                    as_bytes(std::span(unlisted_)));
    file_->sync();
    unlisted_.clear();
  }

  void store(Marks& marks) const override { progress_.store(marks); }

 private:
  // The file appears with its first frame whole.
  void create(const FrameArrays& chunks) {
    const std::string_view units = options_.units.name;
    progress_.name_application(units == real_units.name ? 1 : units == metal_units.name ? 2 : 0);
    progress_.names = gsd_name_count(options_.fields);
    progress_.place_index(first_index_capacity, chunks.size());
    files::Draft draft(path_);
    file_.emplace(draft.path(), files::File::Mode::replace);
    file_->write_at(0, bytes_in(progress_.header));
    file_->write_at(names_offset, name_list(progress_.names));
    write_frame(chunks);
    publish();
    draft.publish();
    file_.emplace(path_, files::File::Mode::update);
  }

  void write_frame(const FrameArrays& chunks) {
    const std::uint64_t frame = progress_.frames.frames;
    Hasher hasher(frame);
    for (const FrameArray& chunk : chunks) {
      const Entry entry{frame,
                        chunk.shape[0],
                        progress_.bytes,
                        static_cast<std::uint32_t>(chunk.shape[1]),
                        gsd_id_of(chunk),
                        type_of(chunk)};
      hasher.add(bytes_in(entry));
      chunk.write(*file_, entry.offset, hasher);
      unlisted_.push_back(entry);
      progress_.bytes += chunk.bytes();
      ++progress_.entries;
    }
    progress_.frames.add(hasher.low_half());
  }

  void move_index() {
    publish();
    const Progress old = progress_;
    progress_.place_index(2 * old.header.index_capacity, old.entries);
    file_->resize(progress_.bytes);
    old.scan_index(*file_, 0, old.entries, [&](std::uint64_t first, std::span<const Entry> piece) {
      file_->write_at(progress_.entry_offset(first), as_bytes(piece));
    });
    file_->sync();
    file_->write_at(0, bytes_in(progress_.header));
  }

  // The index forgets the later frames, last first, before they go: it never has a gap or points past the
  // end.
  void cut_back() {
    if (file_->size() == progress_.bytes) return;
    file_->write_at(0, bytes_in(progress_.header));
    std::uint64_t end = progress_.entries;
    const auto find_end = [&](std::uint64_t first, std::span<const Entry> piece) {
      for (std::size_t i = 0; i < piece.size(); ++i) end = piece[i] == Entry{} ? end : first + i + 1;
    };
    progress_.scan_index(*file_, progress_.entries, progress_.header.index_capacity, find_end);
    const std::array<Entry, gsd_chunks_per_frame> blank{};
    while (end > progress_.entries) {
      const std::uint64_t count = (end - progress_.entries - 1) % blank.size() + 1;
      end -= count;
      file_->write_at(progress_.entry_offset(end), as_bytes(std::span(blank).first(count)));
    }
    file_->sync();
    file_->resize(progress_.bytes);
    file_->sync();
  }

  files::Path path_;
  TrajectoryOptions options_;
  std::optional<files::File> file_;
  Progress progress_;
  std::vector<Entry> unlisted_;  // the last of progress_.entries, not yet in the index
};

void check_start(const files::File& file, const Progress& progress) {
  if (const std::uint64_t size = file.size(); size < progress.bytes) {
    throw Damaged(file.path(), fmt::format("it has {} bytes, not {}", size, progress.bytes));
  }
  Header header;
  std::string names(names_bytes, '\0');
  read_expected(file, 0, as_writable_bytes(std::span(&header, 1)));
  read_expected(file, names_offset, as_writable_bytes(std::span(names)));
  if (header.index_offset >= progress.bytes && header.index_offset < file.size()) {  // moved since the mark
    header.index_offset = progress.header.index_offset;
    header.index_capacity = progress.header.index_capacity;
  }
  if (header != progress.header || names != name_list(progress.names))
    throw Damaged(file.path(), "its header has changed");
}

}  // namespace

std::unique_ptr<Trajectory> open_gsd_trajectory(const files::Path& path, const Marks& marks,
                                                const TrajectoryOptions& options) {
  if (FrameMark::from(marks, "gsd").frames == 0) files::remove(path);
  return std::make_unique<GsdTrajectory>(path, marks, options);
}

std::uint64_t check_gsd_trajectory(const files::Path& path, const Marks& marks, Depth depth) {
  const Progress progress(marks);
  if (progress.frames.frames == 0) return 0;
  const files::File file = open_expected(path);
  check_start(file, progress);

  const bool all = depth == Depth::all_frames;
  std::uint64_t frame = all ? 0 : progress.frames.frames - 1;
  Hasher hasher(frame);
  FrameMark found;
  const std::uint64_t first = all ? 0 : progress.entries - std::min(progress.entries, gsd_chunk_names.size());
  progress.scan_index(file, first, progress.entries, [&](std::uint64_t, std::span<const Entry> piece) {
    for (const Entry& entry : piece) {
      if (!all && entry.frame < frame) continue;
      if (entry.type >= type_sizes.size() || entry.offset > progress.bytes) {
        throw Damaged(path, "its index has changed");
      }
      if (entry.frame != frame) {
        found.add(hasher.low_half());
        hasher = Hasher(++frame);
      }
      hasher.add(bytes_in(entry));
      hasher.add(file, {entry.offset, entry.rows * entry.columns * type_sizes[entry.type]});
    }
  });
  found.add(hasher.low_half());
  progress.frames.expect(found, depth, path);
  return progress.frames.frames;
}

}  // namespace perdure::engine
