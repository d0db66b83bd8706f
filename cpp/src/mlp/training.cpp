#include <cmath>
#include <limits>
#include <numeric>
#include <random>

#include "mlp/perceptron.hpp"

namespace fercore {
namespace {

constexpr float kLeastAdaptiveRate = 1e-6f, kAdaptiveDivisor = 5;

void check(const TrainingOptions& options) {
  const auto is_share = [](float value) { return value >= 0 && value < 1; };
  require(options.learning_rate > 0 && options.epsilon > 0,
          "the learning rate and epsilon must be positive");
  require(options.alpha >= 0 && options.tol >= 0 && options.power_t >= 0,
          "alpha, tol and power_t must not be negative");
  require(options.momentum >= 0 && options.momentum <= 1, "momentum must be from 0 to 1");
  require(is_share(options.beta_1) && is_share(options.beta_2),
          "beta_1 and beta_2 must be at least 0 and under 1");
  require(options.batch_size >= 1 && options.max_iter >= 1 && options.n_iter_no_change >= 1,
          "batch_size, max_iter and n_iter_no_change must be at least 1");
}

class Trainer {
 public:
  Trainer(Perceptron& perceptron, const Examples& examples, const TrainingOptions& options)
      : perceptron_(perceptron),
        examples_(examples),
        options_(options),
        order_(examples.count),
        random_(options.seed + 1),
        sgd_rate_(options.learning_rate),
        examples_seen_(options.examples_seen) {
    std::iota(order_.begin(), order_.end(), 0);
    for (const Perceptron::Layer& layer : perceptron.layers) {
      means_.emplace_back(layer.inputs, layer.outputs);
      squares_.emplace_back(layer.inputs, layer.outputs);
    }
  }

  // Returns the mean loss, penalty included.
  double run_epoch() {
    for (std::size_t i = order_.size(); options_.shuffle && i > 1; --i)
      std::swap(order_[i - 1], order_[random_() % i]);
    double total = 0;
    std::size_t batches = 0;
    for (std::size_t first = 0; first < order_.size(); first += options_.batch_size, ++batches) {
      const int rows = int(std::min<std::size_t>(options_.batch_size, order_.size() - first));
      total += rows * run_batch(&order_[first], rows);
    }
    examples_seen_ += order_.size();
    if (follows(Schedule::invscaling))
      sgd_rate_ =
          float(options_.learning_rate / std::pow(double(examples_seen_ + 1), options_.power_t));
    return (total + 0.5 * options_.alpha * squared_weights() * double(batches)) /
           double(order_.size());
  }

  // After a stall: whether the schedule has a lower rate to go on with.
  bool slow_down() {
    if (!follows(Schedule::adaptive) || sgd_rate_ <= kLeastAdaptiveRate) return false;
    sgd_rate_ /= kAdaptiveDivisor;
    return true;
  }

 private:
  bool follows(Schedule schedule) const {
    return options_.solver == Solver::sgd && options_.schedule == schedule;
  }

  double run_batch(const std::uint32_t* chosen, int rows) {
    const std::size_t inputs = perceptron_.inputs();
    float* features = features_.take(rows * inputs);
    std::int32_t* labels = labels_.take(rows);
    for (int row = 0; row < rows; ++row) {
      std::copy_n(examples_.features + chosen[row] * inputs, inputs, features + row * inputs);
      labels[row] = examples_.labels[chosen[row]];
    }
    ++steps_;
    const auto adam_rate =
        float(options_.learning_rate * std::sqrt(1 - std::pow(options_.beta_2, steps_)) /
              (1 - std::pow(options_.beta_1, steps_)));
    const simd::Kernels& kernels = simd::kernels();
    return perceptron_.backward(
        features, labels, rows, scratch_,
        [&](std::size_t index, int first, int count, const float* gradient) {
          Perceptron::Layer& layer = perceptron_.layers[index];
          const float decay =
              first < layer.inputs ? options_.alpha / float(rows) : 0;  // not on the bias
          if (options_.solver == Solver::adam)
            kernels.adam({adam_rate, decay, options_.beta_1, options_.beta_2, options_.epsilon},
                         gradient, count * layer.pitch, means_[index].row(first),
                         squares_[index].row(first), layer.row(first));
          else
            kernels.momentum(sgd_rate_, decay, options_.momentum, options_.nesterovs_momentum,
                             gradient, count * layer.pitch, means_[index].row(first),
                             layer.row(first));
        });
  }

  double squared_weights() const {
    double sum = 0;
    for (const Perceptron::Layer& layer : perceptron_.layers)
      sum = std::inner_product(layer.row(0), layer.row(layer.inputs), layer.row(0), sum);
    return sum;
  }

  Perceptron& perceptron_;
  const Examples examples_;
  const TrainingOptions options_;
  std::vector<std::uint32_t> order_;
  std::mt19937 random_;
  float sgd_rate_;
  std::uint64_t examples_seen_;
  std::vector<Perceptron::Layer> means_, squares_;
  Perceptron::Scratch scratch_;
  Buffer<float> features_;
  Buffer<std::int32_t> labels_;
  double steps_ = 0;
};

double accuracy(const Mlp& mlp, const Examples& examples) {
  std::vector<float> probabilities(examples.count * mlp.outputs());
  mlp.predict(examples.features, examples.count, probabilities.data());
  double right = 0;
  for (std::size_t i = 0; i < examples.count; ++i) {
    const float* row = &probabilities[i * mlp.outputs()];
    right += std::max_element(row, row + mlp.outputs()) - row == examples.labels[i];
  }
  return right / double(examples.count);
}

}  // namespace

TrainingHistory Mlp::fit(const Examples& training, const Examples& validation,
                         const TrainingOptions& options, const AfterEpoch& after_epoch) {
  check(options);
  perceptron_->check(training);
  const bool validating = validation.count > 0;
  if (validating) perceptron_->check(validation);
  Trainer trainer(*perceptron_, training, options);
  TrainingHistory history;
  std::vector<Perceptron::Layer> best_layers;
  double best = -std::numeric_limits<double>::infinity();
  for (int epoch = 0, stalled = 0; epoch < options.max_iter && !history.converged; ++epoch) {
    const double loss = history.losses.emplace_back(trainer.run_epoch());
    require(std::isfinite(loss),
            "training diverged; scale the features, or lower the learning rate");
    const double score =
        validating ? history.validation_scores.emplace_back(accuracy(*this, validation)) : -loss;
    stalled = score > best + options.tol ? 0 : stalled + 1;
    if (validating && score > best) best_layers = perceptron_->layers;
    best = std::max(best, score);
    if (stalled > options.n_iter_no_change && trainer.slow_down()) stalled = 0;
    history.converged = stalled > options.n_iter_no_change;
    if (after_epoch) after_epoch(history);
  }
  if (validating) perceptron_->layers = std::move(best_layers);
  return history;
}

}  // namespace fercore
