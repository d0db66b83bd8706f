#include "tracking/smoothing.hpp"

#include "face/geometry.hpp"
#include "face/outputs.hpp"
#include "tracking/timing.hpp"

namespace fercore {
namespace {

constexpr double kSteadySeconds = 0.3;  // the time constant of changes that are only noise

// Noise, as shares of the face's size: of the landmarks, and of the mesh's points within its crop.
constexpr float kLandmarkNoise = 0.015f, kMeshNoise = 0.008f;

// Rises from `least` to 1 as a change stands out from the noise.
float weight_of(float change_over_noise, float least) {
  const float square = change_over_noise * change_over_noise;
  return square < 1 ? least + (1 - least) * square * square : 1;
}

float geometry_change(const Face& before, const Face& after) {
  float moved = 0, reshaped = 0;
  for (std::size_t i = 0; i < after.landmarks.size(); ++i)
    moved += distance(before.landmarks[i], after.landmarks[i]) / float(after.landmarks.size());
  for (int k = 0; k < kMaxMeshWeights; ++k) {
    const float change = after.mesh_code.weights[k] - before.mesh_code.weights[k];
    reshaped += change * change;
  }
  return std::max(moved / (kLandmarkNoise * std::sqrt(area(after.box))),
                  std::sqrt(reshaped) / kMeshNoise);
}

}  // namespace

void smooth(const Face& previous, double elapsed, float scores_weight, Face& face) {
  const float least = uptake(elapsed, kSteadySeconds);
  const float geometry = weight_of(geometry_change(previous, face), least);
  for (const Output& output : kOutputs) {
    if (output.smoothing == Output::Smoothing::none) continue;
    const float* before = numbers(previous, output);
    float* values = numbers(face, output);
    const bool steady = output.smoothing == Output::Smoothing::steady;
    const float shared = output.smoothing == Output::Smoothing::average ? scores_weight : geometry;
    for (int i = 0, used = count(face, output); i < used; ++i) {
      const float change = values[i] - before[i];
      const float weight = steady ? weight_of(change / output.noise, least) : shared;
      values[i] -= std::isnan(change) ? 0 : (1 - weight) * change;
    }
  }
}

}  // namespace fercore
