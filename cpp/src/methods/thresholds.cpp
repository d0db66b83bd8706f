#include <array>
#include <cfloat>
#include <numeric>

#include "fercore/filters.hpp"
#include "methods/neighbourhood.hpp"

namespace fercore {

void threshold(const ImageView& gray, int level, u8* out) {
  const Plane plane = gray_plane(gray);
  if (level < 0) return void(std::memset(out, 255, std::size_t(plane.width) * plane.height));
  for_stretches(plane, out, [&](const u8* pixels, std::size_t count, u8* to) {
    simd::kernels().threshold(pixels, count, u8(std::min(level, 255)), 0, to);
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

void add_to_histogram(const Plane& plane, Histogram& counts) {
  simd::kernels().count_bytes(plane, counts.data());
}

int otsu(const ImageView& gray) {
  Histogram counts{};
  add_to_histogram(gray_plane(gray), counts);
  return otsu(counts);
}

int otsu(const Histogram& counts) {
  const std::int64_t pixels = std::accumulate(counts.begin(), counts.end(), std::int64_t{0});
  std::int64_t total = 0, dark = 0, dark_total = 0;
  for (int v = 0; v < 256; ++v) total += std::int64_t{v} * counts[v];
  int best_level = 0;
  double best = 0;
  for (int level = 0; level < 255; ++level) {
    if (counts[level] == 0) continue;  // it splits as the last level did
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
