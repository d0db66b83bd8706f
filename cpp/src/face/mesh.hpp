// The face mesh, as a mean shape plus a weighted sum of others.
#pragma once

#include "fercore/face.hpp"
#include "image/window.hpp"
#include "model/fields.hpp"

namespace fercore {

inline Mesh unknown_mesh() {
  Mesh mesh;
  mesh.fill({kUnknown, kUnknown, kUnknown});
  return mesh;
}

class MeshBasis {
 public:
  MeshBasis(const Fields& fields, int shapes);

  // Each weight of the code is how far its shape moves the points, as a share of the crop's side.
  MeshCode encode(const float* coefficients, const Window& window) const;
  Mesh decode(const MeshCode& code) const;

 private:
  std::vector<float> mean_, scale_;
  std::vector<std::int8_t> shapes_;
  std::vector<float> spread_;  // each shape's root mean square over the points
};

}  // namespace fercore
