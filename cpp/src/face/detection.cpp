#include "face/detection.hpp"

#include "face/geometry.hpp"

namespace fercore {
namespace {

Box box_around(Point centre, float width, float height) {
  return {centre.x - width / 2, centre.y - height / 2, centre.x + width / 2, centre.y + height / 2};
}

}  // namespace

Box Proposal::box() const { return box_around(place.centre, place.size, place.size); }

Box Detection::box() const {
  // The bounds of the turned ellipse.
  const Window turned = Window::square(place.centre, place.size, place.roll);
  return box_around(place.centre, length(turned.across.x * aspect, turned.down.x / aspect),
                    length(turned.across.y * aspect, turned.down.y / aspect));
}

void Detection::carry(const Window& from, const Window& to) {
  place = {carried(place.centre, from, to), place.size * side_of(to) / side_of(from),
           place.roll + tilt_of(to) - tilt_of(from)};
  for (Point& point : landmarks) point = carried(point, from, to);
}

}  // namespace fercore
