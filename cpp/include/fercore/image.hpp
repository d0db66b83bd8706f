// A borrowed view of the caller's pixels.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "fercore/export.h"

namespace fercore {

// Alpha is ignored, and 16-bit samples are little-endian.
//
// yuyv, uyvy, nv12, nv21 and i420 need an even width, and the last three an even height. Planar
// formats need a positive stride, and keep their chroma right after the last luma row: nv12 and
// nv21 at the same stride, nv24 at twice the stride, and i420's U and then V plane at half of it.
//
// A Bayer format is named for its top-left 2x2 pixels in reading order, and needs at least those.
enum class PixelFormat {
  mono8,
  mono16,
  rgb8,
  bgr8,
  rgba8,
  bgra8,
  yuyv,
  uyvy,
  nv12,
  nv21,
  rgb16,
  bgr16,
  rgba16,
  bgra16,
  i420,
  nv24,
  bayer_rggb8,
  bayer_bggr8,
  bayer_gbrg8,
  bayer_grbg8,
  bayer_rggb16,
  bayer_bggr16,
  bayer_gbrg16,
  bayer_grbg16
};

// The format with this name, or with this `sensor_msgs/Image` encoding ("yuv422_yuy2", "8UC3").
// Throws std::invalid_argument for any other.
FERCORE_API PixelFormat pixel_format(std::string_view name);

constexpr int kMaxImageSide = 65535;
constexpr std::int64_t kMaxImagePixels = 250'000'000;

// The library never writes through a view, reads nothing outside its rows' pixels, and keeps no
// view after a call returns. Any alignment will do.
struct ImageView {
  const void* data = nullptr;  // the top-left pixel
  int width = 0, height = 0;
  std::ptrdiff_t stride = 0;  // bytes from one row to the next; negative for bottom-up images
  PixelFormat format = PixelFormat::mono8;
  // How many low bits of a 16-bit sample the sensor fills, from 8 to 16; larger samples are white.
  // With 0 it is taken to be the least of 8, 10, 12, 14 and 16 that holds the picture, leaving hot
  // pixels, rows and columns aside. 8-bit formats ignore it.
  int bit_depth = 0;

  ImageView() = default;

  // Takes any integer types, since every camera API has its own.
  template <class Width, class Height, class Stride>
  ImageView(const void* pixels, Width columns, Height rows, Stride stride_bytes,
            PixelFormat pixel_format, int bits = 0)
      : data(pixels),
        width(static_cast<int>(columns)),
        height(static_cast<int>(rows)),
        stride(static_cast<std::ptrdiff_t>(stride_bytes)),
        format(pixel_format),
        bit_depth(bits) {}
};

// Throws std::invalid_argument, naming the fault, unless `image` is well formed and within the
// limits above. Every function that takes a view checks it so.
FERCORE_API void validate(const ImageView& image);

// The bytes of pixels in one row, without padding, and how many strides the image occupies.
FERCORE_API std::ptrdiff_t row_bytes(PixelFormat format, int width);
FERCORE_API int stored_rows(PixelFormat format, int height);

// Writes width * height bgr8 pixels without padding.
FERCORE_API void to_bgr(const ImageView& image, std::uint8_t* out);

// In image coordinates pixel i covers [i, i + 1), with x to the right and y down.
struct Point {
  float x = 0, y = 0;
};

struct Box {
  float x0 = 0, y0 = 0, x1 = 0, y1 = 0;
};

}  // namespace fercore
