// From a camera's pixels to a network's input. Plain loops are written for the vectoriser.
#pragma once

#include "simd/primitives.hpp"

namespace fercore::simd {
namespace {

template <int Channels>
void luma_of(const u8* __restrict pixels, int count, std::uint16_t first, std::uint16_t third,
             u8* __restrict out) {
  std::ptrdiff_t x = 0;
#if defined(FERCORE_X86)
  for (; x + 34 <= count; x += 32)
    store(out + x, luma_of_32<Channels>(pixels + x * Channels, first, third));
#endif
  for (; x < count; ++x) {
    const u8* pixel = pixels + x * Channels;
    out[x] = u8((pixel[0] * first + pixel[1] * kLumaGreen + pixel[2] * third + (1 << 14)) >> 15);
  }
}

void luma(const u8* pixels, int count, int channels, bool red_first, u8* out) {
  (channels == 3 ? luma_of<3> : luma_of<4>)(pixels, count, red_first ? kLumaRed : kLumaBlue,
                                            red_first ? kLumaBlue : kLumaRed, out);
}

void every_other(const u8* __restrict bytes, int count, u8* __restrict out) {
  for (std::ptrdiff_t x = 0; x < count; ++x) out[x] = bytes[2 * x];
}

unsigned bits_used(const u8* samples16, int count) {
  std::uint16_t bits = 0;
  for (std::ptrdiff_t x = 0; x < count; ++x) bits |= load<std::uint16_t>(samples16 + 2 * x);
  return bits;
}

void narrow(const u8* __restrict samples16, int count, int shift, u8* __restrict out) {
  for (std::ptrdiff_t x = 0; x < count; ++x)
    out[x] = u8(load<std::uint16_t>(samples16 + 2 * x) >> (shift & 15));
}

void halve(const u8* __restrict upper, const u8* __restrict lower, int count, u8* __restrict out) {
  for (std::ptrdiff_t x = 0; x < count; ++x) {
    const auto a = load<std::uint16_t>(upper + 2 * x), b = load<std::uint16_t>(lower + 2 * x);
    out[x] = u8(std::uint16_t((a & 255) + (a >> 8) + (b & 255) + (b >> 8) + 2) >> 2);
  }
}

// Eight bits to seven, at the cost of the highlights: dark faces keep all their detail.
void tone_curve(const u8* gray, int count, u8* levels) {
  for (int x = 0; x < count; ++x) levels[x] = smaller(gray[x], u8(32 + (gray[x] * 3 >> 3)));
}

// Bilinear, with the edges extended. Only the fetches are scalar: gathers are no faster.
void sample(const Plane& source, const SampleGrid& grid, int width, int height, u8* out) {
  constexpr int kChunk = 64;
  const Plane plane = source;
  const SampleGrid at = grid;
  const float right = float(plane.width - 1), bottom = float(plane.height - 1);
  const int last_left = larger(plane.width - 2, 0), last_top = larger(plane.height - 2, 0);
  const std::ptrdiff_t down = plane.height > 1 ? plane.stride : 0;
  std::int32_t lefts[kChunk], tops[kChunk];
  std::uint16_t across[kChunk], downward[kChunk], upper[kChunk], lower[kChunk];
  for (int row = 0; row < height; ++row) {
    const float x0 = at.x + float(row) * at.row_dx, y0 = at.y + float(row) * at.row_dy;
    for (int first = 0; first < width; first += kChunk) {
      const int count = smaller(kChunk, width - first);
      for (int i = 0; i < count; ++i) {
        const int x = int(smaller(larger(x0 + float(first + i) * at.column_dx, 0.f), right) * 256);
        const int y = int(smaller(larger(y0 + float(first + i) * at.column_dy, 0.f), bottom) * 256);
        lefts[i] = smaller(x >> 8, last_left);
        tops[i] = smaller(y >> 8, last_top);
        across[i] = std::uint16_t(x - (lefts[i] << 8));
        downward[i] = std::uint16_t(y - (tops[i] << 8));
      }
      for (int i = 0; i < count; ++i) {
        const u8* pixel = plane.data + tops[i] * plane.stride + lefts[i];
        upper[i] = plane.width > 1 ? load<std::uint16_t>(pixel) : pixel[0];
        lower[i] = plane.width > 1 ? load<std::uint16_t>(pixel + down) : pixel[down];
      }
      for (int i = 0; i < count; ++i) {
        const auto blend = [](std::uint16_t a, std::uint16_t b, std::uint16_t share) {
          return std::uint16_t(std::uint16_t(a * (256 - share) + b * share + 128) >> 8);
        };
        *out++ = u8(blend(blend(upper[i] & 255, upper[i] >> 8, across[i]),
                          blend(lower[i] & 255, lower[i] >> 8, across[i]), downward[i]));
      }
    }
  }
}

// For at most 2^16 pixels.
void standardise(const u8* __restrict gray, int count, u8* __restrict levels) {
  std::uint32_t sum = 0, squares = 0;
  for (int i = 0; i < count; ++i) sum += gray[i], squares += std::uint16_t(gray[i] * gray[i]);
  const double mean = double(sum) / count;
  const double gain =
      kLevelSpread / __builtin_sqrt(larger(double(squares) / count - mean * mean, 1.0));
  const float scale = float(gain), shift = float(kLevelMiddle + 0.5 - mean * gain);
  for (int i = 0; i < count; ++i)
    levels[i] = u8(smaller(larger(int(float(gray[i]) * scale + shift), 0), kLevelMax));
}

void add_row(const u8* __restrict row, int count, std::uint32_t* __restrict sums) {
  for (int x = 0; x < count; ++x) sums[x] += row[x];
}

}  // namespace
}  // namespace fercore::simd
