// The expression network, which also judges whether the eyes and the mouth are covered.
#pragma once

#include <optional>

#include "face/reader.hpp"

namespace fercore {

class NetworkReader final : public Reader {
 public:
  explicit NetworkReader(const Fields& fields);

  const NetworkReader* network() const override { return this; }
  int embedding_size() const { return network_.hidden_size(0, side_); }

  RegionScores regions(const Pyramid& image, const Window& window, Scratch& scratch) const;

  // Also sets the face's visibilities.
  void embed(const Pyramid& image, const Window& window, Scratch& scratch, float* embedding,
             Face& face) const;

 private:
  enum Region { kEyes, kMouth, kWhole };

  void score(const Pyramid& image, const Window& window, Scratch& scratch,
             Face& face) const override;

  // Crops, runs the whole face, and sets its visibilities.
  Network::Outputs look(const Pyramid& image, const Window& window, Scratch& scratch,
                        Face& face) const;

  // These read one region of the crop that look() left in `scratch`.
  const u8* levels_of(Region region, Scratch& scratch) const;
  Scores score_half(Region region, Scratch& scratch) const;

  Scores calibrated(Region region, const float* logits) const;

  int side_;
  Network network_;
  std::optional<Network> eyes_;             // reads the upper half in place of network_
  std::vector<float> sharpness_, offsets_;  // per region, and per region and label
  std::vector<float> embedding_scale_;
};

}  // namespace fercore
