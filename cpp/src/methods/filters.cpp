#include "fercore/filters.hpp"

#include <cmath>

#include "methods/neighbourhood.hpp"

namespace fercore {
namespace {

template <class Curve>
Table tabulate(const Curve& curve) {
  Table table;
  for (int v = 0; v < 256; ++v) table[v] = u8(curve(v) + 0.5);
  return table;
}

}  // namespace

void look_up(const Plane& plane, const Table& table, u8* out) {
  for_stretches(plane, [&](const u8* pixels, std::size_t count, std::size_t before) {
    simd::kernels().look_up(pixels, count, table.data(), out + before);
  });
}

const Table& tanh_table(double gain, double centre) {
  require(std::isfinite(gain) && std::isfinite(centre), "gain and centre must be finite");
  // The table takes longer than a small image does.
  thread_local double last_gain = NAN, last_centre = NAN;
  thread_local Table table;
  if (gain != last_gain || centre != last_centre)
    table = tabulate([&](int v) { return 127.5 * (1 + std::tanh(gain * (v - centre) / 255)); });
  last_gain = gain, last_centre = centre;
  return table;
}

Table sine_table(int above) {
  static const Table whole = tabulate([](int v) { return 255 * std::sin(M_PI * v / 510); });
  Table table = whole;
  for (int v = 0; v <= std::min(above, 255); ++v) table[v] = u8(v);
  return table;
}

void tanh_filter(const ImageView& gray, double gain, double centre, u8* out) {
  look_up(gray_plane(gray), tanh_table(gain, centre), out);
}

void sine_filter(const ImageView& gray, int above, u8* out) {
  look_up(gray_plane(gray), sine_table(above), out);
}

void gradient(const ImageView& gray, int radius, double gain, u8* out) {
  const Plane plane = gray_plane(gray);
  require(radius >= 1 && radius <= kGradientRadiusMax, "radius must be from 1 to 7");
  require(gain > 0 && gain <= 1e4, "gain must be above 0, and at most 10,000");
  const auto scale = float(gain / (radius * (2 * radius + 1)));
  ColumnSums above(plane, -radius, radius, radius), below(plane, 1, radius, radius);
  ArenaVector<u8> padded(plane.width + 2 * radius);
  u8* middle = padded.data() + radius;
  for (int y = 0; y < plane.height; ++y, out += plane.width, above.move_down(), below.move_down()) {
    std::memcpy(middle, row_of(plane, y), plane.width);
    extend(middle, plane.width, radius);
    simd::kernels().gradient(above.row(), middle, below.row(), plane.width, radius, scale, out);
  }
}

void gradient_sine(const ImageView& gray, int radius, double gain, u8* out) {
  gradient(gray, radius, gain, out);
  look_up({out, gray.width, gray.height, gray.width}, sine_table(0), out);
}

void closing(const ImageView& gray, u8* out) {
  const Plane plane = gray_plane(gray);
  Closing rows(plane);
  for (int y = 0; y < plane.height; ++y, out += plane.width) rows.write_next(out);
}

}  // namespace fercore
