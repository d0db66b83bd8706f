#include "tracking/appearance.hpp"

#include <numeric>

namespace fercore {
namespace {

constexpr float kZoomOut = 1.25f;  // hair and ears tell people apart, and no expression moves them
constexpr float kStrongestEdge = 0.7f;  // times the mean, so that an outline cannot outweigh all

}  // namespace

Appearance::Appearance(const Pyramid& image, const Window& face) {
  Window head = face;
  for (Point* edge : {&head.across, &head.down}) *edge = {edge->x * kZoomOut, edge->y * kZoomOut};
  u8 pixels[kSide + 2][kSide + 2];
  image.crop(head, kSide + 2, pixels[0]);
  for (int y = 0; y < kSide; ++y)
    for (int x = 0; x < kSide; ++x) {
      edges_[2 * y * kSide + x] = std::int16_t(pixels[y + 1][x + 2] - pixels[y + 1][x]);
      edges_[(2 * y + 1) * kSide + x] = std::int16_t(pixels[y + 2][x + 1] - pixels[y][x + 1]);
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
