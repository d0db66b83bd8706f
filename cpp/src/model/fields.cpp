#include "model/fields.hpp"

#include <algorithm>
#include <cstring>

namespace fercore {

void Fields::check(bool holds, std::string_view name, std::string_view fault) const {
  if (!holds)
    throw ModelError("the model's '" + prefix_ + std::string(name) + "' " + std::string(fault));
}

const Tensor* Fields::find(std::string_view name) const {
  const std::string full_name = prefix_ + std::string(name);
  for (const Tensor& tensor : tensors_)
    if (tensor.name == full_name) return &tensor;
  return nullptr;
}

const Tensor& Fields::tensor(std::string_view name, TensorType type, std::size_t rank) const {
  const Tensor* found = find(name);
  check(found, name, "is missing");
  check(found->type == type && found->shape.size() == rank, name, "has the wrong type or rank");
  return *found;
}

std::string_view Fields::text(std::string_view name) const {
  return tensor(name, TensorType::text, 1).bytes;
}

std::vector<std::string> Fields::lines(std::string_view name, std::size_t most) const {
  std::vector<std::string> found;
  for (std::string_view rest = text(name); !rest.empty();) {
    check(found.size() < most, name, "has more than " + std::to_string(most) + " lines");
    found.emplace_back(rest.substr(0, rest.find('\n')));
    rest.remove_prefix(std::min(rest.size(), found.back().size() + 1));
  }
  return found;
}

template <class T>
std::vector<T> Fields::numbers(std::string_view name, TensorType type, std::size_t count, T least,
                               T most) const {
  const Tensor* found = find(name);
  check(found, name, "is missing");
  check(found->type == type && count > 0 && found->bytes.size() == count * sizeof(T), name,
        "has the wrong type or size");
  std::vector<T> values(count);
  std::memcpy(values.data(), found->bytes.data(), found->bytes.size());
  check(std::all_of(values.begin(), values.end(), [&](T v) { return v >= least && v <= most; }),
        name, "is out of range");
  return values;
}

std::vector<float> Fields::floats(std::string_view name, std::size_t count, float least,
                                  float most) const {
  return numbers(name, TensorType::float32, count, least, most);
}

std::vector<std::int32_t> Fields::integers(std::string_view name, std::size_t count, int least,
                                           int most) const {
  return numbers(name, TensorType::int32, count, least, most);
}

}  // namespace fercore
