// A model file whose tensors a test can set.
#pragma once

#include <deque>

#include "harness.hpp"

namespace fercore::testing {

class EditableModel {
 public:
  EditableModel() = default;
  explicit EditableModel(std::string_view file) : tensors(unpack_tensors(file)) {}

  template <class T>
  EditableModel& set(const std::string& name, const std::vector<T>& values,
                     std::vector<std::uint32_t> shape = {}) {
    const auto same = [&](const Tensor& tensor) { return tensor.name == name; };
    tensors.erase(std::remove_if(tensors.begin(), tensors.end(), same), tensors.end());
    const TensorType type = std::is_same_v<T, float>  ? TensorType::float32
                            : std::is_same_v<T, int>  ? TensorType::int32
                            : std::is_same_v<T, char> ? TensorType::text
                                                      : TensorType::int8;
    if (shape.empty()) shape = {std::uint32_t(values.size())};
    tensors.push_back({kept_.emplace_back(name), type, shape,
                       kept_.emplace_back(reinterpret_cast<const char*>(values.data()),
                                          values.size() * sizeof(T))});
    return *this;
  }

  std::vector<Tensor> tensors;

 private:
  std::deque<std::string> kept_;
};

}  // namespace fercore::testing
