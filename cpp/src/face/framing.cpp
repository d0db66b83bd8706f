#include "face/framing.hpp"

#include <complex>

namespace fercore {
namespace {

using Complex = std::complex<double>;

// A row gives one landmark's shift to its place at rest, from the offsets of all five; complex, so
// that it turns with the face. A least-squares fit from the mesh's landmarks to those that framed
// version 1 files, which ignored expressions. Saved models and pickles rely on these numbers.
constexpr Complex kToRest[5][5] = {
    {{-0.202, 0.069}, {0.080, -0.153}, {0.106, 0.010}, {0.085, 0.051}, {-0.070, 0.023}},
    {{0.080, 0.153}, {-0.202, -0.069}, {0.106, -0.010}, {-0.070, -0.023}, {0.085, -0.051}},
    {{0.162, -0.152}, {0.162, 0.152}, {-0.339, 0}, {0.008, -0.070}, {0.008, 0.070}},
    {{0.289, 0.031}, {-0.151, -0.107}, {0.117, -0.009}, {-0.473, -0.227}, {0.218, 0.312}},
    {{-0.151, 0.107}, {0.289, -0.031}, {0.117, 0.009}, {0.218, -0.312}, {-0.473, 0.227}}};

Complex complex_of(Point point) { return {point.x, point.y}; }

Complex centroid(const Landmarks& points) {
  Complex sum;
  for (Point point : points) sum += complex_of(point);
  return sum / double(points.size());
}

}  // namespace

double face_height(const Landmarks& points) {
  return std::sqrt(std::norm(complex_of(points[3]) + complex_of(points[4]) - complex_of(points[0]) -
                             complex_of(points[1])));
}

float roll_of(const Landmarks& points) {
  const double across_x = points[1].x - points[0].x + points[4].x - points[3].x,
               across_y = points[1].y - points[0].y + points[4].y - points[3].y;
  const double down_x = points[3].x + points[4].x - points[0].x - points[1].x,
               down_y = points[3].y + points[4].y - points[0].y - points[1].y;
  return float(std::atan2(across_y - down_x, across_x + down_y));
}

Window frame(const Landmarks& landmarks, const Landmarks& expected) {
  const Complex middle = centroid(landmarks), expected_middle = centroid(expected);
  Complex across;  // the least-squares turn and zoom
  double spread = 0;
  for (std::size_t i = 0; i < landmarks.size(); ++i) {
    const Complex offset = complex_of(expected[i]) - expected_middle;
    across += (complex_of(landmarks[i]) - middle) * std::conj(offset);
    spread += std::norm(offset);
  }
  across /= spread;
  // A turned face is narrow, and the fit alone would zoom in until the chin is cut off.
  const double side = std::sqrt(std::norm(across));
  const double least = std::max(0.9 * face_height(landmarks) / face_height(expected), 1.0);
  if (side < least) across = side > 0 ? across * (least / side) : least;
  const Complex centre = middle - across * expected_middle;
  const auto x = float(across.real()), y = float(across.imag());
  return {{float(centre.real()), float(centre.imag())}, {x, y}, {-y, x}};
}

Window steady_frame(const Landmarks& landmarks, const Landmarks& expected) {
  const Complex middle = centroid(landmarks);
  Landmarks at_rest;
  for (std::size_t i = 0; i < landmarks.size(); ++i) {
    Complex point = complex_of(landmarks[i]);
    for (std::size_t j = 0; j < landmarks.size(); ++j)
      point += kToRest[i][j] * (complex_of(landmarks[j]) - middle);
    at_rest[i] = {float(point.real()), float(point.imag())};
  }
  return frame(at_rest, expected);
}

}  // namespace fercore
