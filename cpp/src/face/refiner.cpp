#include "face/refiner.hpp"

#include "face/framing.hpp"
#include "image/levels.hpp"

namespace fercore {

Refiner::Refiner(const Fields& fields)
    : side_(fields.integer("side", 24, kMaxCropSide)),
      margin_(fields.integer_or(0, "margin", 0, side_ / 3)),
      network_(fields, side_),
      face_size_(fields.number("face_size", 8, kMaxCropSide)),
      unit_(fields.number("unit", 0, kMaxCropSide)),
      least_logit_(fields.number("threshold", -20, 20)) {
  constexpr int kRefinerOutputs = 15;
  fields.check(network_.output_length(side_) == 1 && network_.output_channels() == kRefinerOutputs,
               "layers", "do not give fifteen outputs");
}

Detection Refiner::look(const Pyramid& image, const Placement& guess, Scratch& scratch) const {
  const Window window =
      Window::square(guess.centre, guess.size * float(side_) / face_size_, guess.roll);
  const int area = side_ * side_;
  u8 *crop = scratch.crop.take(area), *input = scratch.input.take(area);
  image.crop(window, side_, crop);
  standardise(crop, side_, 0, side_, margin_, input);
  const float* outputs = network_.run(input, side_, scratch.network).values;

  const auto point = [&](const float* offsets) {
    return window.at(bounded(offsets[0] * unit_ / float(side_), 1),
                     bounded(offsets[1] * unit_ / float(side_), 1));
  };
  Detection face{{point(outputs + 1), guess.size * growth((outputs[3] + outputs[4]) / 8), 0},
                 outputs[0]};
  face.aspect = growth((outputs[3] - outputs[4]) / 8);
  for (std::size_t i = 0; i < face.landmarks.size(); ++i)
    face.landmarks[i] = point(outputs + 5 + 2 * i);
  face.place.roll = roll_of(face.landmarks);
  return face;
}

}  // namespace fercore
