// What the parts of the benchmark program share. Each part prints JSON, with times in seconds.
#pragma once

#include <chrono>

#include "fercore/fercore.hpp"
#include "photo.hpp"

namespace fercore::bench {

using testing::Photo;

constexpr double kFrameRate = 30;

template <class Work>
double seconds_of(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void serve_features(const Photo& crop, const std::vector<Photo>& frames);
void print_convolutions();

}  // namespace fercore::bench
