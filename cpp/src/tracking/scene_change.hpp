// Tells a video's ordinary motion from a sudden change of scene.
#pragma once

#include "image/pyramid.hpp"

namespace fercore {

class SceneWatcher {
 public:
  // Whether so much has changed at once that a face may have appeared anywhere.
  bool sudden_change(const Pyramid& frame) {
    std::array<u8, kSide * kSide> current;
    frame.crop(Window::whole(frame.source().image()), kSide, current.data());
    int changed = 0;
    for (std::size_t i = 0; i < current.size(); ++i)
      changed += std::abs(current[i] - previous_[i]) > kChangedGrayLevels;
    previous_ = current;
    const float share = float(changed) / float(current.size());
    const bool sudden = share > kLeastShare + kTimesUsual * usual_share_;
    usual_share_ += kUptake * (std::min(share, 2 * usual_share_ + kLeastShare) - usual_share_);
    return sudden;
  }

 private:
  static constexpr int kSide = 32, kChangedGrayLevels = 16;
  static constexpr float kLeastShare = 0.04f, kTimesUsual = 2.5f;  // of changed pixels
  static constexpr float kUptake = 0.3f;  // of each frame into the usual share

  std::array<u8, kSide * kSide> previous_{};
  float usual_share_ = 0;
};

}  // namespace fercore
