#include "image/colour_crop.hpp"

#include <cstring>

namespace fercore {
namespace {

struct Span {
  int first, count;
};

// The pixels of a halved image that lie within `reach` of `centre`; at least one.
Span covered(float centre, float reach, int halvings, int length) {
  const auto last = float((length >> halvings) - 1), shrink = 1 / float(1 << halvings);
  const int first = int(std::clamp((centre - reach) * shrink - 1, 0.f, last));
  return {first, int(std::clamp((centre + reach) * shrink + 1, 0.f, last)) - first + 1};
}

}  // namespace

void ColourCropper::crop(const RowReader& source, const Window& window, int side, u8* out) {
  const ImageView& image = source.image();
  const simd::Kernels& kernels = simd::kernels();
  int halvings = std::min(window.level(side), 11);  // so that a block's sum fits 32 bits
  while (std::min(image.width, image.height) >> halvings == 0) --halvings;
  const Span columns =
      covered(window.centre.x, (std::abs(window.across.x) + std::abs(window.down.x)) / 2, halvings,
              image.width);
  const Span rows =
      covered(window.centre.y, (std::abs(window.across.y) + std::abs(window.down.y)) / 2, halvings,
              image.height);

  const int channels = source.has_colour() ? 3 : 1, block = 1 << halvings;
  const int left = columns.first * block, top = rows.first * block, width = columns.count * block;
  const std::size_t area = std::size_t(columns.count) * rows.count;
  const std::size_t widest_turned = std::size_t(2.2 * side) + 4;
  u8* planes = planes_.take(channels * std::max(area, widest_turned * widest_turned));
  u8* row = row_.take(std::size_t(channels) * image.width);
  std::uint32_t* sums = sums_.take(std::size_t(channels) * image.width);
  for (int y = 0; y < rows.count; ++y) {
    std::memset(sums, 0, sizeof *sums * channels * width);
    for (int line = top + y * block; line < top + (y + 1) * block; ++line) {
      channels == 3 ? source.bgr(left, line, width, row) : source.luma(left, line, width, row);
      kernels.add_row(row, channels * width, sums);
    }
    for (int channel = 0; channel < channels; ++channel) {
      u8* means = planes + channel * area + std::size_t(y) * columns.count;
      const std::uint32_t* sum = sums + channel;
      for (int x = 0; x < columns.count; ++x) {
        std::uint32_t total = block * block / 2;
        for (int i = 0; i < block; ++i) total += sum[(x * block + i) * channels];
        means[x] = u8(total >> 2 * halvings);
      }
    }
  }

  const SampleGrid grid = window.grid(side, halvings, {float(left), float(top)});
  u8* sampled = sampled_.take(std::size_t(side) * side);
  for (int channel = 0; channel < 3; ++channel) {
    if (channel < channels)
      kernels.sample({planes + channel * area, columns.count, rows.count, columns.count}, grid,
                     side, side, sampled);
    for (int i = 0; i < side * side; ++i) out[3 * i + channel] = sampled[i];
  }
}

}  // namespace fercore
