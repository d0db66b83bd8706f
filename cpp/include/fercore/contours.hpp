// The eyebrow and lip curves of one face crop, framed as Analyzer::align frames it. Crops have any
// size and format. Safe on any thread; bad arguments throw std::invalid_argument.
#pragma once

#include "fercore/segmentation.hpp"

namespace fercore {

enum class CurveFeatures { points, coefficients };

// `paper` is ERED, EDEM and DERBI with fixed settings. `adaptive` first evens out the lighting.
enum class Segmentation { adaptive, paper };

// From the enumerators' own names.
FERCORE_API CurveFeatures curve_features_named(std::string_view name);
FERCORE_API Segmentation segmentation_named(std::string_view name);

struct ContourOptions {
  CurveFeatures output = CurveFeatures::points;
  Segmentation segmentation = Segmentation::adaptive;
  CurveFit fit = CurveFit::least_squares;
  int step = 1;  // between sampled columns, 1 to 8
};

constexpr int kContourSide = 128;  // every crop is brought to this size first

struct Contours {
  // Left eyebrow, right eyebrow, upper lip, lower lip, in face coordinates: 0 to 1 across the crop.
  std::array<Curve, 4> curves;
  // kContourSide squared each: all that ERED and EDEM marked, and the regions that were kept.
  std::vector<std::uint8_t> marked, kept;
};

FERCORE_API Contours find_contours(const ImageView& crop, const ContourOptions& options);

// Ten (x, y) points along each curve, or its coefficients (4, 4, 3 and 3). A curve that was not
// found is NaN.
FERCORE_API int feature_count(const ContourOptions& options);
FERCORE_API void contour_polynomials(const ImageView& crop, const ContourOptions& options,
                                     float* out);

}  // namespace fercore
