#pragma once

#include "fercore/segmentation.hpp"
#include "image/rows.hpp"
#include "methods/arena.hpp"

namespace fercore {

// Non-zero pixels [x0, x1) of row y.
struct Run {
  int y, x0, x1, region;
};

// derbi(), which also lists each region's pixels if `runs` is not null.
ArenaVector<Region> find_regions(const Plane& mask, ArenaVector<Run>* runs);

}  // namespace fercore
