#include <array>
#include <cfloat>

#include "fercore/filters.hpp"
#include "methods/neighbourhood.hpp"

namespace fercore {

void threshold(const ImageView& gray, int level, u8* out) {
  const Plane plane = gray_plane(gray);
  if (level < 0) return void(std::memset(out, 255, std::size_t(plane.width) * plane.height));
  for_stretches(plane, out, [&](const u8* pixels, std::size_t count, u8* to) {
    simd::kernels().threshold(pixels, count, u8(std::min(level, 255)), to);
  });
}

void adaptive_threshold(const ImageView& gray, int block, int offset, u8* out) {
  const Plane plane = gray_plane(gray);
  require(block >= 3 && block <= 255 && block % 2 == 1, "block must be odd, from 3 to 255");
  const int radius = block / 2;
  ColumnSums sums(plane, -radius, block, radius);
  for (int y = 0; y < plane.height; ++y, out += plane.width, sums.move_down())
    simd::kernels().above_mean(row_of(plane, y), sums.row(), plane.width, radius,
                               std::clamp(offset, -256, 256), out);
}

Histogram histogram(const Plane& plane) {
  // Four tables, since neighbours are often equal and would wait on one counter.
  std::uint32_t parts[4][256] = {};
  for (int y = 0; y < plane.height; ++y) {
    const u8 *pixel = row_of(plane, y), *end = pixel + plane.width;
    for (; end - pixel >= 8; pixel += 8)
      for (int i = 0; i < 8; ++i) ++parts[i % 4][pixel[i]];
    for (; pixel < end; ++pixel) ++parts[0][*pixel];
  }
  Histogram counts;
  for (int v = 0; v < 256; ++v) counts[v] = parts[0][v] + parts[1][v] + parts[2][v] + parts[3][v];
  return counts;
}

int otsu(const ImageView& gray) {
  const Histogram counts = histogram(gray_plane(gray));
  const std::int64_t pixels = std::int64_t{gray.width} * gray.height;
  std::int64_t total = 0, dark = 0, dark_total = 0;
  for (int v = 0; v < 256; ++v) total += std::int64_t{v} * counts[v];
  int best_level = 0;
  double best = 0;
  for (int level = 0; level < 255; ++level) {
    dark += counts[level];
    dark_total += std::int64_t{level} * counts[level];
    // OpenCV passes over a side that is lost in a float's rounding.
    if (double(std::min(dark, pixels - dark)) < FLT_EPSILON * double(pixels)) continue;
    const double gap = double(total) * double(dark) - double(dark_total) * double(pixels);
    const double between = gap * gap / double(dark * (pixels - dark));
    if (between > best) best = between, best_level = level;
  }
  return best_level;
}

}  // namespace fercore
