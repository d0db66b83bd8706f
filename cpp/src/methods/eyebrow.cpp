#include "methods/parts.hpp"

namespace fercore {
namespace {

constexpr int kReach = 8, kHalfThickness = 4;
constexpr float kStepCost = 10, kFaintest = 6;

}  // namespace

Patch mark_eyebrow(const Channels& face, const Patch& area, Segmentation how) {
  Patch mask = area;
  if (how == Segmentation::paper) {
    ered(stretched(face.red, area).view(), {}, mask.pixels.data());
    return mask;
  }

  // Lashes below and hair above are darker than many a brow, so both ends of the area count less.
  const Patch dark = darkness(face.red, area, kReach);
  const auto gain = area.map([&](int x, int y) {
    const float likely = std::min({float(area.y1 - y) / 9, float(y - area.y0 + 7) / 22, 1.f});
    return likely * float(dark.nearest(x, y - 1) + dark.at(x, y) + dark.nearest(x, y + 1)) / 3;
  });
  const ArenaVector<int> path = best_path(gain, kStepCost);
  float depth = 0;
  for (int x = area.x0; x < area.x1; ++x)
    depth += float(dark.at(x, path[x - area.x0])) / float(area.width());
  if (depth < kFaintest) return mask;

  const Patch band = area.map([&](int x, int y) {
    return u8(255 - (std::abs(y - path[x - area.x0]) <= kHalfThickness ? dark.at(x, y) : 0));
  });
  ered(band.view(), {2 * 255 / depth, 255 - 0.6 * depth}, mask.pixels.data());
  // The path joins the pieces of a thin or broken brow.
  for (int x = area.x0; x < area.x1; ++x) mask.at(x, path[x - area.x0]) = 255;
  return mask;
}

}  // namespace fercore
