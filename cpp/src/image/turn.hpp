// Quarter turns, for cameras that are mounted sideways.
#pragma once

#include "image/rows.hpp"

namespace fercore {

class Turner {
 public:
  // `image` turned clockwise by 0 to 3 quarter turns. With 0 it is `image` itself; otherwise a
  // mono8 copy, or bgr8 to keep any colour, which lasts until the next call. Allocates only to
  // grow.
  ImageView turn(const ImageView& image, int quarter_turns, bool keep_colour);

 private:
  void turn_luma(const RowReader& source, int quarter_turns, u8* out);
  void turn_bgr(const RowReader& source, int quarter_turns, u8* out);

  Buffer<u8> strip_, pixels_;
};

// Where a point of the turned image lies in the `original`.
Point unturned(Point point, int quarter_turns, const ImageView& original);

}  // namespace fercore
