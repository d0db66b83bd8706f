// The int8 engine: a stack of convolutions, each but the last followed by a clamped ReLU.
#pragma once

#include <array>

#include "network/layer.hpp"

namespace fercore {

struct Range {
  int first, end;
  int size() const { return end - first; }
};

class Network {
 public:
  struct Scratch {
    Buffer<u8> levels[2], folded;
    Buffer<float> values;
    Buffer<std::int32_t> offsets;
  };

  // Points into the scratch memory.
  struct Outputs {
    const float* values;
    int width, pixel_step;
    const u8* hidden[2];  // the last hidden layer's levels, then those of the one before

    const float* at(int column, int row) const {
      return values + (std::ptrdiff_t{row} * width + column) * pixel_step;
    }
  };

  // Refuses a network that is too costly on a square input of `typical_side`.
  Network(const Fields& fields, int typical_side);

  int output_length(int input_length) const;  // 0 if the input is too small
  int output_channels() const { return layers_.back().channels; }
  int stride() const;
  int layer_count() const { return int(layers_.size()); }
  // The length of Outputs::hidden[back] for a square input that gives a single output. It is in
  // the order row, column, channel, and includes any padding of the layer that reads it.
  int hidden_size(int back, int side) const;
  // Those that must be done: half in a folded layer, and none with padding that can be passed over.
  std::int64_t multiply_adds(int width, int height) const;

  // Computes `rows` of the output, which must exist. fill(y, levels) writes input row y, and
  // is called from the top down.
  template <class Fill>
  Outputs run(int width, int height, Range rows, Scratch& scratch, const Fill& fill) const {
    const Plan plan = make_plan(width, height, rows, scratch);
    const Stage& input = plan[0];
    input.clear_border();
    for (int y = input.real.first; y < input.real.end; ++y) fill(y, input.row(y));
    return execute(plan, scratch);
  }

  // For a square input that gives a single output.
  Outputs run(const u8* levels, int side, Scratch& scratch) const;

 private:
  static constexpr int kMaxLayers = 24;

  // A layer's input: the rows that it needs, within a border of zeros.
  struct Stage {
    u8* data;
    int width, channels, padding;
    Range needed, real;

    std::ptrdiff_t row_step() const { return std::ptrdiff_t{width + 2 * padding} * channels; }
    u8* row(int y) const { return data + (y - needed.first) * row_step() + padding * channels; }
    void clear_border() const;
  };
  using Plan = std::array<Stage, kMaxLayers + 1>;

  Plan make_plan(int width, int height, Range rows, Scratch& scratch) const;
  static void convolve(const Layer& layer, const Stage& in, const Stage& out, float* values,
                       Scratch& scratch);
  Outputs execute(const Plan& plan, Scratch& scratch) const;

  std::vector<Layer> layers_;
};

}  // namespace fercore
