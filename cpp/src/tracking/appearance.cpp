#include "tracking/appearance.hpp"

#include <numeric>

namespace fercore {
namespace {

// The hairline tells people apart, and no expression moves it. Any wider, and the background would
// make all who stand in one place alike.
constexpr float kZoomOut = 1.2f, kShiftUp = 0.14f;
constexpr float kStrongestEdge = 0.7f;  // times the mean, so that an outline cannot outweigh all

}  // namespace

Appearance::Appearance(const Pyramid& image, const Window& face) {
  Window head = face.zoomed(kZoomOut);
  head.centre = face.at(0, -kShiftUp);
  u8 pixels[kSide + 2][kSide + 2];
  image.crop(head, kSide + 2, pixels[0]);
  for (int y = 0; y < kSide; ++y)
    for (int right = 0; right < 2; ++right) {
      const u8* above = pixels[y] + right * kHalfSide;
      const u8 *row = pixels[y + 1] + right * kHalfSide, *below = pixels[y + 2] + right * kHalfSide;
      std::int16_t* across = &edges_[y / kHalfSide * 2 + right][y % kHalfSide * kSide];
      for (int x = 0; x < kHalfSide; ++x) {  // Sobel's masks, which quiet noise
        const int falling = below[x + 2] - above[x], rising = above[x + 2] - below[x];
        across[x] = std::int16_t(falling + rising + 2 * (row[x + 2] - row[x]));
        across[kHalfSide + x] = std::int16_t(falling - rising + 2 * (below[x + 1] - above[x + 1]));
      }
    }
  int total = 0;
  for (const auto& quarter : edges_)
    for (std::int16_t edge : quarter) total += std::max(edge, std::int16_t(-edge));
  const auto most = std::int16_t(kStrongestEdge * float(total) / (2 * kSide * kSide) + 1);
  for (auto& quarter : edges_)
    for (std::int16_t& edge : quarter) edge = std::max(std::min(edge, most), std::int16_t(-most));
  squares_ = products(*this);
}

Appearance::Quarters Appearance::products(const Appearance& other) const {
  Quarters sums;
  for (std::size_t i = 0; i < sums.size(); ++i)
    sums[i] =
        float(std::inner_product(edges_[i].begin(), edges_[i].end(), other.edges_[i].begin(), 0));
  return sums;
}

Appearance::Match Appearance::match(const Appearance& other) const {
  const Quarters shared = products(other);
  const auto over = [&](std::initializer_list<int> quarters) {
    float product = 0, own = 0, others = 0;
    for (int i : quarters) product += shared[i], own += squares_[i], others += other.squares_[i];
    return product / std::max(std::sqrt(own * others), 1.f);
  };
  return {over({0, 1, 2, 3}), std::max({over({0, 2}), over({1, 3}), over({0, 1})})};
}

}  // namespace fercore
