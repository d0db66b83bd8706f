// Where the picture has changed since it was last searched. No face can have appeared elsewhere.
#pragma once

#include "face/finder.hpp"

namespace fercore {

class ChangeMap {
 public:
  // Takes the memory for frames of this size, in which everything counts as changed.
  void start(const Pyramid& frame, const FaceFinder& finder, int min_face);

  void watch(const Pyramid& frame);
  void mark_everything();

  // Narrows the band to its changed columns, which may be none, and takes it as searched.
  void narrow(Band& band);

 private:
  struct Level {
    int columns;
    std::vector<u8> seen;        // at two pixels a cell
    std::vector<Range> changed;  // columns, for each row of cells
  };

  int first_level_ = 0;
  std::vector<Level> levels_;
  Buffer<u8> marks_;
};

}  // namespace fercore
