#include <cmath>

#include "fercore/filters.hpp"
#include "methods/arena.hpp"
#include "methods/features.hpp"
#include "methods/resize.hpp"

namespace fercore {
namespace {

// As shares of the crop's side.
struct Strip {
  double left, right, top, bottom;
};
constexpr Strip kEyes{0.10, 0.90, 0.09, 0.49}, kMouth{0.19, 0.81, 0.58, 1.0};

constexpr std::size_t kArenaBytes = 1024;  // for a threshold's row of column sums

void pick_strip(const RowReader& source, const Strip& strip, int width, int height, u8* row,
                u8* out) {
  const ImageView& crop = source.image();
  const int left = int(strip.left * crop.width), top = int(strip.top * crop.height);
  const int columns = std::max(int(strip.right * crop.width) - left, 1);
  const NearestIndex column(columns, width),
      line(std::max(int(strip.bottom * crop.height) - top, 1), std::max(height, 1));
  for (int y = 0; y < height; ++y) {
    source.luma(left, top + line(y), columns, row);
    for (int x = 0; x < width; ++x) *out++ = row[column(x)];
  }
}

}  // namespace

FacePart face_part_named(std::string_view name) {
  return choose<FacePart>("part", name, {"merged", "eyes", "mouth"});
}

Lighting lighting_named(std::string_view name) {
  return choose<Lighting>("lighting", name, {"standardise", "fixed", "otsu", "adaptive"});
}

void standardise(float* values, int count) {
  double sum = 0, squares = 0;
  for (int i = 0; i < count; ++i) sum += values[i], squares += double{values[i]} * values[i];
  const double mean = sum / count, variance = squares / count - mean * mean;
  const auto centre = float(mean), scale = float(variance > 1e-7 ? 1 / std::sqrt(variance) : 0);
  for (int i = 0; i < count; ++i) values[i] = (values[i] - centre) * scale;
}

int feature_count(const MergedImageOptions& options) {
  require(std::min(options.width, options.height) >= 1 &&
              std::max(options.width, options.height) <= 256,
          "the merged image's width and height must be from 1 to 256");
  require(options.level >= 0 && options.level <= 256, "level must be from 0 to 256");
  return options.width * options.height;
}

void merged_image(const ImageView& crop, const MergedImageOptions& options, FeatureScratch& scratch,
                  float* out) {
  const int count = feature_count(options), width = options.width, height = options.height;
  const RowReader source(crop);
  u8 *row = scratch.row.take(crop.width), *pixels = scratch.pixels.take(2 * count),
     *bright = pixels + count;
  const int eye_rows = options.part == FacePart::merged ? height / 2
                       : options.part == FacePart::eyes ? height
                                                        : 0;
  pick_strip(source, kEyes, width, eye_rows, row, pixels);
  pick_strip(source, kMouth, width, height - eye_rows, row, pixels + eye_rows * width);

  const ImageView merged{pixels, width, height, width, PixelFormat::mono8};
  if (options.lighting == Lighting::standardise) {
    std::copy_n(pixels, count, out);
    return standardise(out, count);
  }
  const Arena arena(scratch.arena, kArenaBytes);
  if (options.lighting == Lighting::adaptive)
    adaptive_threshold(merged, 15, 0, bright);
  else
    threshold(merged, options.lighting == Lighting::otsu ? otsu(merged) : options.level - 1,
              bright);
  for (int i = 0; i < count; ++i) out[i] = bright[i] ? 0 : float(255 - pixels[i]) / 255;
}

void merged_image(const ImageView& crop, const MergedImageOptions& options, float* out) {
  FeatureScratch scratch;
  merged_image(crop, options, scratch, out);
}

}  // namespace fercore
