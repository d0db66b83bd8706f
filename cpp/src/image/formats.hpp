// How each pixel format lies in memory.
#pragma once

#include "fercore/image.hpp"
#include "simd/kernels.hpp"
#include "support.hpp"

namespace fercore {

struct Layout {
  enum Family { mono, rgb, bgr, packed_yuv, planar_yuv, bayer };

  Family family;
  int channels, sample_bytes;  // of the first plane
  std::string_view names[2];
  int red_x = 0, red_y = 0;  // in each 2x2 square of a Bayer mosaic

  bool is_yuv() const { return family == packed_yuv || family == planar_yuv; }
  bool shares_colour() const { return is_yuv() || family == bayer; }  // among pixels or planes
};

// Throws std::invalid_argument for a value that is no PixelFormat.
const Layout& layout_of(PixelFormat format);

inline const u8* row_of(const Plane& plane, int y) { return plane.data + y * plane.stride; }
inline const u8* row_of(const ImageView& image, int y) {
  return static_cast<const u8*>(image.data) + y * image.stride;
}

// The pixels of a valid mono8 image; throws std::invalid_argument for any other.
Plane gray_plane(const ImageView& image);

}  // namespace fercore
