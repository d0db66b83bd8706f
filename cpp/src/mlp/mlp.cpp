#include "fercore/mlp.hpp"

#include <cmath>
#include <random>

#include "mlp/perceptron.hpp"
#include "parallel.hpp"

namespace fercore {
namespace {

constexpr std::int64_t kMaxWeights = 1 << 26;
constexpr std::size_t kRowsAtOnce = 48;
const std::initializer_list<std::string_view> kActivations{"identity", "logistic", "tanh", "relu"};
const std::initializer_list<std::string_view> kLosses{"log_loss", "squared_error"};

std::unique_ptr<Perceptron> zeroed(const std::vector<int>& sizes, Activation activation,
                                   Loss loss) {
  require(sizes.size() >= 2 && *std::min_element(sizes.begin(), sizes.end()) >= 1,
          "a perceptron needs inputs, outputs and no empty layer");
  std::int64_t weights = 0;
  for (std::size_t i = 1; i < sizes.size(); ++i)
    require(
        (weights += std::int64_t{sizes[i - 1]} * std::max(sizes[i], kBlockChannels)) <= kMaxWeights,
        "the perceptron is past the limit of 67 million weights; use fewer features or smaller "
        "layers");
  auto perceptron = std::make_unique<Perceptron>(Perceptron{{}, activation, loss});
  for (std::size_t i = 1; i < sizes.size(); ++i)
    perceptron->layers.emplace_back(sizes[i - 1], sizes[i]);
  return perceptron;
}

}  // namespace

Activation activation_named(std::string_view name) {
  return choose<Activation>("activation", name, kActivations);
}
Loss loss_named(std::string_view name) { return choose<Loss>("loss", name, kLosses); }
Solver solver_named(std::string_view name) {
  return choose<Solver>("solver", name, {"sgd", "adam"});
}
Schedule schedule_named(std::string_view name) {
  return choose<Schedule>("learning_rate", name, {"constant", "invscaling", "adaptive"});
}
std::string_view name_of(Activation activation) { return kActivations.begin()[int(activation)]; }
std::string_view name_of(Loss loss) { return kLosses.begin()[int(loss)]; }

Mlp::Mlp(const std::vector<DenseLayer>& layers, Activation activation, Loss loss) {
  require(!layers.empty() && !layers[0].bias.empty(), "a perceptron needs a layer with outputs");
  std::vector<int> sizes{int(layers[0].weights.size() / layers[0].bias.size())};
  for (const DenseLayer& layer : layers) {
    require(layer.weights.size() == sizes.back() * layer.bias.size(),
            "the layers' sizes do not fit together");
    sizes.push_back(int(layer.bias.size()));
  }
  perceptron_ = zeroed(sizes, activation, loss);
  for (std::size_t index = 0; index < layers.size(); ++index) {
    Perceptron::Layer& layer = perceptron_->layers[index];
    for (int input = 0; input < layer.inputs; ++input)
      std::copy_n(&layers[index].weights[std::size_t(input) * layer.outputs], layer.outputs,
                  layer.row(input));
    std::copy_n(layers[index].bias.data(), layer.outputs, layer.row(layer.inputs));
  }
}

Mlp::Mlp(const std::vector<int>& sizes, Activation activation, Loss loss, std::uint32_t seed)
    : perceptron_(zeroed(sizes, activation, loss)) {
  std::mt19937 random(seed);  // its distributions differ between libraries, but it does not
  for (Perceptron::Layer& layer : perceptron_->layers) {
    const float bound = std::sqrt((activation == Activation::logistic ? 2.f : 6.f) /
                                  float(layer.inputs + layer.outputs));
    for (int input = 0; input <= layer.inputs; ++input)
      std::generate_n(layer.row(input), layer.outputs,
                      [&] { return bound * (float(int(random() >> 8)) / (1 << 23) - 1); });
  }
}

Mlp::Mlp(Mlp&&) noexcept = default;
Mlp& Mlp::operator=(Mlp&&) noexcept = default;
Mlp::~Mlp() = default;

int Mlp::inputs() const { return perceptron_->inputs(); }
int Mlp::outputs() const { return perceptron_->outputs(); }
Activation Mlp::activation() const { return perceptron_->activation; }
Loss Mlp::loss() const { return perceptron_->loss; }

std::vector<DenseLayer> Mlp::layers() const {
  std::vector<DenseLayer> dense;
  for (const Perceptron::Layer& layer : perceptron_->layers) dense.push_back(layer.unpadded());
  return dense;
}

std::size_t Mlp::scratch_size() const { return perceptron_->pitch_sum(); }

void Mlp::predict_one(const float* features, float* scratch, float* probabilities) const {
  perceptron_->predict(features, 1, scratch, probabilities);
}

void Mlp::predict(const float* features, std::size_t rows, float* probabilities,
                  int threads) const {
  parallel_for((rows + kRowsAtOnce - 1) / kRowsAtOnce, threads, [&](std::size_t part, int) {
    const std::size_t first = part * kRowsAtOnce, count = std::min(kRowsAtOnce, rows - first);
    thread_local Buffer<float> scratch;
    perceptron_->predict(features + first * inputs(), int(count),
                         scratch.take(count * scratch_size()), probabilities + first * outputs());
  });
}

double Mlp::loss_and_gradient(const Examples& examples, std::vector<DenseLayer>& gradient) const {
  perceptron_->check(examples);
  Perceptron slopes = *perceptron_;
  Perceptron::Scratch scratch;
  const double loss =
      perceptron_->backward(examples.features, examples.labels, int(examples.count), scratch,
                            [&](std::size_t index, int first, int count, const float* piece) {
                              Perceptron::Layer& layer = slopes.layers[index];
                              std::copy_n(piece, count * layer.pitch, layer.row(first));
                            });
  gradient.clear();
  for (const Perceptron::Layer& layer : slopes.layers) gradient.push_back(layer.unpadded());
  return loss;
}

}  // namespace fercore
