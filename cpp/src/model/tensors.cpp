#include "fercore/tensors.hpp"

#include <cstring>
#include <set>
#include <string>

#include "model/checksum.hpp"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "fercore needs a little-endian CPU");

namespace fercore {
namespace {

constexpr std::string_view kMagic{"FERCORE\0", 8};
constexpr std::uint32_t kMaxTensors = 1024, kMaxRank = 4;
constexpr const char* kDamaged = "the model file is damaged or cut off; copy or save it again";

std::string_view take(std::string_view& rest, std::uint64_t size) {
  if (size > rest.size()) throw ModelError(kDamaged);
  const std::string_view taken = rest.substr(0, size);
  rest.remove_prefix(size);
  return taken;
}

std::uint32_t take_number(std::string_view& rest, std::uint32_t most = ~0u) {
  std::uint32_t number;
  std::memcpy(&number, take(rest, 4).data(), 4);
  if (number > most) throw ModelError(kDamaged);
  return number;
}

std::uint64_t byte_count(const Tensor& tensor) {
  std::uint64_t bytes =
      tensor.type == TensorType::int32 || tensor.type == TensorType::float32 ? 4 : 1;
  for (std::uint32_t length : tensor.shape)
    if ((bytes *= length) > kMaxModelBytes)
      throw ModelError("a tensor is past the limit of 256 MiB");
  return bytes;
}

}  // namespace

std::vector<Tensor> unpack_tensors(std::string_view file) {
  if (file.substr(0, kMagic.size()) != kMagic) throw ModelError("this is not a fercore model file");
  if (file.size() > kMaxModelBytes) throw ModelError("the model is past the limit of 256 MiB");
  std::string_view rest = file.substr(kMagic.size());
  const std::uint32_t version = take_number(rest), count = take_number(rest);
  if (version < 1 || version > kModelFormatVersion)
    throw ModelError("the model file has format version " + std::to_string(version) +
                     ", which this fercore does not know; upgrade fercore, or the file is damaged");
  std::string_view body = take(rest, rest.size() - 4);
  if (take_number(rest) != checksum(file.substr(0, file.size() - 4)) || count > kMaxTensors)
    throw ModelError(kDamaged);

  std::vector<Tensor> tensors(count);
  std::set<std::string_view> names;
  for (Tensor& tensor : tensors) {
    tensor.name = take(body, take_number(body, 255));
    tensor.type = static_cast<TensorType>(take_number(body, std::uint32_t(TensorType::float32)));
    tensor.shape.resize(take_number(body, kMaxRank));
    for (std::uint32_t& length : tensor.shape) length = take_number(body, kMaxModelBytes);
    tensor.bytes = take(body, byte_count(tensor));
    if (!names.insert(tensor.name).second) throw ModelError("two tensors have the same name");
  }
  if (!body.empty()) throw ModelError(kDamaged);
  return tensors;
}

std::vector<char> pack_tensors(const std::vector<Tensor>& tensors) {
  std::vector<char> file(kMagic.begin(), kMagic.end());
  const auto put = [&](std::string_view bytes) {
    file.insert(file.end(), bytes.begin(), bytes.end());
  };
  const auto put_number = [&](std::size_t number) {
    for (int bit = 0; bit < 32; bit += 8) file.push_back(char(number >> bit));
  };
  put_number(kModelFormatVersion);
  put_number(tensors.size());
  for (const Tensor& tensor : tensors) {
    if (byte_count(tensor) != tensor.bytes.size())
      throw ModelError("a tensor's shape does not match its bytes");
    put_number(tensor.name.size());
    put(tensor.name);
    put_number(std::size_t(tensor.type));
    put_number(tensor.shape.size());
    for (std::uint32_t length : tensor.shape) put_number(length);
    put(tensor.bytes);
  }
  put_number(checksum({file.data(), file.size()}));
  unpack_tensors({file.data(), file.size()});  // never hand out a file that cannot be read
  return file;
}

}  // namespace fercore
