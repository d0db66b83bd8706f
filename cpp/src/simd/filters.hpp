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

void pick_bytes(const u8* row, const BytePick* picks, int count, u8* out) {
  for (const BytePick* pick = picks; pick < picks + count; ++pick, out += 16) {
    const u8* source = row + pick->source;
    Bytes16 index = load<Bytes16>(pick->index), picked = shuffle(load<Bytes16>(source), index);
    for (int piece = 1; piece < pick->pieces; ++piece)
      picked |= shuffle(load<Bytes16>(source + 16 * piece), index -= 16);
    store(out, picked);
  }
}

void slide_sums(const u8* __restrict entering, const u8* __restrict leaving, int count,
                std::uint16_t* __restrict sums) {
  for (int x = 0; x < count; ++x) sums[x] = std::uint16_t(sums[x] + entering[x] - leaving[x]);
}

// The two kernels below work through a row in chunks, and may read one vector past its reach.
constexpr int kRowChunk = 256, kWordLanes = kByteLanes / 2;

void above_mean(const u8* __restrict gray, const std::uint16_t* column_sums, int count, int radius,
                int offset, u8* __restrict out) {
  using Unsigned = Vector<std::uint16_t, kWordLanes>;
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
  for (int first = 0; first < count; first += kRowChunk) {
    std::uint16_t sums[kRowChunk];
    const int size = smaller(kRowChunk, count - first);
    for (int x = 0; x < size; x += kWordLanes) {
      Unsigned sum = Unsigned{} + std::uint16_t(area / 2);
      for (int dx = -radius; dx <= radius; ++dx)
        sum += load<Unsigned>(column_sums + first + x + dx);
      store(sums + x, sum);
    }
    for (int x = 0; x < size; ++x) {
      const auto level = larger<std::int16_t>(
          smaller<std::int16_t>(std::int16_t(gray[first + x] + offset), 256), 0);
      out[first + x] = sums[x] < std::uint16_t(level * area) ? 255 : 0;
    }
  }
}

// `above` and `below` are the column sums of the `radius` rows on either side of `middle`.
void gradient(const std::uint16_t* above, const u8* middle, const std::uint16_t* below, int count,
              int radius, float scale, u8* __restrict out) {
  constexpr int kReach = kRowChunk + 2 * kWordLanes;
  std::int16_t totals[kReach] = {}, rises[kReach] = {}, across[kRowChunk], down[kRowChunk];
  for (int first = 0; first < count; first += kRowChunk) {
    const int size = smaller(kRowChunk, count - first);
    for (int x = 0, at = first - radius; x < size + 2 * radius; ++x, ++at) {
      totals[x] = std::int16_t(above[at] + middle[at] + below[at]);
      rises[x] = std::int16_t(below[at] - above[at]);
    }
    for (int x = 0; x < size; x += kWordLanes) {
      const int centre = x + radius;
      Words gx = {}, gy = load<Words>(rises + centre);
      for (int d = 1; d <= radius; ++d) {
        gx += load<Words>(totals + centre + d) - load<Words>(totals + centre - d);
        gy += load<Words>(rises + centre + d) + load<Words>(rises + centre - d);
      }
      store(across + x, gx);
      store(down + x, gy);
    }
    for (int x = 0; x < size; ++x) {
      const float length = __builtin_sqrtf(float(across[x] * across[x] + down[x] * down[x]));
      out[first + x] = u8(smaller(int(length * scale + 0.5f), 255));
    }
  }
}

template <bool Maximum>
void cross_of(const u8* upper, const u8* middle, const u8* lower, int count, u8* out) {
  const auto extreme = [](auto a, auto b, auto c, auto d, auto e) {
    return Maximum ? larger(larger(larger(a, b), larger(c, d)), e)
                   : smaller(smaller(smaller(a, b), smaller(c, d)), e);
  };
  const auto one = [&](int x) {
    out[x] = extreme(upper[x], lower[x], middle[x], middle[larger(x - 1, 0)],
                     middle[smaller(x + 1, count - 1)]);
  };
  const auto many = [&](int x) {
    store(out + x, extreme(load<Bytes>(upper + x), load<Bytes>(lower + x), load<Bytes>(middle + x),
                           load<Bytes>(middle + x - 1), load<Bytes>(middle + x + 1)));
  };
  if (count < kByteLanes + 2) {
    for (int x = 0; x < count; ++x) one(x);
    return;
  }
  for (int x = 1; x + kByteLanes < count; x += kByteLanes) many(x);
  many(count - 1 - kByteLanes);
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

}  // namespace
}  // namespace fercore::simd
