#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/formats/file_contents.hpp"
#include "io/text/line_reader.hpp"

// What the readers share in turning a file's contents into a Configuration.
namespace perdure::engine {

inline constexpr std::size_t term_types_max = 65536;

// Each says why its argument cannot be used, or nothing.
std::string name_problem(std::string_view name);
std::string names_problem(const std::vector<std::string>& names);
std::string box_problem(const Box& box);

// Nothing if single precision cannot hold the value.
std::optional<Real> narrowed(double value);
// For masses and diameters: nothing unless it lies from 1e-30 to 1e30.
std::optional<Real> narrowed_size(double value);
// Nothing for a quaternion of zero length.
std::optional<Quaternion> normalised(Quaternion q);

// Words of the reader's line, as the functions above take them.
Real read_single(const LineReader& reader, std::string_view word, std::string_view what);
Real read_size(const LineReader& reader, std::string_view word, std::string_view what);
Vec3d read_vector(const LineReader& reader, const std::string_view* words, std::string_view what);
Vec3 read_velocity(const LineReader& reader, const std::string_view* words);
Vector3<std::int32_t> read_image(const LineReader& reader, const std::string_view* words);

// Refuses, at the reader's line, a count of rows that the file is too small to hold.
void check_claim(const LineReader& reader, std::int64_t rows, std::size_t words_each, std::string_view what);

// Puts the particles in order of id, before any topology refers to them. `lines` has each one's line.
void sort_by_id(FileContents& contents, const LineReader& reader, const std::vector<std::int64_t>& lines);

// A cell with any edges.
struct Cell {
  Vec3d a, b, c, origin;

  bool has_volume() const;
};

// Sets the box, turning the particles with it if `a` is not along x or `b` not in the xy plane.
void set_cell(FileContents& contents, Cell cell, const std::string& file);

// The least and the greatest share of the box's edge along this axis at which a particle lies.
std::pair<double, double> extent_in_edges(const Configuration& system, int axis);

// Slides the box along one edge, until the particles are in its middle.
void centre_box(Configuration& system, int axis);

// The place of `frame` among `count` frames; a negative one counts from the end.
std::int64_t frame_index(std::int64_t frame, std::int64_t count, const std::string& file);

}  // namespace perdure::engine
