// Eyebrows and lips as polynomials, and each step on the way. Safe on any thread.
//
// Masks are mono8, and any value but 0 is set. `out` receives width * height bytes without
// padding. Bad arguments throw std::invalid_argument.
#pragma once

#include <array>
#include <vector>

#include "fercore/image.hpp"

namespace fercore {

struct Region {
  std::int32_t area;            // in pixels
  std::int32_t x0, y0, x1, y1;  // x1 and y1 are just outside it
  float density;                // area over the box's area
};

// DERBI: the 8-connected regions of a mask, in the reading order of their first pixels.
FERCORE_API std::vector<Region> derbi(const ImageView& mask);

struct EredOptions {
  double gain = 3, centre = 128;  // of tanh_filter
  int above = 128;                // of sine_filter
};

// ERED: 255 on the dark parts of an eyebrow area. Pass the red channel.
FERCORE_API void ered(const ImageView& channel, const EredOptions& options, std::uint8_t* out);

struct EdemOptions {
  int radius = 2;  // of gradient_sine
  double gain = 1;
  bool promote_rare = true;  // values rarer than width * height / 255 count as edges
};

// EDEM: 255 on the edges in one channel of a mouth area.
FERCORE_API void edem(const ImageView& channel, const EdemOptions& options, std::uint8_t* out);

// `newton` passes through evenly spread points, by divided differences, as the paper does.
enum class CurveFit { least_squares, newton };
FERCORE_API CurveFit curve_fit_named(std::string_view name);

// y = c[0] + c[1] x + c[2] x^2 + c[3] x^3 for x from x0 to x1. All NaN if it was not found.
struct Curve {
  std::array<float, 4> coefficients;
  float x0, x1;
};

// EPE: a cubic through the mean row of every `step`th column, in the mask's coordinates.
FERCORE_API Curve epe(const ImageView& mask, int step, CurveFit fit);

// MPE: quadratics along the top and the bottom of every `step`th column.
FERCORE_API std::array<Curve, 2> mpe(const ImageView& mask, int step, CurveFit fit);

}  // namespace fercore
