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
  Window head = face;
  head.centre = face.at(0, -kShiftUp);
  for (Point* edge : {&head.across, &head.down}) *edge = {edge->x * kZoomOut, edge->y * kZoomOut};
  u8 pixels[kSide + 2][kSide + 2];
  image.crop(head, kSide + 2, pixels[0]);
  for (int y = 0; y < kSide; ++y) {
    const u8 *above = pixels[y], *row = pixels[y + 1], *below = pixels[y + 2];
    std::int16_t* across = &edges_[2 * y * kSide];
    for (int x = 0; x < kSide; ++x) {  // Sobel's masks, which quiet noise
      const int falling = below[x + 2] - above[x], rising = above[x + 2] - below[x];
      across[x] = std::int16_t(falling + rising + 2 * (row[x + 2] - row[x]));
      across[kSide + x] = std::int16_t(falling - rising + 2 * (below[x + 1] - above[x + 1]));
    }
  }
  int total = 0;
  for (std::int16_t edge : edges_) total += std::max(edge, std::int16_t(-edge));
  const auto most = std::int16_t(kStrongestEdge * float(total) / float(edges_.size()) + 1);
  for (std::int16_t& edge : edges_) edge = std::max(std::min(edge, most), std::int16_t(-most));
  length_ = std::sqrt(float(product(*this)));
}

int Appearance::product(const Appearance& other) const {
  return std::inner_product(edges_.begin(), edges_.end(), other.edges_.begin(), 0);
}

float Appearance::correlation(const Appearance& other) const {
  return float(product(other)) / std::max(length_ * other.length_, 1.f);
}

}  // namespace fercore
