// Filters on 8-bit images. Safe on any thread.
//
// Images are mono8 unless stated. `out` receives width * height bytes without padding, and must
// not overlap the input. Bad arguments throw std::invalid_argument.
#pragma once

#include "fercore/image.hpp"

namespace fercore {

// 255 where gray > level, else 0.
FERCORE_API void threshold(const ImageView& gray, int level, std::uint8_t* out);

// 255 where gray > mean - offset, else 0. The mean is rounded, and taken over a square of `block`
// pixels a side (odd, 3 to 255) with the edges extended.
FERCORE_API void adaptive_threshold(const ImageView& gray, int block, int offset,
                                    std::uint8_t* out);

// The level at which threshold() best separates dark from light; the lowest, if several do.
FERCORE_API int otsu(const ImageView& gray);

// Picks pixels as OpenCV's INTER_NEAREST does. Takes any format but YUV; `out` keeps that format.
FERCORE_API void resize_nearest(const ImageView& image, int width, int height, std::uint8_t* out);

// 127.5 * (1 + tanh(gain * (v - centre) / 255)), rounded.
FERCORE_API void tanh_filter(const ImageView& gray, double gain, double centre, std::uint8_t* out);

// 255 * sin(pi * v / 510), rounded, where v > above; other pixels stay as they are.
FERCORE_API void sine_filter(const ImageView& gray, int above, std::uint8_t* out);

// The length of the gradient under masks of (2 * radius + 1) pixels a side that hold -1 and +1 on
// either side of their centre line, with the edges extended. A sharp step of height h gives
// gain * h; results are rounded and stop at 255. `radius` is 1 to 7.
FERCORE_API void gradient(const ImageView& gray, int radius, double gain, std::uint8_t* out);

// gradient(), then the sine filter.
FERCORE_API void gradient_sine(const ImageView& gray, int radius, double gain, std::uint8_t* out);

// Dilation, then erosion, with a 3x3 cross.
FERCORE_API void closing(const ImageView& gray, std::uint8_t* out);

}  // namespace fercore
