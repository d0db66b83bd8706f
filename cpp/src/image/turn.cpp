#include "image/turn.hpp"

#include <cstring>

namespace fercore {
namespace {

constexpr int kStripRows = 64;  // on their side, they fill a cache line of each row

}  // namespace

ImageView Turner::turn(const ImageView& image, int quarter_turns, bool keep_colour) {
  require(quarter_turns >= 0 && quarter_turns < 4, "a turn must be 0, 90, 180 or 270 degrees");
  if (quarter_turns == 0) return image;
  const RowReader source(image);
  const bool colour = keep_colour && source.has_colour(), sideways = quarter_turns != 2;
  const PixelFormat format = colour ? PixelFormat::bgr8 : PixelFormat::mono8;
  const int width = sideways ? image.height : image.width;
  const int height = sideways ? image.width : image.height;
  u8* pixels = pixels_.take(std::size_t(row_bytes(format, width)) * height);
  colour ? turn_bgr(source, quarter_turns, pixels) : turn_luma(source, quarter_turns, pixels);
  return {pixels, width, height, row_bytes(format, width), format};
}

void Turner::turn_luma(const RowReader& source, int quarter_turns, u8* out) {
  const simd::Kernels& kernels = simd::kernels();
  const ImageView& image = source.image();
  const int width = image.width, height = image.height, rows = std::min(kStripRows, height);
  u8* converted = strip_.take(std::size_t(rows) * width);
  for (int next = 0; next < height; next += rows) {
    const int top = std::min(next, height - rows);  // the last strip overlaps the one before
    const Plane strip = source.stores_luma_plane()
                            ? Plane{row_of(image, top), width, rows, image.stride}
                            : source.luma(0, top, width, rows, converted);
    if (quarter_turns == 1)
      kernels.transpose({row_of(strip, rows - 1), width, rows, -strip.stride},
                        out + height - rows - top, height);
    else if (quarter_turns == 3)
      kernels.transpose(strip, out + (width - 1) * height + top, -height);
    else
      for (int y = 0; y < rows; ++y)
        kernels.reverse(row_of(strip, y), width, out + (height - 1 - top - y) * width);
  }
}

void Turner::turn_bgr(const RowReader& source, int quarter_turns, u8* out) {
  const int width = source.image().width, height = source.image().height;
  u8* row = strip_.take(3 * std::size_t(width));
  // In pixels of the output: where each row's first pixel goes, and how far apart its pixels land.
  const int step = quarter_turns == 1 ? height : quarter_turns == 2 ? -1 : -height;
  for (int y = 0; y < height; ++y) {
    const std::ptrdiff_t first = quarter_turns == 1   ? height - 1 - y
                                 : quarter_turns == 2 ? (height - y) * width - 1
                                                      : (width - 1) * height + y;
    source.bgr(0, y, width, row);
    for (int x = 0; x < width; ++x) std::memcpy(out + 3 * (first + x * step), row + 3 * x, 3);
  }
}

Point unturned(Point point, int quarter_turns, const ImageView& original) {
  const auto width = float(original.width), height = float(original.height);
  if (quarter_turns == 1) return {point.y, height - point.x};
  if (quarter_turns == 2) return {width - point.x, height - point.y};
  if (quarter_turns == 3) return {width - point.y, point.x};
  return point;
}

}  // namespace fercore
