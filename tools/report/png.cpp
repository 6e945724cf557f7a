#include "tools/report/png.hpp"

#include <zlib.h>

#include <new>

namespace perdure::engine {
namespace {

std::string big_endian(std::uint64_t value, int bytes = 4) {
  std::string text;
  while (bytes-- > 0) text += static_cast<char>(value >> (8 * bytes));
  return text;
}

const Bytef* zlib_bytes(const std::string& text) { return reinterpret_cast<const Bytef*>(text.data()); }

std::string png_chunk(const char* kind, const std::string& data) {
  const std::string body = kind + data;
  return big_endian(data.size()) + body + big_endian(crc32_z(0, zlib_bytes(body), body.size()));
}

std::string deflated(const std::string& data) {
  uLongf size = compressBound(data.size());
  std::string result(size, '\0');
  if (compress(reinterpret_cast<Bytef*>(result.data()), &size, zlib_bytes(data), data.size()) != Z_OK)
    throw std::bad_alloc();
  result.resize(size);
  return result;
}

}  // namespace

std::string png_file(const IndexedImage& image) {
  const std::string eight_bits_indexed("\x08\x03\0\0\0", 5);
  std::string palette, rows;
  for (const std::uint32_t colour : image.palette) palette += big_endian(colour, 3);
  for (auto row = image.pixels.begin(); row != image.pixels.end(); row += image.width) {
    rows += '\0';  // no filter
    rows.append(row, row + image.width);
  }
  return "\x89PNG\r\n\x1a\n" +
         png_chunk("IHDR", big_endian(image.width) + big_endian(image.height) + eight_bits_indexed) +
         png_chunk("PLTE", palette) + png_chunk("tRNS", std::string(1, '\0')) +
         png_chunk("IDAT", deflated(rows)) + png_chunk("IEND", "");
}

}  // namespace perdure::engine
