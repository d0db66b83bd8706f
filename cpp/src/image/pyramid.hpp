// An image's luma at full size and at every halving.
#pragma once

#include <array>

#include "image/rows.hpp"
#include "image/window.hpp"

namespace fercore {

class Pyramid {
 public:
  // Borrows `image`, which must outlive all later use.
  void build(const ImageView& image, int threads = 1);

  const RowReader& source() const { return source_; }
  int level_count() const { return level_count_; }
  const Plane& level(int index) const { return levels_[index]; }

  // Writes side * side pixels. Beyond the image, its edges are extended.
  void crop(const Window& window, int side, u8* out) const;

 private:
  RowReader source_;
  std::array<Plane, 16> levels_{};
  int level_count_ = 0;
  Buffer<u8> storage_;
};

}  // namespace fercore
