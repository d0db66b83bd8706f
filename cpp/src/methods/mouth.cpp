#include <cmath>

#include "methods/parts.hpp"

namespace fercore {
namespace {

constexpr float kStepCost = 14, kFaintest = 10;
constexpr float kCornerShare = 0.55f, kOpeningShare = 0.78f;  // of the mouth's own darkness
constexpr int kReach = 16;
constexpr int kNarrowest = 10;  // from the middle to a corner

// Parabolas through the mouth's corners. One's height is how far its middle lies below them.
struct Arcs {
  int left, right;
  float left_y, right_y;

  float share(int x) const { return (float(x - left) + 0.5f) / float(right - left); }
  float bulge(int x) const { return 4 * share(x) * (1 - share(x)); }
  float y(int x, float height) const {
    return left_y + (right_y - left_y) * share(x) + height * bulge(x);
  }

  // The mean of `values` along an arc, with most weight in the middle.
  template <class T>
  float along(const PatchOf<T>& values, float height) const {
    float sum = 0;
    for (int x = left; x < right; ++x)
      sum += bulge(x) * float(values.nearest(x, int(y(x, height))));
    return 1.5f * sum / float(right - left);
  }
};

float bell(float offset, float width) {
  return std::exp(-0.5f * offset * offset / (width * width));
}

// The corners are where the dark line between the lips fades. False if there is no such line.
bool find_corners(const Patch& dark, Arcs& arcs) {
  const auto gain = dark.map([&](int x, int y) {
    return float(dark.at(x, y)) * std::min({float(y - dark.y0) / 16, float(dark.y1 - y) / 24, 1.f});
  });
  const ArenaVector<int> path = best_path(gain, kStepCost);
  const int middle = dark.width() / 2;
  const auto depth = [&](int i) { return float(dark.at(dark.x0 + i, path[i])); };
  float usual = 0;
  for (int i = middle / 2; i < 3 * middle / 2; ++i) usual += depth(i) / float(middle);
  const float level = kCornerShare * usual;
  const auto corner = [&](int first, int direction) {
    int end = first + direction * kNarrowest;
    float sum = 0, most = 0;
    for (int i = end + direction; i >= 0 && i < dark.width(); i += direction)
      if ((sum += std::min(depth(i) - level, level)) > most) most = sum, end = i;
    return end;
  };
  const int left = corner(middle - 1, -1), right = corner(middle, 1);
  arcs = {dark.x0 + left, dark.x0 + right + 1, float(path[left + 1]) + 0.5f,
          float(path[right - 1]) + 0.5f};
  return usual >= kFaintest;
}

// The heights of the highest and the lowest dark arc: the lips' inner edges.
std::array<float, 2> find_opening(const Patch& dark, const Arcs& arcs) {
  constexpr int kHighest = -11, kLowest = 25;
  float depths[kLowest - kHighest], deepest = 0;
  for (int height = kHighest; height < kLowest; ++height) {
    // The shadows under the nose and the lower lip are dark arcs too, but further out.
    const float likely = bell(float(height) - 1, height < 0 ? 13 : 16);
    deepest =
        std::max(deepest, depths[height - kHighest] = likely * arcs.along(dark, float(height)));
  }
  int first = 0, last = kLowest - kHighest - 1;
  const float level = kOpeningShare * deepest;
  while (depths[first] < level) ++first;
  while (depths[last] < level) --last;
  return {float(first + kHighest), float(last + kHighest)};
}

// The height of the strongest edge about a lip's `thickness` beyond its `inner` edge.
float outer_edge(const PatchOf<float>& edges, const Arcs& arcs, float inner, float thickness) {
  float best = 0, best_height = inner + thickness;
  for (float offset = -3.5f; offset <= 9; offset += 0.5f) {
    const float height = inner + thickness + std::copysign(1.f, thickness) * offset;
    const float strength = arcs.along(edges, height) * bell(offset, offset < 0 ? 2 : 5);
    if (strength > best) best = strength, best_height = height;
  }
  return best_height;
}

Patch mark_by_edem(const Channels& face, const Patch& area) {
  Patch red = area, green = area;
  edem(stretched(face.red, area).view(), {}, red.pixels.data());
  edem(stretched(face.green, area).view(), {}, green.pixels.data());
  return area.map([&](int x, int y) { return u8(red.at(x, y) | green.at(x, y)); });
}

}  // namespace

Patch mark_mouth(const Channels& face, const Patch& area, Segmentation how) {
  if (how == Segmentation::paper) return mark_by_edem(face, area);
  const Patch dark = darkness(face.green, area, kReach);
  Arcs arcs;
  if (!find_corners(dark, arcs)) return area;
  const auto [top, bottom] = find_opening(dark, arcs);

  // Lips are darker than skin in green, and redder. Changes are relative, going down.
  const auto change = [&](const Patch& channel) {
    const Patch smooth = smoothed(channel, area);
    return area.map([&](int x, int y) {
      const float above = smooth.nearest(x, y - 1), below = smooth.nearest(x, y + 1);
      return (below - above) / (below + above + 16);
    });
  };
  const PatchOf<float> green = change(face.green), red = change(face.red);
  const auto reddening = [&](int x, int y) { return 2 * (red.at(x, y) - green.at(x, y)); };
  const auto into_lip = area.map([&](int x, int y) { return reddening(x, y) - green.at(x, y); });
  const auto out_of_lip =
      area.map([&](int x, int y) { return std::abs(green.at(x, y)) / 2 - reddening(x, y); });
  const float upper = outer_edge(into_lip, arcs, top, -5.5f),
              lower = outer_edge(out_of_lip, arcs, bottom, 8);
  return area.map([&](int x, int y) {
    const bool inside = x >= arcs.left && x<arcs.right&& float(y + 1)> arcs.y(x, upper) + 0.25f &&
                        float(y) < arcs.y(x, lower) - 0.25f;
    return u8(inside ? 255 : 0);
  });
}

}  // namespace fercore
