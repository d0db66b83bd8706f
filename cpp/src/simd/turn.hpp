// The two moves that quarter turns are made of.
#pragma once

#include "simd/primitives.hpp"

namespace fercore::simd {
namespace {

void reverse(const u8* __restrict bytes, int count, u8* __restrict out) {
  for (std::ptrdiff_t x = 0; x < count; ++x) out[x] = bytes[count - 1 - x];
}

// Eight bytes of `a` from number N on, alternating with those of `b`.
template <int N>
FERCORE_INLINE Bytes16 interleave(Bytes16 a, Bytes16 b) {
#define FERCORE_PLACES                                                                         \
  N, N + 16, N + 1, N + 17, N + 2, N + 18, N + 3, N + 19, N + 4, N + 20, N + 5, N + 21, N + 6, \
      N + 22, N + 7, N + 23
#if defined(__clang__)
  return __builtin_shufflevector(a, b, FERCORE_PLACES);
#else
  return __builtin_shuffle(a, b, Bytes16{FERCORE_PLACES});
#endif
#undef FERCORE_PLACES
}

constexpr int kSquareSide = 16;

// Four perfect shuffles of a square's rows exchange the four bits of a row's and a column's number.
FERCORE_INLINE void transpose_square(const u8* from, std::ptrdiff_t stride, u8* to,
                                     std::ptrdiff_t to_stride) {
  Bytes16 rows[kSquareSide], shuffled[kSquareSide];
  FERCORE_UNROLL
  for (int i = 0; i < kSquareSide; ++i) rows[i] = load<Bytes16>(from + i * stride);
  FERCORE_UNROLL
  for (int round = 0; round < 4; ++round) {
    FERCORE_UNROLL
    for (int i = 0; i < kSquareSide / 2; ++i) {
      shuffled[2 * i] = interleave<0>(rows[i], rows[i + kSquareSide / 2]);
      shuffled[2 * i + 1] = interleave<8>(rows[i], rows[i + kSquareSide / 2]);
    }
    FERCORE_UNROLL
    for (int i = 0; i < kSquareSide; ++i) rows[i] = shuffled[i];
  }
  FERCORE_UNROLL
  for (int i = 0; i < kSquareSide; ++i) store(to + i * to_stride, rows[i]);
}

void transpose(const Plane& source, u8* out, std::ptrdiff_t out_stride) {
  const Plane plane = source;
  if (smaller(plane.width, plane.height) < kSquareSide) {
    for (int x = 0; x < plane.width; ++x)
      for (int y = 0; y < plane.height; ++y)
        out[x * out_stride + y] = plane.data[y * plane.stride + x];
    return;
  }
  // The last square of a row or column overlaps the one before.
  for (int next_x = 0; next_x < plane.width; next_x += kSquareSide)
    for (int next_y = 0; next_y < plane.height; next_y += kSquareSide) {
      const int x = smaller(next_x, plane.width - kSquareSide);
      const int y = smaller(next_y, plane.height - kSquareSide);
      transpose_square(plane.data + y * plane.stride + x, plane.stride, out + x * out_stride + y,
                       out_stride);
    }
}

}  // namespace
}  // namespace fercore::simd
