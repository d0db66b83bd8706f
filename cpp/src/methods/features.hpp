// The methods' features, with the caller's working memory. After one crop, others of its size
// allocate nothing.
#pragma once

#include "fercore/contours.hpp"
#include "fercore/features.hpp"
#include "image/colour_crop.hpp"

namespace fercore {

struct FeatureScratch {
  Buffer<u8> row, pixels;
  Buffer<std::uint32_t> sums;
  Buffer<float> means;
  Buffer<std::byte> arena;
  ColourCropper cropper;
};

void merged_image(const ImageView& crop, const MergedImageOptions& options, FeatureScratch& scratch,
                  float* out);
void contour_polynomials(const ImageView& crop, const ContourOptions& options,
                         FeatureScratch& scratch, float* out);
void rsb(const ImageView& image, const RsbOptions& options, FeatureScratch& scratch, float* out);

// To a mean of 0 and a standard deviation of 1; all zeros if the values are equal.
void standardise(float* values, int count);

}  // namespace fercore
