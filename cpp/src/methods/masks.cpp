// ERED and EDEM.
#include "fercore/filters.hpp"
#include "fercore/segmentation.hpp"
#include "methods/neighbourhood.hpp"

namespace fercore {
namespace {

constexpr int kStripBytes = 1 << 18;  // of the closing, which is counted and dropped

}  // namespace

void ered(const ImageView& channel, const EredOptions& options, u8* out) {
  const Plane plane = gray_plane(channel);
  const int width = plane.width, height = plane.height;
  const Table& contrast = tanh_table(options.gain, options.centre);
  Table both;
  look_up({contrast.data(), 256, 1, 256}, sine_table(options.above), both.data());
  look_up(plane, both, out);

  Closing closing({out, width, height, width});
  const int strip_rows = std::min(kStripBytes / width, height);
  ArenaVector<u8> strip(strip_rows * width);
  Histogram counts{};
  for (int top = 0; top < height; top += strip_rows) {
    const int rows = std::min(strip_rows, height - top);
    for (int y = 0; y < rows; ++y) closing.write_next(&strip[y * width]);
    add_to_histogram({strip.data(), width, rows, width}, counts);
  }
  simd::kernels().threshold(out, std::size_t(width) * height, u8(otsu(counts)), 255, out);
}

void edem(const ImageView& channel, const EdemOptions& options, u8* out) {
  gradient_sine(channel, options.radius, options.gain, out);
  const std::size_t area = std::size_t(channel.width) * channel.height;
  Histogram counts{};
  add_to_histogram({out, channel.width, channel.height, channel.width}, counts);
  u8 table[256];
  for (int v = 0; v < 256; ++v)
    table[v] = v > 127 || (options.promote_rare && counts[v] * std::size_t{255} < area) ? 255 : 0;
  simd::kernels().look_up(out, area, table, out);
}

}  // namespace fercore
