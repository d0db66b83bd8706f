// A model that a user trained: one method's features of the aligned crop, then a perceptron.
#pragma once

#include <optional>

#include "face/face_network.hpp"
#include "fercore/contours.hpp"
#include "fercore/mlp.hpp"

namespace fercore {

class UserClassifier {
 public:
  UserClassifier(const Fields& fields, std::size_t labels);

  // False for a face with a cover that its training did not have.
  bool can_read(const Face& face) const;

  // Sets the face's scores, and its visibilities too if they are unknown and it can judge them.
  void score(const Pyramid& image, const Window& window, Scratch& scratch, Face& face) const;

 private:
  int load_features(const Fields& settings);  // returns how many there are
  void network_features(const ImageView& crop, Scratch& scratch, float* features, Face& face) const;

  int side_;
  std::vector<std::int32_t> covers_;  // for kEyes and kMouth
  // Exactly one of these is set.
  std::optional<FaceNetwork> network_;
  std::optional<MergedImageOptions> merged_;
  std::optional<RsbOptions> rsb_;
  std::optional<ContourOptions> contours_;
  bool reads_units_ = false;  // of network_, in place of its embedding
  int count_;
  std::vector<float> fill_, mean_, scale_;
  Mlp mlp_;
};

}  // namespace fercore
