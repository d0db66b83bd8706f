#pragma once

#include <cstdint>
#include <string_view>

namespace fercore {

// CRC-32, as zlib computes it.
std::uint32_t checksum(std::string_view bytes);

}  // namespace fercore
