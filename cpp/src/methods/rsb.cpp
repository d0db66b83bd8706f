#include <cstring>

#include "methods/features.hpp"

namespace fercore {
namespace {

void block_means(const ImageView& image, Grid grid, int channels, float margin,
                 FeatureScratch& scratch, float* out) {
  validate(grid, channels);
  const RowReader source(image);
  const int x0 = int(margin * float(image.width)), width = image.width - 2 * x0;
  const int y0 = int(margin * float(image.height)), height = image.height - y0;
  require(height >= grid.rows && width >= grid.columns,
          "the image has fewer pixels than the grid has cells");
  const bool as_stored = image.format == (channels == 1 ? PixelFormat::mono8 : PixelFormat::bgr8);
  const int length = channels * width;
  u8* converted = scratch.row.take(length);
  std::uint32_t* sums = scratch.sums.take(length);
  const auto add_row = simd::kernels().add_row;
  for (int row = 0; row < grid.rows; ++row) {
    const int top = y0 + row * height / grid.rows, bottom = y0 + (row + 1) * height / grid.rows;
    std::memset(sums, 0, length * sizeof *sums);
    for (int y = top; y < bottom; ++y) {
      if (!as_stored)
        channels == 1 ? source.luma(x0, y, width, converted) : source.bgr(x0, y, width, converted);
      add_row(as_stored ? row_of(image, y) + channels * x0 : converted, length, sums);
    }
    for (int column = 0, left = 0; column < grid.columns; ++column) {
      const int right = (column + 1) * width / grid.columns;
      for (int channel = 0; channel < channels; ++channel) {
        std::int64_t sum = 0;
        for (int x = left; x < right; ++x) sum += sums[x * channels + channel];
        out[(channel * grid.rows + row) * grid.columns + column] =
            float(double(sum) / ((right - left) * (bottom - top)));
      }
      left = right;
    }
  }
}

}  // namespace

void validate(Grid grid, int channels) {
  require(
      std::min(grid.rows, grid.columns) >= 1 && std::max(grid.rows, grid.columns) <= kMaxGridSide,
      "the grid's sides must be from 1 to 128");
  require(channels == 1 || channels == 3, "channels must be 1 or 3");
}

CellPairs cell_pairs_named(std::string_view name) {
  return choose<CellPairs>("pairs", name, {"all", "adjacent"});
}

void block_means(const ImageView& image, Grid grid, int channels, float* out) {
  FeatureScratch scratch;
  block_means(image, grid, channels, 0, scratch, out);
}

int feature_count(const RsbOptions& options) {
  validate(options.grid, options.channels);
  const int cells = options.grid.rows * options.grid.columns;
  require(options.margin >= 0 && options.margin < 0.5f, "margin must be at least 0 and under 0.5");
  require(cells >= 2, "the grid needs at least two cells");
  if (options.pairs == CellPairs::adjacent)
    return options.channels * (2 * cells - options.grid.rows - options.grid.columns);
  require(cells <= kMaxCellsForAllPairs,
          "all pairs are limited to 1,024 cells; use a smaller grid or adjacent pairs");
  return options.channels * cells * (cells - 1) / 2;
}

void rsb(const ImageView& image, const RsbOptions& options, FeatureScratch& scratch, float* out) {
  feature_count(options);
  const int columns = options.grid.columns, cells = options.grid.rows * columns;
  float* means = scratch.means.take(options.channels * cells);
  block_means(image, options.grid, options.channels, options.margin, scratch, means);
  for (int channel = 0; channel < options.channels; ++channel, means += cells) {
    if (options.standardise) standardise(means, cells);
    for (int i = 0; i < cells; ++i) {
      const float mean = means[i];
      if (options.pairs == CellPairs::all) {
        out = std::transform(means + i + 1, means + cells, out,
                             [mean](float other) { return mean - other; });
        continue;
      }
      if ((i + 1) % columns != 0) *out++ = mean - means[i + 1];
      if (i + columns < cells) *out++ = mean - means[i + columns];
    }
  }
}

void rsb(const ImageView& image, const RsbOptions& options, float* out) {
  FeatureScratch scratch;
  rsb(image, options, scratch, out);
}

}  // namespace fercore
