// From a camera's pixels to a network's input. Plain loops are written for the vectoriser.
#pragma once

#include "simd/primitives.hpp"
#if defined(FERCORE_X86)
#include "simd/x86_pixels.hpp"
#endif

namespace fercore::simd {
namespace {

// How far on the bytes lie that are worth fetching now. It is whole rows, to stay within a patch.
FERCORE_INLINE std::ptrdiff_t lead_of(const Plane& plane, int channels) {
  constexpr int kBytesOnTheirWay = 8192;
  return (kBytesOnTheirWay / (plane.width * channels + 1) + 1) * plane.stride;
}

template <int Channels>
void luma_of(const u8* __restrict pixels, int count, std::uint16_t first, std::uint16_t third,
             [[maybe_unused]] std::ptrdiff_t lead, u8* __restrict out) {
#if defined(FERCORE_X86)
  if (count >= kVectorBytes)
    return luma_in_vectors<Channels>(pixels, count, first, third, lead, out);
#endif
  for (std::ptrdiff_t x = 0; x < count; ++x) {
    const u8* pixel = pixels + x * Channels;
    out[x] = u8((pixel[0] * first + pixel[1] * kLumaGreen + pixel[2] * third + (1 << 14)) >> 15);
  }
}

void luma(const Plane& pixels, int channels, bool red_first, u8* out) {
  const bool rows_touch = pixels.stride == std::ptrdiff_t{pixels.width} * channels;
  const int rows = rows_touch ? 1 : pixels.height;
  const int count = rows_touch ? pixels.width * pixels.height : pixels.width;
  const std::ptrdiff_t lead = lead_of(pixels, channels);
  for (int y = 0; y < rows; ++y, out += count)
    (channels == 3 ? luma_of<3> : luma_of<4>)(pixels.data + y * pixels.stride, count,
                                              red_first ? kLumaRed : kLumaBlue,
                                              red_first ? kLumaBlue : kLumaRed, lead, out);
}

void every_other(const u8* __restrict bytes, int count, u8* __restrict out) {
  for (std::ptrdiff_t x = 0; x < count; ++x) out[x] = bytes[2 * x];
}

void narrow(const u8* __restrict samples16, int count, int shift, u8* __restrict out) {
  for (std::ptrdiff_t x = 0; x < count; ++x)
    out[x] =
        u8(smaller<std::uint16_t>(load<std::uint16_t>(samples16 + 2 * x) >> (shift & 15), 255));
}

void binomial(const u8* upper, const u8* middle, const u8* lower, int count, u8* __restrict out) {
  const auto column = [&](std::ptrdiff_t x) { return upper[x] + 2 * middle[x] + lower[x]; };
  for (std::ptrdiff_t x = 0; x < count; ++x)
    out[x] = u8(std::uint16_t(column(x - 1) + 2 * column(x) + column(x + 1) + 8) >> 4);
}

FERCORE_INLINE void halve_row(const u8* __restrict upper, const u8* __restrict lower, int count,
                              [[maybe_unused]] std::ptrdiff_t lead, u8* __restrict out) {
#if defined(FERCORE_X86)
  if (count >= kVectorBytes) return halve_in_vectors(upper, lower, count, lead, out);
#endif
  for (std::ptrdiff_t x = 0; x < count; ++x) {
    const auto a = load<std::uint16_t>(upper + 2 * x), b = load<std::uint16_t>(lower + 2 * x);
    out[x] = u8(std::uint16_t((a & 255) + (a >> 8) + (b & 255) + (b >> 8) + 2) >> 2);
  }
}

void halve(const Plane& source, u8* out) {
  const Plane plane = source;  // a copy, which the stores cannot touch
  const std::ptrdiff_t lead = lead_of(plane, 1);
  for (int y = 0; y + 1 < plane.height; y += 2, out += plane.width / 2) {
    const u8* upper = plane.data + y * plane.stride;
    halve_row(upper, upper + plane.stride, plane.width / 2, lead, out);
  }
}

// Eight bits to seven, at the cost of the highlights: dark faces keep all their detail.
void tone_curve(const u8* gray, int count, u8* levels) {
  for (int x = 0; x < count; ++x) levels[x] = smaller(gray[x], u8(32 + (gray[x] * 3 >> 3)));
}

// By the mean and deviation of `judged`, which has at most 2^16 pixels.
void standardise(const Plane& judged, const u8* __restrict gray, int count, u8* __restrict levels) {
  std::uint32_t sum = 0, squares = 0;
  for (int y = 0; y < judged.height; ++y) {
    const u8* row = judged.data + y * judged.stride;
    for (int x = 0; x < judged.width; ++x) sum += row[x], squares += std::uint16_t(row[x] * row[x]);
  }
  const double area = judged.width * judged.height, mean = sum / area;
  const double gain = kLevelSpread / __builtin_sqrt(larger(squares / area - mean * mean, 1.0));
  const float scale = float(gain), shift = float(kLevelMiddle + 0.5 - mean * gain);
  for (int i = 0; i < count; ++i)
    levels[i] = u8(smaller(larger(int(float(gray[i]) * scale + shift), 0), kLevelMax));
}

void add_row(const u8* __restrict row, int count, std::uint32_t* __restrict sums) {
  for (int x = 0; x < count; ++x) sums[x] += row[x];
}

}  // namespace
}  // namespace fercore::simd
