// A user's own model: one method's features of the aligned crop, then a perceptron.
#pragma once

#include <optional>

#include "face/network_reader.hpp"
#include "fercore/contours.hpp"
#include "fercore/mlp.hpp"

namespace fercore {

class TaughtReader final : public Reader {
 public:
  explicit TaughtReader(const Fields& fields);

  // Even gray features are taken from a colour crop, which rounds differently from a gray one.
  bool uses_colour() const override { return true; }

 private:
  void score(const Pyramid& image, const Window& window, Scratch& scratch,
             Face& face) const override;

  int load_features(const Fields& settings);  // returns how many there are

  int side_;
  // Exactly one of these is set.
  std::optional<NetworkReader> embedder_;
  std::optional<MergedImageOptions> merged_;
  std::optional<RsbOptions> rsb_;
  std::optional<ContourOptions> contours_;
  int count_;
  std::vector<float> fill_, mean_, scale_;
  Mlp mlp_;
};

}  // namespace fercore
