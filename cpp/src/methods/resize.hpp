#pragma once

#include "image/rows.hpp"

namespace fercore {

// Which of `from` pixels each of `to` pixels copies. The double inversion is OpenCV's rounding.
class NearestIndex {
 public:
  NearestIndex(int from, int to) : step_(1 / (double(to) / from)), last_(from - 1) {}
  int operator()(int index) const { return std::min(int(index * step_), last_); }

 private:
  double step_;
  int last_;
};

}  // namespace fercore
