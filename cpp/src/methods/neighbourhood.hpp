// Ways of walking a gray image that the filters share.
#pragma once

#include <array>
#include <cstring>

#include "image/rows.hpp"
#include "methods/arena.hpp"

namespace fercore {

using Histogram = std::array<std::uint32_t, 256>;
void add_to_histogram(const Plane& plane, Histogram& counts);
int otsu(const Histogram& counts);

using Table = std::array<u8, 256>;
const Table& tanh_table(double gain, double centre);  // valid until the thread's next call
Table sine_table(int above);
void look_up(const Plane& plane, const Table& table, u8* out);

// A `flip` of 255 marks the dark pixels instead of the light ones.
void threshold(const Plane& plane, int level, u8 flip, u8* out);

// Calls use(pixels, count, pixels_before) for each row, or once if the rows touch.
template <class Use>
void for_stretches(const Plane& plane, const Use& use) {
  const std::size_t width = plane.width;
  if (plane.stride == plane.width) return use(plane.data, width * plane.height, 0);
  for (int y = 0; y < plane.height; ++y) use(row_of(plane, y), width, y * width);
}

inline const u8* nearest_row(const Plane& plane, int y) {
  return row_of(plane, std::clamp(y, 0, plane.height - 1));
}

// Repeats a row's end values `margin` times beyond each end.
template <class T>
void extend(T* row, int width, int margin) {
  std::fill_n(row - margin, margin, row[0]);
  std::fill_n(row + width, margin, row[width - 1]);
}

// The sum down each column of `rows` rows from `top`, with the image's edges extended.
class ColumnSums {
 public:
  ColumnSums(const Plane& plane, int top, int rows, int margin)
      : plane_(plane),
        top_(top),
        rows_(rows),
        margin_(margin),
        step_(plane.width + 2 * margin),
        ring_(kKeptRows * step_) {
    for (int y = top; y < top + rows; ++y) {
      const u8* pixels = nearest_row(plane, y);
      std::transform(pixels, pixels + plane.width, row(), row(), std::plus<std::uint16_t>());
    }
    extend(row(), plane.width, margin);
    for (int y = 1; y <= kLead; ++y) slide_to(y);
  }

  std::uint16_t* row() { return at(y_); }
  void move_down() { slide_to(++y_ + kLead); }

 private:
  // The sums lead by some rows, so that their reader never waits for the stores.
  static constexpr int kKeptRows = 4, kLead = 2;

  std::uint16_t* at(unsigned y) { return &ring_[y % kKeptRows * step_ + margin_]; }
  void slide_to(int y) {
    const int leaving = top_ + y - 1;
    slide_(nearest_row(plane_, leaving + rows_), nearest_row(plane_, leaving), plane_.width,
           margin_, at(y - 1), at(y));
  }

  const Plane plane_;
  const int top_, rows_, margin_, step_;
  const decltype(simd::Kernels::slide_sums) slide_ = simd::kernels().slide_sums;
  ArenaVector<std::uint16_t> ring_;
  int y_ = 0;
};

// The rows of closing(), from the top.
class Closing {
 public:
  explicit Closing(const Plane& plane)
      : plane_(plane), ring_(std::size_t{kKeptRows} * plane.width + kCacheLine) {
    // In step with the image's cache lines, fewer loads straddle two.
    first_ = (std::uintptr_t(plane.data) - std::uintptr_t(ring_.data())) % kCacheLine;
    for (int y = 0; y < kLead; ++y) dilate(y);
  }

  void write_next(u8* out) {
    dilate(y_ + kLead);
    cross_(dilated(y_ - 1), dilated(y_), dilated(y_ + 1), plane_.width, false, out);
    ++y_;
  }

 private:
  // Dilation leads by some rows, so that erosion never waits for its stores.
  static constexpr int kKeptRows = 8, kLead = 4;

  u8* dilated(int y) {
    return &ring_[first_ + std::clamp(y, 0, plane_.height - 1) % kKeptRows * plane_.width];
  }
  void dilate(int y) {
    if (y < plane_.height)
      cross_(nearest_row(plane_, y - 1), row_of(plane_, y), nearest_row(plane_, y + 1),
             plane_.width, true, dilated(y));
  }

  const Plane plane_;
  const decltype(simd::Kernels::cross_extreme) cross_ = simd::kernels().cross_extreme;
  ArenaVector<u8> ring_;
  std::size_t first_;
  int y_ = 0;
};

}  // namespace fercore
