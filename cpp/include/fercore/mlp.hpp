// A multilayer perceptron, trained by back-propagation. Bad arguments throw std::invalid_argument.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "fercore/export.h"

namespace fercore {

enum class Activation { identity, logistic, tanh, relu };

// log_loss has a softmax output. squared_error has a linear one, whose probabilities are its
// positive parts, scaled to sum to 1.
enum class Loss { log_loss, squared_error };

enum class Solver { sgd, adam };

// How sgd's rate falls: never; with the examples seen; or to a fifth each time that training
// stalls.
enum class Schedule { constant, invscaling, adaptive };

// To and from the enumerators' own names.
FERCORE_API Activation activation_named(std::string_view name);
FERCORE_API Loss loss_named(std::string_view name);
FERCORE_API Solver solver_named(std::string_view name);
FERCORE_API Schedule schedule_named(std::string_view name);
FERCORE_API std::string_view name_of(Activation activation);
FERCORE_API std::string_view name_of(Loss loss);

struct DenseLayer {
  std::vector<float> weights;  // inputs by outputs
  std::vector<float> bias;     // one for each output
};

// Rows of features, without padding, each with the index of its label.
struct Examples {
  const float* features = nullptr;
  const std::int32_t* labels = nullptr;
  std::size_t count = 0;
};

// These mean what they do in scikit-learn's MLPClassifier.
struct TrainingOptions {
  Solver solver = Solver::adam;
  float alpha = 1e-4f, learning_rate = 1e-3f;
  float momentum = 0.9f, beta_1 = 0.9f, beta_2 = 0.999f, epsilon = 1e-8f;
  bool nesterovs_momentum = true, shuffle = true;
  int batch_size = 200, max_iter = 200, n_iter_no_change = 10;
  double tol = 1e-4;
  std::uint32_t seed = 0;
  Schedule schedule = Schedule::constant;
  float power_t = 0.5f;
  std::uint64_t examples_seen = 0;  // in earlier training, from which invscaling goes on
};

struct TrainingHistory {
  std::vector<double> losses, validation_scores;  // for each epoch
  bool converged = false;
};

using AfterEpoch = std::function<void(const TrainingHistory& so_far)>;

// Const methods are safe on any number of threads.
class FERCORE_API Mlp {
 public:
  Mlp(const std::vector<DenseLayer>& layers, Activation activation, Loss loss);

  // Random weights for layers of these sizes, the input first. At most 2^26 weights.
  Mlp(const std::vector<int>& sizes, Activation activation, Loss loss, std::uint32_t seed);

  Mlp(Mlp&&) noexcept;
  Mlp& operator=(Mlp&&) noexcept;
  ~Mlp();

  int inputs() const;
  int outputs() const;
  Activation activation() const;
  Loss loss() const;
  std::vector<DenseLayer> layers() const;

  // Writes rows * outputs() probabilities. A row's result depends on neither batch nor threads.
  void predict(const float* features, std::size_t rows, float* probabilities,
               int threads = 1) const;

  // For one row, without allocating: `scratch` holds scratch_size() numbers.
  std::size_t scratch_size() const;
  void predict_one(const float* features, float* scratch, float* probabilities) const;

  // The mean loss over `examples`, without the penalty, and its gradient.
  double loss_and_gradient(const Examples& examples, std::vector<DenseLayer>& gradient) const;

  // Stops once the loss stalls. With `validation` examples it stops once their accuracy stalls,
  // and keeps the best weights. `after_epoch` may throw to interrupt.
  TrainingHistory fit(const Examples& training, const Examples& validation,
                      const TrainingOptions& options, const AfterEpoch& after_epoch = {});

 private:
  std::unique_ptr<struct Perceptron> perceptron_;
};

}  // namespace fercore
