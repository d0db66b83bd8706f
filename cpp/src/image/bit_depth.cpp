#include "image/bit_depth.hpp"

#include <array>
#include <cstring>

#include "image/formats.hpp"

namespace fercore {
namespace {

// Depth is judged by pairs of samples this many pixels apart, both across and down. A hot pixel,
// row or column never holds both, and any face does. It is even, so a Bayer pair has one colour.
constexpr int kPairGap = 4;
constexpr int kChancePairs = 16, kPairsPerChanceOne = 20'000;  // where hot pixels happen to meet
constexpr int kUnreadableBits = 4;  // lost to a depth that is too high, these leave 16 gray levels

// How many pairs are wholly beyond 8, 10, 12 and 14 bits.
using BrightPairs = std::array<int, 4>;

template <int Step>
void count_bright_pairs(const u8* first, const u8* second, int count, BrightPairs& totals) {
  BrightPairs bright{};
  for (std::ptrdiff_t i = 0; i < count; ++i) {
    std::uint16_t a, b;
    std::memcpy(&a, first + 2 * Step * i, 2);
    std::memcpy(&b, second + 2 * Step * i, 2);
    for (int k = 0; k < 4; ++k) bright[k] += std::min(a, b) >= (256 << 2 * k);
  }
  for (int k = 0; k < 4; ++k) totals[k] += bright[k];
}

int estimate(const ImageView& image) {
  const int channels = layout_of(image.format).channels, colours = std::min(channels, 3);
  const int gap = std::min(image.width, image.height) > 2 * kPairGap ? kPairGap : 0;
  const int step = std::max(gap, 1), columns = image.width - gap;
  const int pairs = (image.height - gap + step - 1) / step * columns * colours;
  const int by_chance = std::min(kChancePairs, pairs / 64) + pairs / kPairsPerChanceOne;
  BrightPairs bright{};
  for (int y = 0; y + gap < image.height && bright.back() <= by_chance; y += step) {
    const u8 *first = row_of(image, y), *second = row_of(image, y + gap) + 2 * gap * channels;
    if (channels == colours)
      count_bright_pairs<1>(first, second, columns * colours, bright);
    else  // alpha is full whatever the sensor's depth
      for (int colour = 0; colour < colours; ++colour)
        count_bright_pairs<4>(first + 2 * colour, second + 2 * colour, columns, bright);
  }
  int bits = 8;
  for (int count : bright) bits += 2 * (count > by_chance);
  return bits;
}

}  // namespace

int bit_depth_of(const ImageView& image) {
  return image.bit_depth ? image.bit_depth : estimate(image);
}

int steady_bit_depth(const ImageView& frame, int previous) {
  validate(frame);
  if (layout_of(frame.format).sample_bytes == 1) return 0;
  const int bits = bit_depth_of(frame);
  return frame.bit_depth || previous - bits >= kUnreadableBits ? bits : std::max(bits, previous);
}

}  // namespace fercore
