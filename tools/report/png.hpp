#pragma once

// Encodes a picture as a PNG file.

#include <cstdint>
#include <string>
#include <vector>

namespace perdure::engine {

struct IndexedImage {
  int width = 0, height = 0;
  std::vector<std::uint32_t> palette;  // up to 256 of 0xRRGGBB; the first is transparent
  std::vector<std::uint8_t> pixels;    // row by row, from the top
};

std::string png_file(const IndexedImage& image);

}  // namespace perdure::engine
