// An image's luma at full size and at every halving.
#pragma once

#include <array>

#include "image/rows.hpp"
#include "image/window.hpp"

namespace fercore {

class Pyramid {
 public:
  // Borrows `image`, which must outlive all later use. With a `first_level` above 0, level 0 has
  // its size but may lack its pixels; crops are the same either way.
  void build(const ImageView& image, int threads = 1, int first_level = 0);

  const RowReader& source() const { return source_; }
  int width() const { return levels_[0].width; }
  int height() const { return levels_[0].height; }
  int level_count() const { return level_count_; }
  const Plane& level(int index) const { return levels_[index]; }

  // Writes side * side pixels. Beyond the image, its edges are extended.
  void crop(const Window& window, int side, u8* out) const;

 private:
  void sample_source(SampleGrid grid, int columns, int rows, u8* out) const;

  RowReader source_;
  std::array<Plane, 16> levels_{};
  int level_count_ = 0;
  Buffer<u8> storage_, passing_rows_;
};

}  // namespace fercore
