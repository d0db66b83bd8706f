#include "image/pyramid.hpp"

#include "parallel.hpp"

namespace fercore {
namespace {

constexpr int kStripLevels = 5;  // a strip of 32 rows is halved while it is in the cache
constexpr std::int64_t kPixelsWorthAThread = 1 << 20;

}  // namespace

void Pyramid::build(const ImageView& image, int threads) {
  source_ = RowReader(image);
  const bool borrowed = source_.stores_luma_plane();
  std::array<std::size_t, 16> starts{};
  std::size_t total = 0;
  level_count_ = 0;
  for (int width = image.width, height = image.height; width > 0 && height > 0;
       width /= 2, height /= 2) {
    starts[level_count_] = total;
    if (level_count_ > 0 || !borrowed) total += std::size_t(width) * height;
    levels_[level_count_++] = {nullptr, width, height, width};
  }
  u8* const storage = storage_.take(total);
  for (int index = 0; index < level_count_; ++index) levels_[index].data = storage + starts[index];
  if (borrowed) levels_[0] = {row_of(image, 0), image.width, image.height, image.stride};

  const auto halve = simd::kernels().halve;
  const auto fill = [&](int index, int first, int end) {
    const int width = levels_[index].width;
    for (int y = first; y < std::min(end, levels_[index].height); ++y) {
      u8* row = storage + starts[index] + std::size_t(y) * width;
      if (index == 0)
        source_.luma(0, y, width, row);
      else
        halve(row_of(levels_[index - 1], 2 * y), row_of(levels_[index - 1], 2 * y + 1), width, row);
    }
  };
  if (std::int64_t{image.width} * image.height < kPixelsWorthAThread) threads = 1;
  parallel_for((image.height >> kStripLevels) + 1, threads, [&](std::size_t strip, int) {
    for (int index = borrowed; index < std::min(level_count_, kStripLevels); ++index) {
      const int rows = 1 << (kStripLevels - index);
      fill(index, int(strip) * rows, (int(strip) + 1) * rows);
    }
  });
  for (int index = kStripLevels; index < level_count_; ++index)
    fill(index, 0, levels_[index].height);
}

void Pyramid::crop(const Window& window, int side, u8* out) const {
  const int index = std::min(window.level(side), level_count_ - 1);
  simd::kernels().sample(levels_[index], window.grid(side, index), side, side, out);
}

}  // namespace fercore
