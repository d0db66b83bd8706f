// The search of one frame, which the analyzer runs whole and the tracker in parts.
#pragma once

#include "face/change_map.hpp"
#include "fercore/analyzer.hpp"

namespace fercore {

// The share of their union that two boxes have in common.
float overlap(const Box& a, const Box& b);

Box clipped(const Box& box, const ImageView& image);

class Search {
 public:
  // Starts on a frame, with no detections. Both arguments must outlive the search.
  void start(const Analyzer& analyzer, const ImageView& image);

  // Takes now all the memory that frames like this one can need.
  void reserve(int followed_faces);

  // Looks where a face was, and returns whether it is there.
  bool follow(const Pose& guess, bool known);

  // Looks for other faces in a part of the whole search, which runs from 0 to 1.
  // With `changes`, only where they are.
  void scan(double from, double to, ChangeMap* changes = nullptr);

  // The distinct faces found so far, largest first.
  std::vector<Detection>& finish();

  // Turns detections into faces, with their expressions.
  void read(std::vector<Face>& faces);

  const Pyramid& pyramid() const { return pyramid_; }
  Scratch& scratch(int worker = 0) { return workers_[worker].scratch; }
  std::vector<Detection>& detections() { return detections_; }

 private:
  struct Worker {
    Scratch scratch;
    std::vector<Proposal> proposals;
  };

  void plan_bands(double from, double to);

  const Analyzer* analyzer_ = nullptr;
  Pyramid pyramid_;
  std::vector<Worker> workers_;
  std::vector<Band> bands_;
  std::vector<Detection> detections_;
};

}  // namespace fercore
