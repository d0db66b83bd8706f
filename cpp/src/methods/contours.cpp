#include "fercore/contours.hpp"

#include <cmath>

#include "methods/features.hpp"
#include "methods/parts.hpp"
#include "methods/runs.hpp"

namespace fercore {
namespace {

constexpr int kPoints = 10, kCoefficients[] = {4, 4, 3, 3};
// Over twice what the most broken masks need. Pages that are never touched cost nothing.
constexpr std::size_t kArenaBytes = 1 << 20;

// What a part's region may look like.
struct Shape {
  int least_width;
  float least_width_to_height, least_density;
};
constexpr Shape kEyebrow{12, 1.1f, 0.08f}, kMouth{16, 0.45f, 0.12f};

Channels channels_of(const ImageView& crop, ColourCropper& cropper) {
  ArenaVector<u8> bgr(3 * kContourSide * kContourSide);
  if (crop.width == kContourSide && crop.height == kContourSide)
    to_bgr(crop, bgr.data());
  else
    cropper.crop(RowReader(crop), Window::whole(crop), kContourSide, bgr.data());
  const Patch whole{0, 0, kContourSide, kContourSide};
  const auto channel = [&](int index) {
    return whole.map([&](int x, int y) { return bgr[3 * (y * kContourSide + x) + index]; });
  };
  return {channel(1), channel(2)};
}

// Of DERBI's regions, the largest that has the part's shape; or nothing.
Patch keep_part(const Patch& marked, const Shape& shape) {
  ArenaVector<Run> runs;
  const ArenaVector<Region> regions = find_regions(gray_plane(marked.view()), &runs);
  int best = -1;
  for (int index = 0; index < int(regions.size()); ++index) {
    const Region& region = regions[index];
    const int width = region.x1 - region.x0, height = region.y1 - region.y0;
    const bool fits = width >= shape.least_width && region.density >= shape.least_density &&
                      float(width) >= shape.least_width_to_height * float(height);
    if (fits && (best < 0 || region.area > regions[best].area)) best = index;
  }
  Patch kept{marked.x0, marked.y0, marked.x1, marked.y1};
  for (const Run& run : runs)
    if (run.region == best)
      std::fill_n(&kept.pixels[run.y * kept.width() + run.x0], run.x1 - run.x0, 255);
  return kept;
}

Curve in_face_coordinates(const Curve& curve, const Patch& area) {
  double face[4] = {};  // Horner's rule, with the patch's x = kContourSide * face x - area.x0
  for (int i = 3; i >= 0; --i)
    for (int power = 3; power >= 0; --power)
      face[power] =
          (power ? kContourSide * face[power - 1] : curve.coefficients[i]) - area.x0 * face[power];
  face[0] += area.y0;
  const auto share = [](double pixels) { return float(pixels / kContourSide); };
  return {{share(face[0]), share(face[1]), share(face[2]), share(face[3])},
          share(curve.x0 + float(area.x0)),
          share(curve.x1 + float(area.x0))};
}

void paste(const Patch& patch, std::vector<u8>& picture) {
  picture.resize(kContourSide * kContourSide);
  for (int y = patch.y0; y < patch.y1; ++y)
    std::copy_n(&patch.pixels[(y - patch.y0) * patch.width()], patch.width(),
                &picture[y * kContourSide + patch.x0]);
}

// Calls show(marked, kept) for each part.
template <class Show>
std::array<Curve, 4> find_curves(const ImageView& crop, const ContourOptions& options,
                                 ColourCropper& cropper, const Show& show) {
  feature_count(options);
  const Channels face = channels_of(crop, cropper);
  const auto segment = [&](const Patch& marked, const Shape& shape) {
    Patch kept = keep_part(marked, shape);
    show(marked, kept);
    return kept;
  };
  std::array<Curve, 4> curves;
  for (int side = 0; side < 2; ++side) {
    const Patch brow =
        segment(mark_eyebrow(face, eyebrow_area(side == 0), options.segmentation), kEyebrow);
    curves[side] = in_face_coordinates(epe(brow.view(), options.step, options.fit), brow);
  }
  const Patch mouth = segment(mark_mouth(face, mouth_area(), options.segmentation), kMouth);
  const std::array<Curve, 2> lips = mpe(mouth.view(), options.step, options.fit);
  for (int lip = 0; lip < 2; ++lip) curves[2 + lip] = in_face_coordinates(lips[lip], mouth);
  return curves;
}

}  // namespace

CurveFeatures curve_features_named(std::string_view name) {
  return choose<CurveFeatures>("output", name, {"points", "coefficients"});
}

Segmentation segmentation_named(std::string_view name) {
  return choose<Segmentation>("segmentation", name, {"adaptive", "paper"});
}

int feature_count(const ContourOptions& options) {
  require(options.step >= 1 && options.step <= 8, "step must be from 1 to 8");
  return options.output == CurveFeatures::points ? 4 * 2 * kPoints : 4 + 4 + 3 + 3;
}

Contours find_contours(const ImageView& crop, const ContourOptions& options) {
  Contours found;
  ColourCropper cropper;
  found.curves = find_curves(crop, options, cropper, [&](const Patch& marked, const Patch& kept) {
    paste(marked, found.marked);
    paste(kept, found.kept);
  });
  return found;
}

void contour_polynomials(const ImageView& crop, const ContourOptions& options, float* out) {
  thread_local FeatureScratch scratch;  // kept, or every crop would map a new arena
  contour_polynomials(crop, options, scratch, out);
}

void contour_polynomials(const ImageView& crop, const ContourOptions& options,
                         FeatureScratch& scratch, float* out) {
  const Arena arena(scratch.arena, kArenaBytes);
  const std::array<Curve, 4> curves =
      find_curves(crop, options, scratch.cropper, [](const Patch&, const Patch&) {});
  for (int part = 0; part < 4; ++part) {
    const Curve& curve = curves[part];
    const std::array<float, 4>& c = curve.coefficients;
    if (options.output == CurveFeatures::coefficients)
      out = std::copy_n(c.begin(), kCoefficients[part], out);
    for (int point = 0; options.output == CurveFeatures::points && point < kPoints; ++point) {
      const double x = curve.x0 + (curve.x1 - curve.x0) * double(point) / (kPoints - 1);
      *out++ = float(x);
      *out++ = float(c[0] + x * (c[1] + x * (c[2] + x * c[3])));
    }
  }
}

}  // namespace fercore
