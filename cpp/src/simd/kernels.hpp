// The table of kernels, of which each instruction set has its own copy.
// Kernels know nothing of models, check nothing, and touch only the bytes they are given.
#pragma once

#include <cstddef>
#include <cstdint>

namespace fercore {

using u8 = std::uint8_t;

constexpr int kCacheLine = 64;  // bytes

struct Plane {
  const u8* data;
  int width, height;
  std::ptrdiff_t stride;
};

// Output pixel (column, row) is read at (x, y) + column * (column_dx, column_dy) +
// row * (row_dx, row_dy), where source pixel centres are whole numbers.
struct SampleGrid {
  float x, y, column_dx, column_dy, row_dx, row_dy;
  // So that a part of the output, read from a part of the source, is rounded as the whole is:
  int first_column = 0, first_row = 0;  // of the output
  int left = 0, top = 0;                // of the source
};

constexpr int kGradientRadiusMax = 7;  // so that its sums fit 16 bits

constexpr int kLevelMax = 127;    // activations have seven bits, so signed and unsigned agree
constexpr int kLevelMiddle = 64;  // the mean of a standardised crop
constexpr int kLevelSpread = 22;  // and its standard deviation
constexpr int kBlockChannels = 16;
constexpr int kGroupBytes = 4;
constexpr int kChainGroups = 8;  // groups whose products may be summed in 16 bits
constexpr int kRunGroups = 4;    // groups that lie side by side, in any layer but the first
constexpr int kRunBytes = kRunGroups * kGroupBytes;

// What is added to a sum or a difference of two levels, so that it fits a byte of the kind that the
// dot product takes.
constexpr int fold_offset(bool signed_levels, bool sum) {
  return (sum ? 0 : kLevelMax) - (signed_levels ? kLevelMax : 0);
}

constexpr int kLeftEdge = 1, kRightEdge = 2;

struct Convolution {
  const u8* input;  // the first pixel's window
  std::ptrdiff_t input_column_step, input_row_step;
  const std::int32_t* group_offsets;  // in a window; within a run, only the first is read
  int groups;                         // a multiple of 4
  // In the first and the last output row, the groups beyond these hold only padding, and may be
  // passed over. The first starts a chain, and the end is a multiple of 4.
  int top_row_first_group, bottom_row_end_group;
  const u8* blank_chains;  // for each chain, the edges of the output at which it holds only padding
  const std::int8_t* weights;  // [channels / 16][groups][16][4]
  // Only if folded do the last three differ from the first: for the first row, the last, or both.
  const std::int32_t* bias[4];
  const float* scale;
  int channels, width, height;
  u8* levels;  // clamp(trunc(sum * scale), 0, 127), unless `values` is set
  std::ptrdiff_t output_row_step;
  float* values;  // sum * scale; for no first or folded layer
  bool first_layer;
  // If not 0, the input is what Fold writes: pixel n's window starts at n * kRunBytes, `groups` are
  // those of the sums, and the differences lie this much further on.
  std::ptrdiff_t differences;
  int row_groups;  // in each row of a window
};

// The sums and differences of each level and its partner. `channels` is a multiple of 32, so that a
// row of a window gives whole runs of each. Run r of input row y, for each window's column in turn,
// is written from (r * stride + y % stride) * plane_step + y / stride * columns * kRunBytes on. So
// the next pixel's run always follows, even from one row of the output to the next.
struct Fold {
  const u8* input;
  std::ptrdiff_t row_step;
  int kernel, stride, channels, columns, rows;
  u8* out;
  std::ptrdiff_t plane_step, differences;
};

// c[m][n] = start[n] + sum over k of a[m * a_row_step + k * a_depth_step] * b[k][n].
// `columns` is a multiple of 16, and is the row length of b and c.
struct MatrixProduct {
  const float* a;
  std::ptrdiff_t a_row_step, a_depth_step;
  const float* b;
  const float* start;  // or null for zeros
  float* c;
  int rows, columns, depth;
};

struct AdamStep {
  float rate, decay, beta_1, beta_2, epsilon;
};

// Sixteen output bytes, picked from `pieces` runs of 16 source bytes that begin at `source`.
struct BytePick {
  std::int32_t source, pieces;
  u8 index[16];
};

// The pixels up to some gray level.
struct Darker {
  std::int64_t count, total;
};

// Of each column of a mask: how many pixels are set, the sum of their rows, the first row that is
// set, and one past the last.
struct MaskColumns {
  std::uint32_t *counts, *row_sums, *tops, *bottoms;
};

namespace simd {

struct Kernels {
  const char* name;
  bool signed_levels;

