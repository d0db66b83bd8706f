// The perceptron's weights in the kernels' layout, and its forward and backward passes.
#pragma once

#include <cstdint>

#include "fercore/mlp.hpp"
#include "simd/kernels.hpp"
#include "support.hpp"

namespace fercore {

struct Perceptron {
  // A row for each input, then one for the bias. Rows are padded with zeros to `pitch`.
  struct Layer {
    int inputs, outputs, pitch;
    AlignedVector<float> weights;

    Layer(int input_count, int output_count);
    float* row(int index) { return weights.data() + std::size_t(index) * pitch; }
    const float* row(int index) const { return weights.data() + std::size_t(index) * pitch; }
    DenseLayer unpadded() const;
  };

  std::vector<Layer> layers;
  Activation activation;
  Loss loss;

  int inputs() const { return layers.front().inputs; }
  int outputs() const { return layers.back().outputs; }
  std::size_t pitch_sum() const;

  // Writes each layer's output in turn, rows * pitch_sum() numbers in all, and returns the last.
  float* forward(const float* features, int rows, float* layer_outputs) const;
  void predict(const float* features, int rows, float* layer_outputs, float* probabilities) const;

  // Receives the gradient of rows [first, first + count) of a layer.
  using GradientUser =
      std::function<void(std::size_t layer, int first, int count, const float* gradient)>;

  struct Scratch {
    Buffer<float> outputs, errors[2], transposed, gradient;
  };

  // Returns the batch's mean loss. A layer's weights are no longer needed once `use` sees them,
  // so it may update each piece while that is still in the cache.
  double backward(const float* features, const std::int32_t* labels, int rows, Scratch& scratch,
                  const GradientUser& use) const;

  void check(const Examples& examples) const;
};

}  // namespace fercore
