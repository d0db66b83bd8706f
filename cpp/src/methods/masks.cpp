// ERED and EDEM.
#include <numeric>

#include "fercore/filters.hpp"
#include "fercore/segmentation.hpp"
#include "methods/neighbourhood.hpp"

namespace fercore {
namespace {

constexpr int kStripBytes = 1 << 18;  // of the closing, which is counted and dropped

// What the histogram becomes once every pixel has looked up `table`.
Histogram looked_up(const Histogram& counts, const Table& table) {
  Histogram after{};
  for (int v = 0; v < 256; ++v) after[table[v]] += counts[v];
  return after;
}

}  // namespace

void ered(const ImageView& channel, const EredOptions& options, u8* out) {
  Plane plane = gray_plane(channel);
  const int width = plane.width, height = plane.height;
  const Table& contrast = tanh_table(options.gain, options.centre);
  Table both;
  look_up({contrast.data(), 256, 1, 256}, sine_table(options.above), both.data());
  // Closing and thresholding commute with a table that never falls, so no pixel need look it up.
  if (!std::is_sorted(both.begin(), both.end())) {
    look_up(plane, both, out);
    plane = {out, width, height, width};
    std::iota(both.begin(), both.end(), u8{0});
  }

  Closing closing(plane);
  const int strip_rows = std::min(kStripBytes / width, height);
  ArenaVector<u8> strip(strip_rows * width);
  Histogram counts{};
  for (int top = 0; top < height; top += strip_rows) {
    const int rows = std::min(strip_rows, height - top);
    for (int y = 0; y < rows; ++y) closing.write_next(&strip[y * width]);
    add_to_histogram({strip.data(), width, rows, width}, counts);
  }
  const auto light = std::upper_bound(both.begin(), both.end(), otsu(looked_up(counts, both)));
  threshold(plane, int(light - both.begin()) - 1, 255, out);
}

void edem(const ImageView& channel, const EdemOptions& options, u8* out) {
  gradient(channel, options.radius, options.gain, out);
  const Plane slopes{out, channel.width, channel.height, channel.width};
  const std::size_t area = std::size_t(channel.width) * channel.height;
  Table table = sine_table(0);
  Histogram counts{};
  add_to_histogram(slopes, counts);
  counts = looked_up(counts, table);
  for (u8& v : table)
    v = v > 127 || (options.promote_rare && counts[v] * std::size_t{255} < area) ? 255 : 0;
  look_up(slopes, table, out);
}

}  // namespace fercore
