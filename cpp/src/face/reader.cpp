#include "face/reader.hpp"

#include <complex>

namespace fercore {
namespace {

using Complex = std::complex<double>;

Complex complex_of(Point point) { return {point.x, point.y}; }

Complex centroid(const Landmarks& points) {
  Complex sum;
  for (Point point : points) sum += complex_of(point);
  return sum / double(points.size());
}

// From between the eyes to the middle of the mouth, doubled.
double face_height(const Landmarks& points) {
  return std::sqrt(std::norm(complex_of(points[3]) + complex_of(points[4]) - complex_of(points[0]) -
                             complex_of(points[1])));
}

}  // namespace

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
  const Complex middle = centroid(landmarks), template_middle = centroid(template_);
  Complex across;  // the least-squares turn and zoom
  double spread = 0;
  for (std::size_t i = 0; i < landmarks.size(); ++i) {
    const Complex expected = complex_of(template_[i]) - template_middle;
    across += (complex_of(landmarks[i]) - middle) * std::conj(expected);
    spread += std::norm(expected);
  }
  across /= spread;
  // A turned face is narrow, and the fit alone would zoom in until the chin is cut off.
  const double side = std::sqrt(std::norm(across));
  const double least = std::max(0.9 * face_height(landmarks) / face_height(template_), 1.0);
  if (side < least) across = side > 0 ? across * (least / side) : least;
  const Complex centre = middle - across * template_middle;
  const auto x = float(across.real()), y = float(across.imag());
  return {{float(centre.real()), float(centre.imag())}, {x, y}, {-y, x}};
}

Landmarks Reader::landmarks(const Window& window) const {
  Landmarks points;
  for (std::size_t i = 0; i < points.size(); ++i)
    points[i] = window.at(template_[i].x, template_[i].y);
  return points;
}

}  // namespace fercore
