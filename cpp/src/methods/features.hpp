// The features of fercore/features.hpp, with the caller's working memory so that none is allocated.
#pragma once

#include "fercore/features.hpp"
#include "image/rows.hpp"

namespace fercore {

struct FeatureScratch {
  Buffer<u8> row, pixels;
  Buffer<std::uint32_t> sums;
  Buffer<float> means;
};

void merged_image(const ImageView& crop, const MergedImageOptions& options, FeatureScratch& scratch,
                  float* out);
void rsb(const ImageView& image, const RsbOptions& options, FeatureScratch& scratch, float* out);

// To a mean of 0 and a standard deviation of 1; all zeros if the values are equal.
void standardise(float* values, int count);

}  // namespace fercore
