// EPE and MPE.
#include <cmath>

#include "fercore/segmentation.hpp"
#include "image/rows.hpp"
#include "methods/arena.hpp"

namespace fercore {
namespace {

struct Sample {
  double x, y;
};
using Polynomial = std::array<double, 4>;

// p(x) * (x - root) * scale + constant
Polynomial horner_step(const Polynomial& p, double root, double scale, double constant) {
  Polynomial next{constant};
  for (int power = 0; power < 4; ++power)
    next[power] += ((power ? p[power - 1] : 0) - root * p[power]) * scale;
  return next;
}

Polynomial newton(const ArenaVector<Sample>& samples, int degree) {
  Sample nodes[4];
  for (int i = 0; i <= degree; ++i)
    nodes[i] = samples[(i * (samples.size() - 1) + degree / 2) / degree];
  for (int order = 1; order <= degree; ++order)
    for (int i = degree; i >= order; --i)
      nodes[i].y = (nodes[i].y - nodes[i - 1].y) / (nodes[i].x - nodes[i - order].x);
  Polynomial p{};
  for (int i = degree; i >= 0; --i) p = horner_step(p, nodes[i].x, 1, nodes[i].y);
  return p;
}

// Solved with x moved to run from -1 to 1, where the normal equations are well conditioned.
Polynomial least_squares(const ArenaVector<Sample>& samples, int degree) {
  const double middle = (samples.front().x + samples.back().x) / 2,
               scale = 1 / (samples.back().x - middle);
  double moments[7] = {}, targets[4] = {}, system[4][4];
  for (const Sample& sample : samples) {
    double term = 1;
    for (int power = 0; power <= 2 * degree; ++power, term *= (sample.x - middle) * scale) {
      moments[power] += term;
      if (power <= degree) targets[power] += term * sample.y;
    }
  }
  for (int row = 0; row <= degree; ++row) std::copy_n(moments + row, 4, system[row]);
  for (int pivot = 0; pivot <= degree; ++pivot)
    for (int row = 0; row <= degree; ++row) {
      const double factor = row == pivot ? 0 : system[row][pivot] / system[pivot][pivot];
      for (int column = 0; column <= degree; ++column)
        system[row][column] -= factor * system[pivot][column];
      targets[row] -= factor * targets[pivot];
    }
  Polynomial p{};
  for (int i = degree; i >= 0; --i) p = horner_step(p, middle, scale, targets[i] / system[i][i]);
  return p;
}

Curve fitted(const ArenaVector<Sample>& samples, int degree, CurveFit fit) {
  if (int(samples.size()) <= degree) return {{NAN, NAN, NAN, NAN}, NAN, NAN};
  const Polynomial p = (fit == CurveFit::newton ? newton : least_squares)(samples, degree);
  return {{float(p[0]), float(p[1]), float(p[2]), float(p[3])},
          float(samples.front().x),
          float(samples.back().x)};
}

struct Column {
  std::uint32_t count, row_sum, top, bottom;
};

// Calls use(x, column) for every `step`th column that has a set pixel, counted from the first.
template <class Use>
void for_columns(const ImageView& mask, int step, const Use& use) {
  const Plane plane = gray_plane(mask);
  require(step >= 1 && step <= kMaxImageSide, "step must be from 1 to 65535");
  const int width = plane.width;
  ArenaVector<std::uint32_t> numbers(4 * width);
  const MaskColumns all{&numbers[0], &numbers[width], &numbers[2 * width], &numbers[3 * width]};
  simd::kernels().measure_columns(plane, all);
  int x = 0;
  while (x < width && !all.counts[x]) ++x;
  for (; x < width; x += step)
    if (all.counts[x])
      use(x + 0.5, Column{all.counts[x], all.row_sums[x], all.tops[x], all.bottoms[x]});
}

}  // namespace

CurveFit curve_fit_named(std::string_view name) {
  return choose<CurveFit>("fit_by", name, {"least_squares", "newton"});
}

Curve epe(const ImageView& mask, int step, CurveFit fit) {
  ArenaVector<Sample> middles;
  for_columns(mask, step, [&](double x, const Column& column) {
    middles.push_back({x, double(column.row_sum) / column.count + 0.5});
  });
  return fitted(middles, 3, fit);
}

std::array<Curve, 2> mpe(const ImageView& mask, int step, CurveFit fit) {
  ArenaVector<Sample> tops, bottoms;
  for_columns(mask, step, [&](double x, const Column& column) {
    tops.push_back({x, double(column.top)});
    bottoms.push_back({x, double(column.bottom)});
  });
  return {fitted(tops, 2, fit), fitted(bottoms, 2, fit)};
}

}  // namespace fercore
