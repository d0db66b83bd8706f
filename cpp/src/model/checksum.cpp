#include "model/checksum.hpp"

#include <array>

namespace fercore {
namespace {

constexpr int kStep = 16;  // bytes at a time: the built-in models are checked at every start

// [n][byte] is the remainder of `byte` followed by n zero bytes.
constexpr auto kRemainders = [] {
  std::array<std::array<std::uint32_t, 256>, kStep> tables{};
  for (std::uint32_t byte = 0; byte < 256; ++byte) {
    std::uint32_t remainder = byte;
    for (int zeros = 0; zeros < kStep; ++zeros) {
      for (int bit = 0; bit < 8; ++bit) remainder = remainder >> 1 ^ (remainder & 1) * 0xEDB88320u;
      tables[zeros][byte] = remainder;
    }
  }
  return tables;
}();

}  // namespace

std::uint32_t checksum(std::string_view bytes) {
  std::uint32_t crc = ~0u;
  for (; bytes.size() >= kStep; bytes.remove_prefix(kStep)) {
    std::uint32_t next = 0;
#pragma GCC unroll 16
    for (int i = kStep - 1; i >= 0; --i)
      next ^= kRemainders[kStep - 1 - i][std::uint8_t(bytes[i] ^ (i < 4 ? crc >> 8 * i : 0))];
    crc = next;
  }
  for (char byte : bytes) crc = crc >> 8 ^ kRemainders[0][std::uint8_t(byte ^ crc)];
  return ~crc;
}

}  // namespace fercore
