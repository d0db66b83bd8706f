// The int8 dot product with nothing else to do: no loads, no widening, no stores.
#include "simd/primitives.hpp"

namespace fercore::peak {

// Returns how many multiply-adds it did.
double FERCORE_TARGET(long rounds) {
  using namespace simd;
  constexpr int kSums = 12;
  Partial sums[kSums] = {};
  I32 levels = I32{} + int(rounds), weights = levels + 1;
  for (long round = 0; round < rounds; ++round) {
    FERCORE_UNROLL
    for (int i = 0; i < kSums; ++i) {
#if defined(__x86_64__)
      asm volatile("" : "+v"(levels));  // or the product would be computed once
#elif defined(__aarch64__)
      asm volatile("" : "+w"(levels));
#endif
      sums[i] = dot(sums[i], levels, weights);
    }
  }
  Partial kept[kSums];
  FERCORE_UNROLL
  for (int i = 0; i < kSums; ++i) kept[i] = sums[i];
  asm volatile("" : : "r"(kept) : "memory");
  return double(rounds) * kSums * kVectorBytes;
}

}  // namespace fercore::peak