  void (*convolve)(const Convolution&);
  void (*fold)(const Fold&);

  // Where a kernel takes a plane, its width is in pixels and `out` has no padding.
  void (*luma)(const Plane& pixels, int channels, bool red_first, u8* out);
  void (*every_other)(const u8* bytes, int count, u8* out);
  void (*narrow)(const u8* samples16, int count, int shift, u8* out);
  // Weighs 3x3 pixels 1, 2, 1 both ways. The rows reach one beyond both ends of [0, count).
  void (*binomial)(const u8* upper, const u8* middle, const u8* lower, int count, u8* out);
  void (*halve)(const Plane&, u8* out);  // an odd last row or column is dropped
  void (*reverse)(const u8* bytes, int count, u8* out);
  void (*transpose)(const Plane&, u8* out, std::ptrdiff_t out_stride);
  void (*tone_curve)(const u8* gray, int count, u8* levels);
  void (*sample)(const Plane&, const SampleGrid&, int width, int height, u8* out);
  void (*standardise)(const Plane& judged, const u8* gray, int count, u8* levels);
  void (*add_row)(const u8* row, int count, std::uint32_t* sums);

  // 255 above `level` and 0 elsewhere, or with a `flip` of 255 the reverse.
  void (*threshold)(const u8* gray, std::size_t count, u8 level, u8 flip, u8* out);
  void (*look_up)(const u8* bytes, std::size_t count, const u8* table, u8* out);
  void (*count_bytes)(const Plane&, std::uint32_t* counts);          // adds to 256 counts
  void (*add_darker)(const u8* gray, int count, u8 level, Darker&);  // `count` is under 2^16
  // The last pick is moved back to end with the row.
  void (*pick_bytes)(const u8* const* rows, int count, const BytePick* picks, int length, u8* out);
  // Repeats the end sums `margin` times beyond each end.
  void (*slide_sums)(const u8* entering, const u8* leaving, int count, int margin,
                     const std::uint16_t* before, std::uint16_t* sums);
  // In these three, rows reach `radius` (or one) beyond both ends of [0, count).
  void (*above_mean)(const u8* gray, const std::uint16_t* column_sums, int count, int radius,
                     int offset, u8* out);
  void (*gradient)(const std::uint16_t* above, const u8* middle, const std::uint16_t* below,
                   int count, int radius, float scale, u8* out);
  void (*cross_extreme)(const u8* upper, const u8* middle, const u8* lower, int count, bool maximum,
                        u8* out);  // stays within [0, count)
  // Writes the start and end of each non-zero run, and returns how many numbers that is.
  int (*run_edges)(const u8* mask, int count, std::int32_t* edges);
  void (*measure_columns)(const Plane& mask, const MaskColumns&);  // which start at 0

  // sums[i] += weights[k] * rows[k][i], for each row in turn and without fusing.
  void (*add_weighted_rows)(const std::int8_t* rows, int row_count, int length,
                            const float* weights, float* sums);
  void (*multiply)(const MatrixProduct&);
  void (*adam)(const AdamStep&, const float* gradient, int count, float* mean, float* square,
               float* weights);
  void (*momentum)(float rate, float decay, float momentum, bool nesterov, const float* gradient,
                   int count, float* velocity, float* weights);
  void (*logistic)(float* values, int count);
};

const Kernels& kernels();

// Makes `table` the one that kernels() returns.
void use(const Kernels& table);

}  // namespace simd
}  // namespace fercore
