// Float kernels of the multilayer perceptron.
#pragma once

#include "simd/primitives.hpp"

namespace fercore::simd {
namespace {

// Eight rows at a time, so that the sums are loaded and stored an eighth as often.
void add_weighted_rows(const std::int8_t* __restrict rows, int row_count, int length,
                       const float* __restrict weights, float* __restrict sums) {
  constexpr int kAtOnce = 8;
  for (; row_count >= kAtOnce; row_count -= kAtOnce, rows += kAtOnce * length, weights += kAtOnce)
    for (std::ptrdiff_t i = 0; i < length; ++i) {
      float sum = sums[i];
      FERCORE_UNROLL
      for (std::ptrdiff_t k = 0; k < kAtOnce; ++k) sum += weights[k] * float(rows[k * length + i]);
      sums[i] = sum;
    }
  for (; row_count > 0; --row_count, rows += length, ++weights)
    for (std::ptrdiff_t i = 0; i < length; ++i) sums[i] += *weights * float(rows[i]);
}

// Every tile adds in the same order, so a row's result does not depend on its batch.
template <int Rows, int Vectors>
FERCORE_INLINE void multiply_tile(const MatrixProduct& job, int row, int column) {
  F32 sums[Rows][Vectors];
  FERCORE_UNROLL
  for (int r = 0; r < Rows; ++r) {
    FERCORE_UNROLL
    for (int v = 0; v < Vectors; ++v)
      sums[r][v] = job.start ? load<F32>(job.start + column + v * kLanes) : F32{};
  }
  const float *a = job.a + row * job.a_row_step, *b = job.b + column;
  for (std::ptrdiff_t k = 0; k < job.depth; ++k) {
    F32 weights[Vectors];
    FERCORE_UNROLL
    for (int v = 0; v < Vectors; ++v) weights[v] = load<F32>(b + k * job.columns + v * kLanes);
    FERCORE_UNROLL
    for (int r = 0; r < Rows; ++r) {
      const F32 value = a[r * job.a_row_step + k * job.a_depth_step] - F32{};
      FERCORE_UNROLL
      for (int v = 0; v < Vectors; ++v) sums[r][v] = multiply_add(value, weights[v], sums[r][v]);
    }
  }
  FERCORE_UNROLL
  for (int r = 0; r < Rows; ++r) {
    FERCORE_UNROLL
    for (int v = 0; v < Vectors; ++v)
      store(job.c + std::ptrdiff_t{row + r} * job.columns + column + v * kLanes, sums[r][v]);
  }
}

template <int Rows, int Vectors>
void multiply_rows(const MatrixProduct job, int row, int column) {
  for (; column + Vectors * kLanes <= job.columns; column += Vectors * kLanes)
    multiply_tile<Rows, Vectors>(job, row, column);
  if constexpr (Vectors > kBlockVectors)
    if (column < job.columns) multiply_rows<Rows, Vectors / 2>(job, row, column);
}

void multiply(const MatrixProduct& job) {
  int row = 0;
  for (; row + kTileRows <= job.rows; row += kTileRows)
    multiply_rows<kTileRows, kTileVectors>(job, row, 0);
  if constexpr (kTileRows > 4)
    for (; row + 4 <= job.rows; row += 4) multiply_rows<4, kTileVectors>(job, row, 0);
  for (; row < job.rows; ++row) multiply_rows<1, 8>(job, row, 0);
}

// Numbers that only ever shrink would become denormal, which some CPUs take 100 cycles over.
FERCORE_INLINE float flushed(float value) { return __builtin_fabsf(value) < 1e-15f ? 0.f : value; }

void adam(const AdamStep& settings, const float* __restrict gradient, int count,
          float* __restrict mean, float* __restrict square, float* __restrict weights) {
  const AdamStep step = settings;
  for (int i = 0; i < count; ++i) {
    const float slope = flushed(gradient[i] + step.decay * weights[i]);
    mean[i] = flushed(step.beta_1 * mean[i] + (1 - step.beta_1) * slope);
    square[i] = step.beta_2 * square[i] + ((1 - step.beta_2) * slope * slope + 1e-32f);
    weights[i] -= step.rate * mean[i] / (__builtin_sqrtf(square[i]) + step.epsilon);
  }
}

void momentum(float rate, float decay, float kept, bool nesterov, const float* __restrict gradient,
              int count, float* __restrict velocity, float* __restrict weights) {
  for (int i = 0; i < count; ++i) {
    const float push = -rate * (gradient[i] + decay * weights[i]);
    velocity[i] = flushed(kept * velocity[i] + push);
    weights[i] += nesterov ? kept * velocity[i] + push : velocity[i];
  }
}

void logistic(float* values, int count) {
  for (int i = 0; i < count; ++i) {
    // exp(-x) = 2^whole * exp(rest), with |rest| under ln(2) / 2 and a Taylor series for it.
    const float exponent = smaller(larger(-values[i], -30.f), 30.f);
    const int whole = int(exponent * 1.442695f + 64.5f) - 64;
    const float rest = exponent - float(whole) * 0.6931472f;
    float series = 1;
    FERCORE_UNROLL
    for (int term = 6; term > 0; --term) series = 1 + series * rest * (1.f / float(term));
    const std::int32_t power = (whole + 127) << 23;
    values[i] = values[i] == values[i] ? 1 / (1 + series * load<float>(&power)) : values[i];
  }
}

}  // namespace
}  // namespace fercore::simd
