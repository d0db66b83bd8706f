// A network that looks at a guess upright, says whether it is a face, and places it better.
#pragma once

#include "face/detection.hpp"
#include "face/scratch.hpp"

namespace fercore {

class Refiner {
 public:
  explicit Refiner(const Fields& fields);

  Detection look(const Pyramid& image, const Placement& guess, Scratch& scratch) const;
  float least_logit() const { return least_logit_; }

 private:
  int side_, margin_;
  Network network_;
  float face_size_, unit_, least_logit_;
};

}  // namespace fercore
