// All that differs between instruction sets, but for the x86_*.hpp files.
//
// Kernel code calls no inline function of the standard library: the linker keeps one copy of
// each, and might keep the one that was compiled for a CPU that the user does not have.
#pragma once

#if defined(FERCORE_SIMD_AVX512) || defined(FERCORE_SIMD_AVX2)
#define FERCORE_X86 1
#include <immintrin.h>
#elif defined(FERCORE_SIMD_NEON) || defined(FERCORE_SIMD_NEON_DOT)
#define FERCORE_ARM 1
#include <arm_neon.h>
#endif

#include "simd/kernels.hpp"

#define FERCORE_INLINE inline __attribute__((always_inline))
#if defined(__clang__)
#define FERCORE_UNROLL _Pragma("unroll")  // given a count, it leaves the sums in memory
#else
#define FERCORE_UNROLL _Pragma("GCC unroll 32")
#endif

namespace fercore::simd {
namespace {

// "Wide" is for tests: AVX-512's shapes and tiles, with a dot product like Arm's spelled out.
#if defined(FERCORE_SIMD_AVX512) || defined(FERCORE_SIMD_WIDE)
constexpr int kVectorBytes = 64, kTileRows = 6, kTileVectors = 4;
#elif defined(FERCORE_SIMD_AVX2)
constexpr int kVectorBytes = 32, kTileRows = 6, kTileVectors = 2;
#elif defined(FERCORE_SIMD_NEON_DOT)
constexpr int kVectorBytes = 16, kTileRows = 6, kTileVectors = 4;
#else
constexpr int kVectorBytes = 16, kTileRows = 3, kTileVectors = 4;
#endif
constexpr int kSingleVectors = kVectorBytes == 64 ? 8 : 2 * kTileVectors;  // for a lone pixel
#if defined(FERCORE_ARM) || defined(FERCORE_SIMD_WIDE)
constexpr bool kSignedLevels = true;
#else
constexpr bool kSignedLevels = false;
#endif
constexpr int kLanes = kVectorBytes / 4;
constexpr int kBlockVectors = kBlockChannels / kLanes;
constexpr int kByteLanes = kVectorBytes > 32 ? 32 : kVectorBytes;

template <class T, int Count>
struct VectorOf {
  typedef T Type __attribute__((vector_size(sizeof(T) * Count)));
};
template <class T, int Count>
using Vector = typename VectorOf<T, Count>::Type;
using I32 = Vector<std::int32_t, kLanes>;
using F32 = Vector<float, kLanes>;
using I16 = Vector<std::int16_t, 2 * kLanes>;
using Bytes = Vector<u8, kByteLanes>;
using Bytes16 = Vector<u8, 16>;

template <class V>
FERCORE_INLINE V load(const void* from) {
  V value;
  __builtin_memcpy(&value, from, sizeof value);
  return value;
}

template <class V>
FERCORE_INLINE void store(void* to, V value) {
  __builtin_memcpy(to, &value, sizeof value);
}

template <class T>
FERCORE_INLINE constexpr T smaller(T a, T b) {
  return a < b ? a : b;
}

template <class T>
FERCORE_INLINE T larger(T a, T b) {
  return a > b ? a : b;
}

// So many runs, `step` bytes apart, side by side.
template <int Count>
FERCORE_INLINE Vector<u8, Count * kRunBytes> load_runs(const u8* from, std::ptrdiff_t step) {
  using Runs = Vector<u8, Count * kRunBytes>;
#if defined(FERCORE_X86)
  const auto run = [&](int i) { return load<__m128i>(from + i * step); };
  if constexpr (Count == 2) return (Runs)_mm256_set_m128i(run(1), run(0));
#endif
#if defined(FERCORE_SIMD_AVX512)
  if constexpr (Count == 4) {
    __m512i runs = _mm512_zextsi128_si512(run(0));
    FERCORE_UNROLL
    for (int i = 1; i < 4; ++i)
      runs = _mm512_mask_broadcast_i32x4(runs, __mmask16(15 << 4 * i), run(i));
    return (Runs)runs;
  }
#endif
  Bytes16 parts[Count];
  for (int i = 0; i < Count; ++i) parts[i] = load<Bytes16>(from + i * step);
  return load<Runs>(parts);
}

// The int8 dot product. Each 32-bit lane takes four levels times four weights into a Partial,
// which holds a chain of them; widen() gives the lanes' totals.
#if defined(FERCORE_SIMD_AVX512)
using Partial = I32;
FERCORE_INLINE Partial dot(Partial sum, I32 levels, I32 weights) {
  return (I32)_mm512_dpbusd_epi32((__m512i)sum, (__m512i)levels, (__m512i)weights);
}
#elif defined(FERCORE_SIMD_WIDE)
using Partial = I32;
FERCORE_INLINE Partial dot(Partial sum, I32 levels, I32 weights) {
  using U32 = Vector<std::uint32_t, kLanes>;
  for (int bit = 0; bit < 32; bit += 8)
    sum += ((I32)((U32)levels << (24 - bit)) >> 24) * ((I32)((U32)weights << (24 - bit)) >> 24);
  return sum;
}
#elif defined(FERCORE_SIMD_NEON_DOT)
using Partial = I32;
FERCORE_INLINE Partial dot(Partial sum, I32 levels, I32 weights) {
  return (I32)vdotq_s32((int32x4_t)sum, (int8x16_t)levels, (int8x16_t)weights);
}
// The same, with the levels of one lane for all. The instruction needs `lane` as a constant.
FERCORE_INLINE Partial dot_lane(Partial sum, I32 levels, int lane, I32 weights) {
  const int32x4_t s = (int32x4_t)sum;
  const int8x16_t x = (int8x16_t)levels, w = (int8x16_t)weights;
  return (I32)(lane == 0   ? vdotq_laneq_s32(s, w, x, 0)
               : lane == 1 ? vdotq_laneq_s32(s, w, x, 1)
               : lane == 2 ? vdotq_laneq_s32(s, w, x, 2)
                           : vdotq_laneq_s32(s, w, x, 3));
}
#elif defined(FERCORE_SIMD_NEON)
struct Partial {
  int16x8_t low, high;
};
FERCORE_INLINE Partial dot(Partial sum, I32 levels, I32 weights) {
  const int8x16_t x = (int8x16_t)levels, w = (int8x16_t)weights;
  return {vmlal_s8(sum.low, vget_low_s8(x), vget_low_s8(w)), vmlal_high_s8(sum.high, x, w)};
}
// A chain of one run, added to 32-bit sums.
FERCORE_INLINE I32 dot_run(I32 sum, const int32x4x4_t& levels, const I32* weights) {
  const int8x16_t x = (int8x16_t)levels.val[0], w = (int8x16_t)weights[0];
  Partial chain{vmull_s8(vget_low_s8(x), vget_low_s8(w)), vmull_high_s8(x, w)};
  FERCORE_UNROLL
  for (int i = 1; i < kRunGroups; ++i) chain = dot(chain, (I32)levels.val[i], weights[i]);
  return (I32)vpadalq_s16((int32x4_t)sum, vpaddq_s16(chain.low, chain.high));
}
#elif defined(FERCORE_SIMD_AVX2)
using Partial = I16;
FERCORE_INLINE Partial dot(Partial sum, I32 levels, I32 weights) {
  sum += (I16)_mm256_maddubs_epi16((__m256i)levels,
                                   (__m256i)weights);  // a chain's weights cannot saturate
  asm("" : "+x"(sum));  // or the compiler reorders the sums and runs out of registers
  return sum;
}
FERCORE_INLINE I32 widen(Partial sum) {
  return (I32)_mm256_madd_epi16((__m256i)sum, _mm256_set1_epi16(1));
}
#else
using Partial = I16;
FERCORE_INLINE Partial dot(Partial sum, I32 levels, I32 weights) {
  using U16 = Vector<std::uint16_t, 2 * kLanes>;
  const I16 x = (I16)levels, w = (I16)weights;
  return sum + (x & 255) * ((I16)((U16)w << 8) >> 8) + (I16)((U16)x >> 8) * (w >> 8);
}
FERCORE_INLINE I32 widen(Partial sum) {
  using U32 = Vector<std::uint32_t, kLanes>;
  return ((I32)((U32)sum << 16) >> 16) + ((I32)sum >> 16);
}
#endif

// What a tile adds a chain into.
#if defined(FERCORE_SIMD_NEON)
using ChainSum = I32;  // by dot_run()
#else
using ChainSum = Partial;
#endif

#if defined(FERCORE_SIMD_AVX2)
#define FERCORE_MM(operation, a, b) (I32) _mm256_##operation((__m256i)(a), (__m256i)(b))
#define FERCORE_MM_FLOAT(operation, a, b) (F32) _mm256_##operation((__m256)(a), (__m256)(b))
constexpr I32 kLane = {0, 1, 2, 3, 4, 5, 6, 7};
#elif defined(FERCORE_SIMD_AVX512)
#define FERCORE_MM(operation, a, b) (I32) _mm512_##operation((__m512i)(a), (__m512i)(b))
#define FERCORE_MM_FLOAT(operation, a, b) \
  (F32) _mm512_maskz_##operation(0xFFFF, (__m512)(a), (__m512)(b))
constexpr I32 kLane = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

// Masked, since GCC 12 warns about its own header for the plain form.
FERCORE_INLINE I32 pick_lanes(I32 from, I32 lanes) {
  return (I32)_mm512_maskz_permutexvar_epi32(0xFFFF, (__m512i)lanes, (__m512i)from);
}

// Undoes the interleaving that packing four vectors into one leaves.
FERCORE_INLINE I32 in_order(I32 packed) { return pick_lanes(packed, kLane % 4 * 4 + kLane / 4); }
#endif

// Clamps a block of sixteen channels to 0..127.
FERCORE_INLINE Bytes16 to_levels(const I32* block) {
#if defined(FERCORE_SIMD_AVX2)
  const __m256i words = _mm256_packs_epi32((__m256i)block[0], (__m256i)block[1]);
  const __m128i bytes =
      _mm_packs_epi16(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1));
  return (Bytes16)_mm_max_epi8(_mm_shuffle_epi32(bytes, 0xD8), _mm_setzero_si128());
#elif defined(FERCORE_ARM)
  const int16x8_t low = vqmovn_high_s32(vqmovn_s32((int32x4_t)block[0]), (int32x4_t)block[1]);
  const int16x8_t high = vqmovn_high_s32(vqmovn_s32((int32x4_t)block[2]), (int32x4_t)block[3]);
  return (Bytes16)vmaxq_s8(vqmovn_high_s16(vqmovn_s16(low), high), vdupq_n_s8(0));
#else
  Vector<u8, kLanes> parts[kBlockVectors];
  for (int v = 0; v < kBlockVectors; ++v) {
    const I32 clamped = smaller(larger(block[v], I32{}), I32{} + kLevelMax);
    parts[v] = __builtin_convertvector(clamped, Vector<u8, kLanes>);
  }
  return load<Bytes16>(parts);
#endif
}

// Clamps and stores one pixel's channels: `Stretch` vectors at `to`, and any more `gap` bytes on.
template <int Stretch, int Vectors>
FERCORE_INLINE void store_levels(u8* to, std::ptrdiff_t gap, const I32 (&whole)[Vectors]) {
  const auto place = [&](int v) { return to + v / Stretch * gap + v % Stretch * kLanes; };
#if defined(FERCORE_SIMD_AVX512)
  const auto words = [&](int v) {
    return _mm512_packs_epi32((__m512i)whole[v % Vectors], (__m512i)whole[(v + 1) % Vectors]);
  };
  FERCORE_UNROLL
  for (int v = 0; v < Vectors; v += 4) {
    const auto levels = (__m512i)in_order(
        (I32)_mm512_max_epi8(_mm512_packs_epi16(words(v), words(v + 2)), __m512i{}));
    __builtin_memcpy(place(v), &levels, (Stretch < 4 ? Stretch : 4) * kLanes);
    if constexpr (Stretch == 1 && Vectors == 2)
      store(place(1), _mm512_maskz_extracti32x4_epi32(15, levels, 1));
    if constexpr (Stretch == 2 && Vectors == 4)
      store(place(2), _mm512_maskz_extracti64x4_epi64(15, levels, 1));
  }
#else
  FERCORE_UNROLL
  for (int v = 0; v < Vectors; v += kBlockVectors) store(place(v), to_levels(whole + v));
#endif
}

// Fused where the CPU can. Elsewhere the build forbids fusing, so that pixels agree everywhere.
FERCORE_INLINE F32 multiply_add(F32 a, F32 b, F32 sum) {
#if defined(FERCORE_SIMD_AVX512)
  return (F32)_mm512_fmadd_ps((__m512)a, (__m512)b, (__m512)sum);
#elif defined(FERCORE_SIMD_AVX2)
  return (F32)_mm256_fmadd_ps((__m256)a, (__m256)b, (__m256)sum);
#elif defined(FERCORE_ARM)
  return (F32)vfmaq_f32((float32x4_t)sum, (float32x4_t)a, (float32x4_t)b);
#else
  return a * b + sum;
#endif
}

// table[index] for each index under 16, and 0 for the others.
#if defined(FERCORE_X86)
FERCORE_INLINE Bytes16 shuffle(Bytes16 table, Bytes16 index) {
  return (Bytes16)_mm_shuffle_epi8((__m128i)table,
                                   _mm_adds_epu8((__m128i)index, _mm_set1_epi8(112)));
}
#elif defined(FERCORE_ARM)
FERCORE_INLINE Bytes16 shuffle(Bytes16 table, Bytes16 index) {
  return (Bytes16)vqtbl1q_u8((uint8x16_t)table, (uint8x16_t)index);
}
#else
FERCORE_INLINE Bytes16 shuffle(Bytes16 table, Bytes16 index) {
  Bytes16 picked;
  for (int i = 0; i < 16; ++i) picked[i] = index[i] < 16 ? table[index[i]] : 0;
  return picked;
}
#endif

// Bit i is set where byte i of these 64 is not zero.
FERCORE_INLINE std::uint64_t nonzero_bits(const u8* bytes) {
  std::uint64_t bits = 0;
#if defined(FERCORE_X86)
  for (int i = 0; i < 64; i += 32)
    bits |= std::uint64_t{~unsigned(_mm256_movemask_epi8((__m256i)(load<Bytes>(bytes + i) == 0)))}
            << i;
#else
  for (int i = 0; i < 64; i += 8) {
    const auto flags = (std::uint64_t)(load<Vector<u8, 8> >(bytes + i) != 0) & 0x8040201008040201;
    bits |= (flags * 0x0101010101010101 >> 56) << i;
  }
#endif
  return bits;
}

// OpenCV's weights, out of 2^15, so that its gray images give the very same results.
constexpr int kLumaBlue = 3735, kLumaGreen = 19235, kLumaRed = 9798;

}  // namespace
}  // namespace fercore::simd
