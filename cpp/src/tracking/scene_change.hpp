// Tells a video's ordinary motion from a sudden change of scene.
#pragma once

#include "image/pyramid.hpp"

namespace fercore {

enum class SceneChange {
  none,
  jolt,  // enough changed at once that a face may have appeared anywhere
  cut    // so much changed that a face in the same place may be another
};

class SceneWatcher {
 public:
  SceneChange watch(const Pyramid& frame) {
    constexpr int kChangedLevels = 16;
    std::array<u8, kSide * kSide> current;
    frame.crop(Window::whole(frame.source().image()), kSide, current.data());
    int changed = 0;
    for (std::size_t i = 0; i < current.size(); ++i)
      changed += std::abs(current[i] - previous_[i]) > kChangedLevels;
    previous_ = current;
    const float share = float(changed) / float(current.size());
    const bool sudden = share > 0.04f + 2.5f * usual_share_;
    usual_share_ += 0.3f * (std::min(share, 2 * usual_share_ + 0.04f) - usual_share_);
    return !sudden ? SceneChange::none : share > 0.25f ? SceneChange::cut : SceneChange::jolt;
  }

 private:
  static constexpr int kSide = 32;
  std::array<u8, kSide * kSide> previous_{};
  float usual_share_ = 0;
};

}  // namespace fercore
