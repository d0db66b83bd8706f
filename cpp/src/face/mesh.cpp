#include "face/mesh.hpp"

#include <numeric>

#include "face/geometry.hpp"

namespace fercore {
namespace {

constexpr int kNumbers = 3 * kMeshPoints;

}  // namespace

MeshBasis::MeshBasis(const Fields& fields, int shapes)
    : mean_(fields.floats("mean", kNumbers, -10, 10)),
      scale_(fields.floats("scale", shapes, -1e3f, 1e3f)) {
  const std::string_view basis = fields.tensor("basis", TensorType::int8, 3).bytes;
  fields.check(basis.size() == std::size_t(shapes) * kNumbers, "basis", "has the wrong size");
  shapes_.assign(basis.begin(), basis.end());
  for (auto shape = shapes_.begin(); shape != shapes_.end(); shape += kNumbers)
    spread_.push_back(
        std::sqrt(float(std::inner_product(shape, shape + kNumbers, shape, 1)) / kMeshPoints));
}

MeshCode MeshBasis::encode(const float* coefficients, const Window& window) const {
  MeshCode code{window.centre, window.across, window.down};
  for (std::size_t k = 0; k < scale_.size(); ++k)
    code.weights[k] = coefficients[k] * scale_[k] * spread_[k];
  return code;
}

Mesh MeshBasis::decode(const MeshCode& code) const {
  if (std::isnan(code.centre.x)) return unknown_mesh();
  float weights[kMaxMeshWeights], sums[kNumbers];
  for (std::size_t k = 0; k < spread_.size(); ++k) weights[k] = code.weights[k] / spread_[k];
  std::copy(mean_.begin(), mean_.end(), sums);
  simd::kernels().add_weighted_rows(shapes_.data(), int(spread_.size()), kNumbers, weights, sums);

  const Window window{code.centre, code.across, code.down};
  const float depth = side_of(window);
  Mesh mesh;
  for (int i = 0; i < kMeshPoints; ++i) {
    const Point point = window.at(sums[3 * i], sums[3 * i + 1]);
    mesh[i] = {point.x, point.y, sums[3 * i + 2] * depth};
  }
  return mesh;
}

}  // namespace fercore
