#pragma once

// The steps that the readers share in turning a file into a Configuration.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/config/limits.hpp"
#include "io/formats/file_contents.hpp"
#include "io/text/line_reader.hpp"

namespace perdure::engine {

inline constexpr std::size_t term_types_max = 65536;

// Nothing for a quaternion of zero length.
std::optional<Quaternion> normalised(Quaternion q);

// These parse words of the reader's line, and refuse values that are out of range.
Real read_single(const LineReader& reader, std::string_view word, std::string_view what);
Real read_size(const LineReader& reader, std::string_view word, std::string_view what);
Vec3d read_vector(const LineReader& reader, const std::string_view* words, std::string_view what);
Vec3 read_velocity(const LineReader& reader, const std::string_view* words);
Vector3<std::int32_t> read_image(const LineReader& reader, const std::string_view* words);

// Refuses, at the reader's line, a count of rows that the file is too small to hold.
void check_row_count(const LineReader& reader, std::int64_t rows, std::size_t words_each,
                     std::string_view what);

// Puts the particles in order of id, before any topology refers to them. `lines` has each one's line.
void sort_by_id(FileContents& contents, const LineReader& reader, const std::vector<std::int64_t>& lines);

// A periodic cell whose edges may point in any direction.
struct Cell {
  Vec3d a, b, c, origin;

  bool has_volume() const;
};

// Sets the box, rotating the particles with it if `a` is not along x or `b` not in the xy plane.
void set_cell(FileContents& contents, Cell cell, const std::string& file);

// The smallest and the largest fractional coordinate of any particle along this axis.
std::pair<double, double> fractional_extent(const Configuration& system, int axis);

// Slides the box along one edge, until the particles are in its middle.
void centre_box(Configuration& system, int axis);

// Adds to `names` those of these kinds of term that the system has.
void name_terms(const Configuration& system, std::initializer_list<std::size_t> kinds,
                std::vector<std::string>& names);

// The index of `frame` among `count` frames; a negative one counts from the end.
std::int64_t frame_index(std::int64_t frame, std::int64_t count, const std::string& file);

}  // namespace perdure::engine
