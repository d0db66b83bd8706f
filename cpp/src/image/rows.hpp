// Rows of any pixel format, as 8-bit luma or colour.
#pragma once

#include "fercore/image.hpp"
#include "simd/kernels.hpp"
#include "support.hpp"

namespace fercore {

inline const u8* row_of(const Plane& plane, int y) { return plane.data + y * plane.stride; }
inline const u8* row_of(const ImageView& image, int y) {
  return static_cast<const u8*>(image.data) + y * image.stride;
}

// The pixels of a valid mono8 image; throws std::invalid_argument for any other.
Plane gray_plane(const ImageView& image);

class RowReader {
 public:
  RowReader() = default;
  explicit RowReader(const ImageView& image);  // validates it

  const ImageView& image() const { return image_; }
  bool has_colour() const;
  bool stores_luma_plane() const;

  // Each reads `count` pixels from (x, y) on.
  void luma(int x, int y, int count, u8* out) const;
  void bgr(int x, int y, int count, u8* out) const;

 private:
  template <class Use>
  void for_8_bit_pieces(int x, int y, int count, const Use& use) const;
  void bgr_from_yuv(int x, int y, int count, u8* out) const;

  ImageView image_;
  int shift_ = 0;  // from 16-bit samples to 8
};

}  // namespace fercore
