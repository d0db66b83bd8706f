// Checked access to a model file's tensors. Every fault is a ModelError that names the tensor.
#pragma once

#include <string>

#include "fercore/tensors.hpp"

namespace fercore {

class Fields {
 public:
  explicit Fields(const std::vector<Tensor>& tensors, std::string prefix = "")
      : tensors_(tensors), prefix_(std::move(prefix)) {}

  // The tensors whose names start with "name.".
  Fields group(const std::string& name) const { return Fields(tensors_, prefix_ + name + "."); }

  bool has(std::string_view name) const { return find(name) != nullptr; }
  const Tensor& tensor(std::string_view name, TensorType type, std::size_t rank) const;
  std::string_view text(std::string_view name) const;
  std::vector<std::string> lines(std::string_view name, std::size_t most) const;

  // Exactly `count` numbers, each from `least` to `most`.
  std::vector<float> floats(std::string_view name, std::size_t count, float least = -1e30f,
                            float most = 1e30f) const;
  std::vector<std::int32_t> integers(std::string_view name, std::size_t count, int least,
                                     int most) const;
  float number(std::string_view name, float least, float most) const {
    return floats(name, 1, least, most)[0];
  }
  int integer(std::string_view name, int least, int most) const {
    return integers(name, 1, least, most)[0];
  }

  // `absent` stands in for a tensor that the file does not have.
  float number_or(float absent, std::string_view name, float least, float most) const {
    return has(name) ? number(name, least, most) : absent;
  }
  int integer_or(int absent, std::string_view name, int least, int most) const {
    return has(name) ? integer(name, least, most) : absent;
  }

  void check(bool holds, std::string_view name, std::string_view fault) const;

 private:
  const Tensor* find(std::string_view name) const;
  template <class T>
  std::vector<T> numbers(std::string_view name, TensorType type, std::size_t count, T least,
                         T most) const;

  const std::vector<Tensor>& tensors_;
  std::string prefix_;
};

}  // namespace fercore
