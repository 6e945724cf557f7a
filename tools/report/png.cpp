#include "tools/report/png.hpp"

#include <png.h>

#include <new>

namespace perdure::engine {
namespace {

void append_to_string(png_structp png, png_bytep bytes, std::size_t count) {
  static_cast<std::string*>(png_get_io_ptr(png))->append(reinterpret_cast<const char*>(bytes), count);
}

// Returns false if libpng fails, which it reports by longjmp. So nothing here may have a destructor.
bool write_png(png_structp png, png_infop info, const IndexedImage& image,
               const std::vector<png_color>& palette, std::string& file) {
  if (setjmp(png_jmpbuf(png)) != 0) return false;
  constexpr png_byte transparent = 0;
  png_set_write_fn(png, &file, append_to_string, [](png_structp) {});
  png_set_compression_buffer_size(png, 2 * image.pixels.size() + 1024);  // all pixels go into one chunk
  png_set_IHDR(png, info, image.width, image.height, 8, PNG_COLOR_TYPE_PALETTE, PNG_INTERLACE_NONE,
               PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  png_set_PLTE(png, info, palette.data(), static_cast<int>(palette.size()));
  png_set_tRNS(png, info, &transparent, 1, nullptr);
  png_write_info(png, info);
  for (std::size_t row = 0; row < image.pixels.size(); row += image.width)
    png_write_row(png, &image.pixels[row]);
  png_write_end(png, nullptr);
  return true;
}

}  // namespace

std::string png_file(const IndexedImage& image) {
  std::vector<png_color> palette;
  for (const std::uint32_t rgb : image.palette)
    palette.push_back({png_byte(rgb >> 16), png_byte(rgb >> 8), png_byte(rgb)});
  std::string file;
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
  png_infop info = png_create_info_struct(png);
  const bool written = info != nullptr && write_png(png, info, image, palette, file);
  png_destroy_write_struct(&png, &info);
  if (!written) throw std::bad_alloc();
  return file;
}

}  // namespace perdure::engine
