// Rows of any pixel format, as 8-bit luma or colour.
#pragma once

#include "image/formats.hpp"

namespace fercore {

class RowReader {
 public:
  RowReader() = default;
  explicit RowReader(const ImageView& image);  // validates it

  const ImageView& image() const { return image_; }
  bool has_colour() const { return layout_->family != Layout::mono; }
  bool stores_luma_plane() const;

  // Each reads `count` pixels from (x, y) on.
  void luma(int x, int y, int count, u8* out) const;
  void bgr(int x, int y, int count, u8* out) const;

  // Reads a rectangle, and writes it without padding.
  Plane luma(int x, int y, int width, int height, u8* out) const;

 private:
  template <class Use>
  void for_8_bit_pieces(int x, int y, int count, const Use& use) const;
  template <class Use>
  void for_mosaic_pieces(int x, int y, int count, const Use& use) const;
  void bgr_from_yuv(int x, int y, int count, u8* out) const;
  void bgr_from_mosaic(int x, int y, int count, u8* out) const;

  ImageView image_;
  const Layout* layout_ = nullptr;
  int shift_ = 0;  // from 16-bit samples to 8
};

}  // namespace fercore
