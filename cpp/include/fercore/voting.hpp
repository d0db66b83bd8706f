// The rule by which regions of a face agree on a label.
#pragma once

#include "fercore/export.h"

namespace fercore {

// The label with the most votes. `votes` has a label for each region, or -1 where it abstains.
// A tie goes to the highest probability summed over the voting regions, where `probabilities`
// (regions by labels) is not null; else to the vote of region `whole`; else to the earliest region.
// Returns -1 if none votes. Throws std::invalid_argument for a vote that is no label.
FERCORE_API int vote(const int* votes, int regions, const float* probabilities, int labels,
                     int whole);

}  // namespace fercore
