// Row kernels of the image filters.
#pragma once

#include "simd/byte_table.hpp"

namespace fercore::simd {
namespace {

using Words = Vector<std::int16_t, kByteLanes / 2>;

// `out` may be `gray`.
void threshold(const u8* gray, std::size_t count, u8 level, u8 flip, u8* out) {
  using Wide = Vector<u8, kVectorBytes>;
  std::size_t i = 0;
  for (; i + kVectorBytes <= count; i += kVectorBytes)
    store(out + i, (Wide)(load<Wide>(gray + i) > level) ^ flip);
  for (; i < count; ++i) out[i] = u8((gray[i] > level ? 255 : 0) ^ flip);
}

// `out` may be `bytes`.
void look_up(const u8* bytes, std::size_t count, const u8* table, u8* out) {
  std::size_t i = 0;
#if defined(FERCORE_X86) || defined(FERCORE_ARM)
  const ByteTable in_vectors(table);
  for (; i + kVectorBytes <= count; i += kVectorBytes)
    store(out + i, in_vectors[load<I32>(bytes + i)]);
#endif
  for (; i < count; ++i) out[i] = table[bytes[i]];
}

// With `Pieces` of 0 the pick says how many there are.
template <int Pieces>
FERCORE_INLINE void pick_down(const u8* const* rows, int count, const BytePick pick, int length,
                              u8* out) {
  for (int y = 0; y < count; ++y, out += length) {
    const u8* source = rows[y] + pick.source;
    Bytes16 index = load<Bytes16>(pick.index), picked = shuffle(load<Bytes16>(source), index);
    for (int piece = 1; piece < (Pieces ? Pieces : pick.pieces); ++piece)
      picked |= shuffle(load<Bytes16>(source + 16 * piece), index -= 16);
    store(out, picked);
  }
}

void pick_bytes(const u8* const* rows, int count, const BytePick* pick, int length, u8* out) {
  for (int next = 0; next < length; next += 16, ++pick) {
    u8* const column = out + smaller(next, length - 16);
    if (pick->pieces == 2)
      pick_down<2>(rows, count, *pick, length, column);
    else
      pick_down<0>(rows, count, *pick, length, column);
  }
}

template <int Lanes>
FERCORE_INLINE Vector<std::uint16_t, Lanes> widened(const u8* bytes) {
  using Wide = Vector<std::uint16_t, Lanes>;
#if defined(FERCORE_SIMD_AVX512)  // GCC would convert each half apart
  if constexpr (Lanes == 32) return (Wide)_mm512_cvtepu8_epi16(load<__m256i>(bytes));
#endif
#if defined(FERCORE_X86)
  if constexpr (Lanes == 16) return (Wide)_mm256_cvtepu8_epi16(load<__m128i>(bytes));
#endif
  return __builtin_convertvector(load<Vector<u8, Lanes>>(bytes), Wide);
}

// Calls use(x, Vector<u8, lanes>()) over a row, in the widest vectors that fit it. The last
// overlaps the one before.
template <int Lanes = kVectorBytes / 2, class Use>
FERCORE_INLINE void across_row(int count, const Use& use) {
  if constexpr (Lanes > 1)
    if (count < Lanes) return across_row<(Lanes > 8 ? Lanes / 2 : 1)>(count, use);
  for (int next = 0; next < count; next += Lanes)
    use(smaller(next, count - Lanes), Vector<u8, Lanes>());
}

void slide_sums(const u8* entering, const u8* leaving, int count, int margin,
                const std::uint16_t* before, std::uint16_t* sums) {
  const auto slid = [&](int x) { return std::uint16_t(before[x] + entering[x] - leaving[x]); };
  const std::uint16_t first = slid(0), last = slid(count - 1);
  across_row(count, [&](int x, auto bytes) {
    using Sums = Vector<std::uint16_t, sizeof bytes>;
    store(sums + x, load<Sums>(before + x) + widened<sizeof bytes>(entering + x) -
                        widened<sizeof bytes>(leaving + x));
  });
  for (int x = 0; x < margin; ++x) sums[-1 - x] = first, sums[count + x] = last;
}

// A long row is worked through in chunks.
constexpr int kRowChunk = 256, kWordLanes = kByteLanes / 2;

void above_mean(const u8* __restrict gray, const std::uint16_t* column_sums, int count, int radius,
                int offset, u8* __restrict out) {
  // gray + offset > round(sum / area), without the division.
  const int area = (2 * radius + 1) * (2 * radius + 1), slack = offset * area - area / 2;
  if (radius > 7) {  // sums outgrow 16 bits
    int sum = 0;
    for (int x = -radius; x < radius; ++x) sum += column_sums[x];
    for (int first = 0; first < count; first += kRowChunk) {
      int sums[kRowChunk];
      const int size = smaller(kRowChunk, count - first);
      for (int x = 0; x < size; ++x) {
        sums[x] = sum + column_sums[first + x + radius];
        sum += column_sums[first + x + radius] - column_sums[first + x - radius];
      }
      for (int x = 0; x < size; ++x)
        out[first + x] = sums[x] < gray[first + x] * area + slack ? 255 : 0;
    }
    return;
  }
  across_row(count, [&](int x, auto bytes) {
    using Sums = Vector<std::uint16_t, sizeof bytes>;
    using Levels = Vector<std::int16_t, sizeof bytes>;
    const std::uint16_t* column = column_sums + x - radius;
    Sums sum = load<Sums>(column) + std::uint16_t(area / 2), odd{};
    for (int dx = 1; dx < 2 * radius; dx += 2)
      odd += load<Sums>(column + dx), sum += load<Sums>(column + dx + 1);
    const Levels lifted = (Levels)widened<sizeof bytes>(gray + x) + std::int16_t(offset);
    const Sums level = (Sums)larger(smaller(lifted, Levels{} + 256), Levels{});
    store(out + x,
          __builtin_convertvector(sum + odd < level * std::uint16_t(area), decltype(bytes)));
  });
}

// The vectors' lengths times `scale`, rounded, and at most 255.
FERCORE_INLINE void store_lengths(Words across, Words down, float scale, u8* out) {
#if defined(FERCORE_X86)  // compilers do not find the paired products
  const auto lengths = [&](__m256i pairs) {
    const __m256 squares = _mm256_cvtepi32_ps(_mm256_madd_epi16(pairs, pairs));
    return _mm256_cvttps_epi32(_mm256_sqrt_ps(squares) * scale + 0.5f);
  };
  const __m256i words =
      _mm256_packs_epi32(lengths(_mm256_unpacklo_epi16((__m256i)across, (__m256i)down)),
                         lengths(_mm256_unpackhi_epi16((__m256i)across, (__m256i)down)));
  store(out, _mm_packus_epi16(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1)));
#else
  std::int16_t x[kWordLanes], y[kWordLanes];
  store(x, across), store(y, down);
  for (int i = 0; i < kWordLanes; ++i) {
    const float length = __builtin_sqrtf(float(x[i] * x[i] + y[i] * y[i]));
    out[i] = u8(smaller(int(length * scale + 0.5f), 255));
  }
#endif
}

// `above` and `below` are the column sums of the `radius` rows on either side of `middle`.
void gradient(const std::uint16_t* above, const u8* middle, const std::uint16_t* below, int count,
              int radius, float scale, u8* __restrict out) {
  constexpr int kReach = kRowChunk + 2 * kGradientRadiusMax + kWordLanes;
  std::int16_t totals[kReach], rises[kReach];
  u8 last[kWordLanes];
  for (int first = 0; first < count; first += kRowChunk, out += kRowChunk) {
    const int size = smaller(kRowChunk, count - first), reach = size + 2 * radius;
    store(totals + reach, Words{}), store(rises + reach, Words{});
    across_row<kWordLanes>(reach, [&](int x, auto bytes) {
      using Sums = Vector<std::uint16_t, sizeof bytes>;
      const int at = first - radius + x;
      const Sums upper = load<Sums>(above + at), lower = load<Sums>(below + at);
      store(totals + x, upper + widened<sizeof bytes>(middle + at) + lower);
      store(rises + x, lower - upper);
    });
    for (int x = 0; x < size; x += kWordLanes) {
      const int centre = x + radius;
      Words across = {}, down = load<Words>(rises + centre);
      for (int d = 1; d <= radius; ++d) {
        across += load<Words>(totals + centre + d) - load<Words>(totals + centre - d);
        down += load<Words>(rises + centre + d) + load<Words>(rises + centre - d);
      }
      const bool whole = x + kWordLanes <= size;
      store_lengths(across, down, scale, whole ? out + x : last);
      if (!whole) __builtin_memcpy(out + x, last, std::size_t(size - x));
    }
  }
}

template <bool Maximum, int Lanes = kVectorBytes>
void cross_of(const u8* upper, const u8* middle, const u8* lower, int count, u8* out) {
  if constexpr (Lanes > 16)
    if (count < Lanes + 2) return cross_of<Maximum, Lanes / 2>(upper, middle, lower, count, out);
  using Row = Vector<u8, Lanes>;
  const auto extreme = [](auto a, auto b, auto c, auto d, auto e) {
    return Maximum ? larger(larger(larger(a, b), larger(c, d)), e)
                   : smaller(smaller(smaller(a, b), smaller(c, d)), e);
  };
  const auto one = [&](int x) {
    out[x] = extreme(upper[x], lower[x], middle[x], middle[larger(x - 1, 0)],
                     middle[smaller(x + 1, count - 1)]);
  };
  const auto many = [&](int x) {
    store(out + x, extreme(load<Row>(upper + x), load<Row>(lower + x), load<Row>(middle + x),
                           load<Row>(middle + x - 1), load<Row>(middle + x + 1)));
  };
  if (count < Lanes + 2) {
    for (int x = 0; x < count; ++x) one(x);
    return;
  }
  many(1);
  // A store that straddles two cache lines costs double.
  for (int x = 1 + Lanes - int((std::uintptr_t(out) + 1) % Lanes); x + Lanes < count; x += Lanes)
    many(x);
  many(count - 1 - Lanes);
  one(0);
  one(count - 1);
}

void cross_extreme(const u8* upper, const u8* middle, const u8* lower, int count, bool maximum,
                   u8* out) {
  (maximum ? cross_of<true> : cross_of<false>)(upper, middle, lower, count, out);
}

int run_edges(const u8* mask, int count, std::int32_t* edges) {
  int found = 0;
  std::uint64_t previous = 0;
  for (int first = 0; first <= count; first += 64) {
    std::uint64_t bits;
    if (first + 64 <= count) {
      bits = nonzero_bits(mask + first);
    } else {
      u8 tail[64] = {};
      __builtin_memcpy(tail, mask + first, std::size_t(count - first));
      bits = nonzero_bits(tail);
    }
    for (std::uint64_t changes = bits ^ (bits << 1 | previous); changes; changes &= changes - 1)
      edges[found++] = first + __builtin_ctzll(changes);
    previous = bits >> 63;
  }
  return found;
}

// In strips whose sums fit bytes.
void measure_columns(const Plane& source, const MaskColumns& columns) {
  constexpr int kStripRows = 22;
  using Lanes = Vector<u8, kVectorBytes>;
  const Plane mask = source;
  for (int top = 0; top < mask.height; top += kStripRows)
    for (int left = 0; left < mask.width; left += kVectorBytes) {
      const int rows = smaller(kStripRows, mask.height - top);
      const int width = smaller(kVectorBytes, mask.width - left);
      Lanes counts{}, sums{}, above{}, ends{}, row{}, pixels{};
      for (int y = 0; y < rows; ++y) {
        const u8* first = mask.data + (top + y) * mask.stride + left;
        if (width == kVectorBytes)
          pixels = load<Lanes>(first);
        else
          __builtin_memcpy(&pixels, first, std::size_t(width));
        const Lanes set = (Lanes)(pixels != 0);
        counts -= set, sums += row & set, above -= (Lanes)(counts == 0);
        ends = larger(ends, (row += 1) & set);
      }
      std::uint32_t *__restrict all = columns.counts + left, *__restrict row_sums = columns.row_sums + left,
                    *__restrict tops = columns.tops + left, *__restrict bottoms = columns.bottoms + left;
      u8 bytes[4][kVectorBytes];
      store(bytes[0], counts), store(bytes[1], sums), store(bytes[2], above), store(bytes[3], ends);
      for (int x = 0; x < width; ++x) {
        const std::uint32_t count = bytes[0][x], before = all[x], old_top = tops[x],
                            old_end = bottoms[x];
        const std::uint32_t new_top = top + bytes[2][x], new_end = top + bytes[3][x];
        tops[x] = before ? old_top : new_top, bottoms[x] = count ? new_end : old_end;
        all[x] = before + count, row_sums[x] += bytes[1][x] + count * top;
      }
    }
}

}  // namespace
}  // namespace fercore::simd
