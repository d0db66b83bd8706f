#pragma once

#include <algorithm>
#include <cmath>

namespace fercore {

// Both work in double, so that maths libraries agree once the result is rounded.

inline float logistic(float logit) { return float(1 / (1 + std::exp(-double{logit}))); }

inline void softmax(float* logits, int count) {
  const float top = *std::max_element(logits, logits + count);
  float sum = 0;
  for (int i = 0; i < count; ++i) sum += logits[i] = float(std::exp(double{logits[i]} - top));
  for (int i = 0; i < count; ++i) logits[i] /= sum;
}

}  // namespace fercore
