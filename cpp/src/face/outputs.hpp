// The fields of a Face, reached through their entries in kOutputs.
#pragma once

#include <cstring>
#include <string_view>

#include "fercore/face.hpp"

namespace fercore {

constexpr bool outputs_cover_face() {
  std::size_t end = 0;
  for (const Output& output : kOutputs) {
    if (output.offset != end) return false;
    end += output.bytes;
  }
  return sizeof(Face) - end < alignof(Face);
}
static_assert(outputs_cover_face(), "kOutputs must list every field of Face, in order");

inline const Output* find_output(std::string_view name) {
  for (const Output& output : kOutputs)
    if (name == output.name) return &output;
  return nullptr;
}

// The most numbers that the field holds.
constexpr int capacity(const Output& output) {
  if (output.type == Output::Type::int64) return 1;
  return int(output.bytes / sizeof(float)) - (output.type == Output::Type::values);
}

inline float* numbers(Face& face, const Output& output) {
  return reinterpret_cast<float*>(reinterpret_cast<char*>(&face) + output.offset);
}
inline const float* numbers(const Face& face, const Output& output) {
  return numbers(const_cast<Face&>(face), output);
}

// How many of them are in use.
inline int count(const Face& face, const Output& output) {
  int used = capacity(output);
  if (output.type == Output::Type::values)
    std::memcpy(&used, numbers(face, output) + used, sizeof used);
  return used;
}

inline void set_unknown(Face& face, const Output& output, int used) {
  std::fill_n(numbers(face, output), used, kUnknown);
  if (output.type == Output::Type::values)
    std::memcpy(numbers(face, output) + capacity(output), &used, sizeof used);
}

template <int Capacity>
void set_unknown(Values<Capacity>& list) {
  std::fill_n(list.values.begin(), list.count, kUnknown);
}

}  // namespace fercore
