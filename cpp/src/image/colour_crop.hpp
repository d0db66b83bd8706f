// Crops in colour, for which a pyramid of the whole image would be a waste.
#pragma once

#include "image/rows.hpp"
#include "image/window.hpp"

namespace fercore {

class ColourCropper {
 public:
  // Writes side * side bgr8 pixels. For square windows, memory depends only on `side` and on the
  // image's width.
  void crop(const RowReader& source, const Window& window, int side, u8* out);

 private:
  Buffer<u8> row_, planes_, sampled_;
  Buffer<std::uint32_t> sums_;
};

}  // namespace fercore
