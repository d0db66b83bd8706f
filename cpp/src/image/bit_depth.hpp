// How many bits of its 16-bit samples an image fills.
#pragma once

#include "fercore/image.hpp"
#include "support.hpp"

namespace fercore {

inline void check_bit_depth(int bits) {
  require(bits == 0 || (bits >= 8 && bits <= 16),
          "bit_depth must be from 8 to 16, or 0 to estimate it");
}

// The stated depth of a valid image with 16-bit samples, or else an estimate.
int bit_depth_of(const ImageView& image);

// The depth for a video's next frame, given the last result (at first 0). A scene that grows darker
// keeps its depth for as long as it can be read. Validates `frame`; gives 0 for 8-bit formats.
int steady_bit_depth(const ImageView& frame, int previous);

}  // namespace fercore
