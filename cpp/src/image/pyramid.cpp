#include "image/pyramid.hpp"

#include "parallel.hpp"

namespace fercore {
namespace {

constexpr int kStripLevels = 5;  // a strip of 32 rows is halved while it is in the cache
constexpr int kStripRows = 1 << kStripLevels;
constexpr int kPassingRows = 4;  // converted and halved at a time, within the first-level cache
constexpr std::int64_t kPixelsWorthAThread = 1 << 20;
constexpr int kPatchBytes = 20'000;  // enough for a turned crop of 64 pixels

struct Span {
  int first, count;
};

// The source pixels that samples from `start` to `start + across + down` may read, along one axis.
Span read_span(float start, float across, float down, int length) {
  const auto pixel = [&](float at) { return int(std::clamp(at, 0.f, float(length - 1))); };
  const int first = pixel(start + std::min(across, 0.f) + std::min(down, 0.f) - 1);
  return {first, pixel(start + std::max(across, 0.f) + std::max(down, 0.f) + 2) - first + 1};
}

// Not inlined, or each level of its caller's recursion would hold a patch on the stack.
[[gnu::noinline]] void sample_patch(const RowReader& source, Span xs, Span ys, SampleGrid grid,
                                    int columns, int rows, u8* out) {
  u8 patch[kPatchBytes];
  grid.left = xs.first, grid.top = ys.first;
  simd::kernels().sample(source.luma(xs.first, ys.first, xs.count, ys.count, patch), grid, columns,
                         rows, out);
}

}  // namespace

void Pyramid::build(const ImageView& image, int threads, int first_level) {
  source_ = RowReader(image);
  const bool borrowed = source_.stores_luma_plane(), kept = !borrowed && first_level <= 0;
  std::array<std::size_t, 16> starts{};
  std::size_t total = 0;
  level_count_ = 0;
  for (int width = image.width, height = image.height; width > 0 && height > 0;
       width /= 2, height /= 2) {
    starts[level_count_] = total;
    if (level_count_ > 0 || kept) total += std::size_t(width) * height;
    levels_[level_count_++] = {nullptr, width, height, width};
  }
  u8* const storage = storage_.take(total);
  for (int index = !kept; index < level_count_; ++index)
    levels_[index].data = storage + starts[index];
  if (borrowed) levels_[0] = {row_of(image, 0), image.width, image.height, image.stride};

  const auto halve = simd::kernels().halve;
  const auto row = [&](int index, int y) {
    return storage + starts[index] + std::size_t(y) * levels_[index].width;
  };
  const auto halve_into = [&](int index, int first, int end) {
    const Plane& finer = levels_[index - 1];
    if (first < (end = std::min(end, levels_[index].height)))
      halve({row_of(finer, 2 * first), finer.width, 2 * (end - first), finer.stride},
            row(index, first));
  };
  if (std::int64_t{image.width} * image.height < kPixelsWorthAThread) threads = 1;
  const std::size_t passing_bytes = round_up(kPassingRows * image.width, kCacheLine);
  u8* const passing = passing_rows_.take(threads * passing_bytes);
  parallel_for(image.height / kStripRows + 1, threads, [&](std::size_t strip, int worker) {
    const int top = int(strip) * kStripRows, end = std::min(top + kStripRows, image.height);
    for (int y = top; y < end && !borrowed; y += kPassingRows) {
      const Plane rows = source_.luma(0, y, image.width, std::min(kPassingRows, end - y),
                                      kept ? row(0, y) : passing + worker * passing_bytes);
      if (level_count_ > 1) halve(rows, row(1, y / 2));
    }
    for (int index = borrowed ? 1 : 2; index < std::min(level_count_, kStripLevels); ++index)
      halve_into(index, top >> index, (top + kStripRows) >> index);
  });
  for (int index = kStripLevels; index < level_count_; ++index)
    halve_into(index, 0, levels_[index].height);
}

void Pyramid::crop(const Window& window, int side, u8* out) const {
  const int index = std::min(window.level(side), level_count_ - 1);
  if (levels_[index].data)
    simd::kernels().sample(levels_[index], window.grid(side, index), side, side, out);
  else
    sample_source(window.grid(side, 0), side, side, out);
}

// Converts only the patch that the samples fall in. If that is too large, it takes them in halves.
void Pyramid::sample_source(SampleGrid grid, int columns, int rows, u8* out) const {
  const auto column = float(grid.first_column), row = float(grid.first_row);
  const auto across = float(columns - 1), down = float(rows - 1);
  const Span xs = read_span(grid.x + column * grid.column_dx + row * grid.row_dx,
                            across * grid.column_dx, down * grid.row_dx, width());
  const Span ys = read_span(grid.y + column * grid.column_dy + row * grid.row_dy,
                            across * grid.column_dy, down * grid.row_dy, height());
  if (xs.count * ys.count <= kPatchBytes)
    return sample_patch(source_, xs, ys, grid, columns, rows, out);
  if (rows > 1) {
    sample_source(grid, columns, rows / 2, out);
    grid.first_row += rows / 2;
    sample_source(grid, columns, rows - rows / 2, out + rows / 2 * columns);
  } else {
    sample_source(grid, columns / 2, 1, out);
    grid.first_column += columns / 2;
    sample_source(grid, columns - columns / 2, 1, out + columns / 2);
  }
}

}  // namespace fercore
