#include "face/reader.hpp"

#include "face/framing.hpp"

namespace fercore {
Reader::Reader(const Fields& fields) {
  for (std::string_view rest = fields.text("labels"); !rest.empty();) {
    const std::string label(rest.substr(0, rest.find('\n')));
    rest.remove_prefix(std::min(rest.size(), label.size() + 1));
    fields.check(!label.empty() && label.find('\0') == label.npos &&
                     !std::count(labels_.begin(), labels_.end(), label),
                 "labels", "has an empty or repeated name");
    labels_.push_back(label);
    fields.check(labels_.size() <= kMaxLabels, "labels", "are past the limit of 64");
  }
  fields.check(labels_.size() >= 2, "labels", "are fewer than two");
  const std::vector<float> points = fields.floats("crop.landmarks", 10, 0, 1);
  for (std::size_t i = 0; i < template_.size(); ++i)
    template_[i] = {points[2 * i] - 0.5f, points[2 * i + 1] - 0.5f};
  fields.check(face_height(template_) > 0.2, "crop.landmarks", "are too close together");
}

Window Reader::frame(const Landmarks& landmarks) const {
  return fercore::frame(landmarks, template_);
}

Landmarks Reader::landmarks(const Window& window) const {
  Landmarks points;
  for (std::size_t i = 0; i < points.size(); ++i)
    points[i] = window.at(template_[i].x, template_[i].y);
  return points;
}

}  // namespace fercore
