// The papers' features of one face crop, framed as Analyzer::align frames it. Crops have any size
// and format. Safe on any thread; bad arguments throw std::invalid_argument.
#pragma once

#include "fercore/image.hpp"

namespace fercore {

enum class FacePart { merged, eyes, mouth };

// How brightness becomes a feature. The last three zero each pixel at or over a level, and make
// the others (255 - v) / 255: `fixed` is the paper's form.
enum class Lighting { standardise, fixed, otsu, adaptive };

enum class CellPairs { all, adjacent };

// From the enumerators' own names.
FERCORE_API FacePart face_part_named(std::string_view name);
FERCORE_API Lighting lighting_named(std::string_view name);
FERCORE_API CellPairs cell_pairs_named(std::string_view name);

struct MergedImageOptions {
  FacePart part = FacePart::merged;
  Lighting lighting = Lighting::standardise;
  int level = 230;              // for Lighting::fixed
  int width = 40, height = 30;  // 1 to 256 each
};

// The eye band above the mouth band, resized by nearest neighbour: width * height numbers.
FERCORE_API int feature_count(const MergedImageOptions& options);
FERCORE_API void merged_image(const ImageView& crop, const MergedImageOptions& options, float* out);

constexpr int kMaxGridSide = 128, kMaxCellsForAllPairs = 1024;

// Cell i of n along a side of `length` pixels starts at floor(i * length / n).
struct Grid {
  int rows = 10, columns = 10;
};

FERCORE_API void validate(Grid grid, int channels);

// The mean of each cell, as [channel][row][column]. With 3 channels they are blue, green and red;
// with 1, luma. The image needs at least a pixel for each cell.
FERCORE_API void block_means(const ImageView& image, Grid grid, int channels, float* out);

struct RsbOptions {
  Grid grid;
  CellPairs pairs = CellPairs::all;
  bool standardise = false;  // each channel's cell means, before they are compared
  int channels = 1;
  float margin = 0;  // the share left out at the left, the right and the top; under 0.5
};

// For each channel, mean[i] - mean[j] over cells i < j in reading order. Adjacent cells share a
// side.
FERCORE_API int feature_count(const RsbOptions& options);
FERCORE_API void rsb(const ImageView& image, const RsbOptions& options, float* out);

}  // namespace fercore
