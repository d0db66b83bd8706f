#include "mlp/perceptron.hpp"

#include <cmath>

#include "probability.hpp"

namespace fercore {
namespace {

constexpr int kPieceFloats = 1536;

void activate(Activation activation, float* values, int count) {
  if (activation == Activation::relu)
    for (int i = 0; i < count; ++i) values[i] = std::max(values[i], 0.f);
  if (activation == Activation::logistic) simd::kernels().logistic(values, count);
  if (activation == Activation::tanh) {
    for (int i = 0; i < count; ++i) values[i] *= 2;
    simd::kernels().logistic(values, count);
    for (int i = 0; i < count; ++i) values[i] = 2 * values[i] - 1;
  }
}

// Multiplies by the activation's slope, which its output determines.
void apply_slope(Activation activation, const float* outputs, std::size_t count, float* errors) {
  if (activation == Activation::relu)
    for (std::size_t i = 0; i < count; ++i) errors[i] = outputs[i] > 0 ? errors[i] : 0;
  if (activation == Activation::logistic)
    for (std::size_t i = 0; i < count; ++i) errors[i] *= outputs[i] * (1 - outputs[i]);
  if (activation == Activation::tanh)
    for (std::size_t i = 0; i < count; ++i) errors[i] *= 1 - outputs[i] * outputs[i];
}

void positive_shares(float* values, int count) {
  float* best = std::max_element(values, values + count);
  *best = std::max(*best, 1e-6f);  // so that it still wins when none is positive
  float sum = 0;
  for (int i = 0; i < count; ++i) sum += values[i] = std::max(values[i], 0.f);
  for (int i = 0; i < count; ++i) values[i] /= sum;
}

// Returns one example's loss, and writes its slope, times `weight`.
double output_error(Loss loss, float* outputs, int count, int label, float weight, float* errors) {
  if (loss == Loss::log_loss) softmax(outputs, count);
  double squares = 0;
  for (int i = 0; i < count; ++i) {
    const float error = outputs[i] - float(i == label);
    errors[i] = std::abs(error) < 1e-12f ? 0 : error * weight;  // denormals are slow
    squares += double{error} * error;
  }
  return loss == Loss::log_loss ? -std::log(std::max(outputs[label], 1e-30f)) : squares / 2;
}

}  // namespace

Perceptron::Layer::Layer(int input_count, int output_count)
    : inputs(input_count),
      outputs(output_count),
      pitch(round_up(outputs, kBlockChannels)),
      weights(std::size_t(inputs + 1) * pitch) {}

DenseLayer Perceptron::Layer::unpadded() const {
  DenseLayer dense{{}, {row(inputs), row(inputs) + outputs}};
  dense.weights.reserve(std::size_t(inputs) * outputs);
  for (int input = 0; input < inputs; ++input)
    dense.weights.insert(dense.weights.end(), row(input), row(input) + outputs);
  return dense;
}

std::size_t Perceptron::pitch_sum() const {
  std::size_t sum = 0;
  for (const Layer& layer : layers) sum += layer.pitch;
  return sum;
}

float* Perceptron::forward(const float* features, int rows, float* out) const {
  for (int index = 0, step = inputs();; ++index) {
    const Layer& layer = layers[index];
    simd::kernels().multiply({features, step, 1, layer.row(0), layer.row(layer.inputs), out, rows,
                              layer.pitch, layer.inputs});
    if (&layer == &layers.back()) return out;
    features = out, step = layer.pitch;
    for (int row = 0; row < rows; ++row, out += step) activate(activation, out, step);
  }
}

void Perceptron::predict(const float* features, int rows, float* layer_outputs,
                         float* probabilities) const {
  float* result = forward(features, rows, layer_outputs);
  for (int row = 0; row < rows; ++row, result += layers.back().pitch) {
    (loss == Loss::log_loss ? softmax : positive_shares)(result, outputs());
    probabilities = std::copy_n(result, outputs(), probabilities);
  }
}

double Perceptron::backward(const float* features, const std::int32_t* labels, int rows,
                            Scratch& scratch, const GradientUser& use) const {
  const auto multiply = simd::kernels().multiply;
  const std::size_t batch = rows, last_pitch = layers.back().pitch;
  float* result = forward(features, rows, scratch.outputs.take(batch * pitch_sum()));
  float *errors = scratch.errors[0].take(batch * pitch_sum()),
        *errors_below = scratch.errors[1].take(batch * pitch_sum());
  std::fill_n(errors, batch * last_pitch, 0.f);
  double total = 0;
  for (std::size_t row = 0; row < batch; ++row)
    total += output_error(loss, result + row * last_pitch, outputs(), labels[row], 1 / float(rows),
                          errors + row * last_pitch);

  for (std::size_t index = layers.size(); index-- > 0; std::swap(errors, errors_below)) {
    const Layer& layer = layers[index];
    const int step = index ? layers[index - 1].pitch : inputs();
    const float* input = index ? result -= batch * step : features;
    if (index > 0) {
      float* transposed = scratch.transposed.take(std::size_t(layer.outputs) * step);
      for (int output = 0; output < layer.outputs; ++output)
        for (int i = 0; i < step; ++i)
          transposed[std::size_t(output) * step + i] = i < layer.inputs ? layer.row(i)[output] : 0;
      multiply(
          {errors, layer.pitch, 1, transposed, nullptr, errors_below, rows, step, layer.outputs});
      apply_slope(activation, input, batch * step, errors_below);
    }
    const int piece = round_up(kPieceFloats / layer.pitch + (layer.pitch > kPieceFloats), 6);
    float* gradient = scratch.gradient.take(std::size_t(piece) * layer.pitch);
    for (int first = 0; first < layer.inputs; first += piece) {
      const int count = std::min(piece, layer.inputs - first);
      multiply({input + first, 1, step, errors, nullptr, gradient, count, layer.pitch, rows});
      use(index, first, count, gradient);
    }
    const float one = 1;  // the bias's input
    multiply({&one, 0, 0, errors, nullptr, gradient, 1, layer.pitch, rows});
    use(index, layer.inputs, 1, gradient);
  }
  return total / rows;
}

void Perceptron::check(const Examples& examples) const {
  require(examples.count > 0 && examples.count < 1u << 31 && examples.features && examples.labels,
          "there must be at least one example, and fewer than 2^31");
  for (std::size_t i = 0; i < examples.count; ++i)
    require(examples.labels[i] >= 0 && examples.labels[i] < outputs(),
            "a label is not an output's index");
}

}  // namespace fercore
