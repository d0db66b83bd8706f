#include "fercore/filters.hpp"
#include "methods/neighbourhood.hpp"

namespace fercore {

void threshold(const Plane& plane, int level, u8 flip, u8* out) {
  if (level < 0) return void(std::memset(out, 255 ^ flip, std::size_t(plane.width) * plane.height));
  for_stretches(plane, [&](const u8* pixels, std::size_t count, std::size_t before) {
    simd::kernels().threshold(pixels, count, u8(std::min(level, 255)), flip, out + before);
  });
}

void threshold(const ImageView& gray, int level, u8* out) {
  threshold(gray_plane(gray), level, 0, out);
}

void adaptive_threshold(const ImageView& gray, int block, int offset, u8* out) {
  const Plane plane = gray_plane(gray);
  require(block >= 3 && block <= 255 && block % 2 == 1, "block must be odd, from 3 to 255");
  const int radius = block / 2;
  ColumnSums sums(plane, -radius, block, radius);
  const auto above_mean = simd::kernels().above_mean;
  for (int y = 0; y < plane.height; ++y, out += plane.width, sums.move_down())
    above_mean(row_of(plane, y), sums.row(), plane.width, radius, std::clamp(offset, -256, 256),
               out);
}

}  // namespace fercore
