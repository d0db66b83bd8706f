// The multilayer perceptron.
#include "arrays.hpp"

namespace fercore::python {
namespace {

using Arrays = std::vector<Packed<float>>;

std::size_t rows_of(const Mlp& mlp, const py::array& features) {
  if (features.ndim() != 2 || features.shape(1) != mlp.inputs())
    throw py::value_error("features must have shape (n, " + std::to_string(mlp.inputs()) + ")");
  return features.shape(0);
}

Examples examples_of(const Mlp& mlp, const Packed<float>& features,
                     const Packed<std::int32_t>& labels) {
  require(labels.ndim() == 1 && std::size_t(labels.size()) == rows_of(mlp, features),
          "there must be one label for each row");
  return {features.data(), labels.data(), std::size_t(labels.size())};
}

std::pair<Arrays, Arrays> arrays_of(const std::vector<DenseLayer>& layers) {
  Arrays weights, biases;
  for (const DenseLayer& layer : layers) {
    const auto outputs = py::ssize_t(layer.bias.size());
    weights.emplace_back(Shape{py::ssize_t(layer.weights.size()) / outputs, outputs},
                         layer.weights.data());
    biases.emplace_back(outputs, layer.bias.data());
  }
  return {weights, biases};
}

Mlp from_arrays(const Arrays& weights, const Arrays& biases, std::string_view activation,
                std::string_view loss) {
  require(weights.size() == biases.size(), "each layer needs weights and a bias");
  std::vector<DenseLayer> layers;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    require(weights[i].ndim() == 2 && weights[i].shape(1) == biases[i].size(),
            "weights must have shape (inputs, outputs)");
    layers.push_back({{weights[i].data(), weights[i].data() + weights[i].size()},
                      {biases[i].data(), biases[i].data() + biases[i].size()}});
  }
  return {layers, activation_named(activation), loss_named(loss)};
}

py::array_t<float> predict(const Mlp& mlp, py::handle rows, int threads) {
  // Even a conversion that changes nothing costs a tenth of one prediction.
  const auto features = Packed<float>::check_(rows)
                            ? py::reinterpret_borrow<Packed<float>>(rows)
                            : Packed<float>(py::reinterpret_borrow<py::object>(rows));
  const std::size_t count = rows_of(mlp, features);
  py::array_t<float> probabilities(Shape{py::ssize_t(count), mlp.outputs()});
  float* out = probabilities.mutable_data();
  {
    py::gil_scoped_release released;
    mlp.predict(features.data(), count, out, threads);
  }
  return probabilities;
}

std::pair<double, std::pair<Arrays, Arrays>> loss_and_gradient(const Mlp& mlp,
                                                               const Packed<float>& features,
                                                               const Packed<std::int32_t>& labels) {
  const Examples examples = examples_of(mlp, features, labels);
  std::vector<DenseLayer> gradient;
  double loss;
  {
    py::gil_scoped_release released;
    loss = mlp.loss_and_gradient(examples, gradient);
  }
  return {loss, arrays_of(gradient)};
}

// Lets Ctrl-C through, and tells `listener`, unless that is None, of the epoch.
void end_epoch(const py::object& listener, const TrainingHistory& history) {
  py::gil_scoped_acquire held;
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
  if (!listener.is_none()) listener(history.losses, history.validation_scores);
}

}  // namespace

void bind_mlp(py::module_& module) {
  using Labelled = std::pair<Packed<float>, Packed<std::int32_t>>;
  const TrainingOptions usual;
  py::class_<Mlp>(module, "Mlp")
      .def(py::init(&from_arrays), "weights"_a, "biases"_a, "activation"_a = "relu",
           "loss"_a = "log_loss")
      .def_static(
          "random",
          [](const std::vector<int>& sizes, std::string_view activation, std::string_view loss,
             std::uint32_t seed) {
            return Mlp(sizes, activation_named(activation), loss_named(loss), seed);
          },
          "sizes"_a, "activation"_a = "relu", "loss"_a = "log_loss", "seed"_a = 0)
      .def("layers", [](const Mlp& self) { return arrays_of(self.layers()); })
      .def("__reduce__",
           [](const Mlp& self) {
             const auto [weights, biases] = arrays_of(self.layers());
             return py::make_tuple(
                 py::type::of<Mlp>(),
                 py::make_tuple(weights, biases, name_of(self.activation()), name_of(self.loss())));
           })
      .def_property_readonly("activation",
                             [](const Mlp& self) { return name_of(self.activation()); })
      .def_property_readonly("loss", [](const Mlp& self) { return name_of(self.loss()); })
      .def("predict", predict, "features"_a, "threads"_a = 1)
      .def("loss_and_gradient", loss_and_gradient, "features"_a, "labels"_a)
      .def(
          "trained",
          [](const Mlp& self, const Packed<float>& features, const Packed<std::int32_t>& labels,
             const std::optional<Labelled>& validation, std::string_view solver, float alpha,
             float learning_rate, float momentum, float beta_1, float beta_2, float epsilon,
             bool nesterovs_momentum, bool shuffle, int batch_size, int max_iter,
             int n_iter_no_change, double tol, std::uint32_t seed, std::string_view schedule,
             float power_t, std::uint64_t examples_seen, const py::object& after_epoch) {
            const TrainingOptions options{solver_named(solver),
                                          alpha,
                                          learning_rate,
                                          momentum,
                                          beta_1,
                                          beta_2,
                                          epsilon,
                                          nesterovs_momentum,
                                          shuffle,
                                          batch_size,
                                          max_iter,
                                          n_iter_no_change,
                                          tol,
                                          seed,
                                          schedule_named(schedule),
                                          power_t,
                                          examples_seen};
            const Examples training = examples_of(self, features, labels);
            const Examples held_out =
                validation ? examples_of(self, validation->first, validation->second) : Examples{};
            // A copy, since other Python threads may be predicting with this one.
            Mlp student(self.layers(), self.activation(), self.loss());
            py::gil_scoped_release released;
            TrainingHistory history =
                student.fit(training, held_out, options,
                            [&](const TrainingHistory& so_far) { end_epoch(after_epoch, so_far); });
            return std::tuple(std::move(student), history.losses, history.validation_scores,
                              history.converged);
          },
          "features"_a, "labels"_a, py::kw_only(), "validation"_a = py::none(), "solver"_a = "adam",
          "alpha"_a = usual.alpha, "learning_rate_init"_a = usual.learning_rate,
          "momentum"_a = usual.momentum, "beta_1"_a = usual.beta_1, "beta_2"_a = usual.beta_2,
          "epsilon"_a = usual.epsilon, "nesterovs_momentum"_a = usual.nesterovs_momentum,
          "shuffle"_a = usual.shuffle, "batch_size"_a = usual.batch_size,
          "max_iter"_a = usual.max_iter, "n_iter_no_change"_a = usual.n_iter_no_change,
          "tol"_a = usual.tol, "seed"_a = usual.seed, "learning_rate"_a = "constant",
          "power_t"_a = usual.power_t, "examples_seen"_a = usual.examples_seen,
          "after_epoch"_a = py::none());
}

}  // namespace fercore::python
