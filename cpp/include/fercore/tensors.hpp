// The model file: named tensors, a format version and a checksum. See docs/model-format.md.
#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "fercore/export.h"

namespace fercore {

constexpr std::uint32_t kModelFormatVersion = 2;
constexpr std::size_t kMaxModelBytes = std::size_t{1} << 28;

// A model that is damaged, too new, of the wrong kind or past the limits.
class FERCORE_API ModelError : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

enum class TensorType : std::uint8_t { text, int8, int32, float32 };

// Borrows its name and bytes, which need not be aligned.
struct Tensor {
  std::string_view name;
  TensorType type = TensorType::text;
  std::vector<std::uint32_t> shape;
  std::string_view bytes;
};

// The tensors in `file`, which must outlive them. Throws ModelError.
FERCORE_API std::vector<Tensor> unpack_tensors(std::string_view file);

// A file of the current version. Throws ModelError if the tensors cannot make one.
FERCORE_API std::vector<char> pack_tensors(const std::vector<Tensor>& tensors);

}  // namespace fercore
