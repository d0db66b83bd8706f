// A face's outputs over time, each smoothed as its entry in kOutputs says.
#pragma once

#include "fercore/face.hpp"

namespace fercore {

// Moves `face` towards `previous`, its smoothed self of `elapsed` seconds ago. NaN is never mixed
// in, nor covered up. `scores_weight` is the share that the new scores keep.
void smooth(const Face& previous, double elapsed, float scores_weight, Face& face);

}  // namespace fercore
