// What every expression model does: frame a face, and score what the frame shows.
#pragma once

#include "face/scratch.hpp"
#include "fercore/face.hpp"

namespace fercore {

class NetworkReader;

class Reader {
 public:
  explicit Reader(const Fields& fields);
  virtual ~Reader() = default;

  const std::vector<std::string>& labels() const { return labels_; }
  virtual bool uses_colour() const { return false; }
  virtual const NetworkReader* network() const { return nullptr; }

  // The window that puts these landmarks nearest to where the model expects them.
  Window frame(const Landmarks& landmarks) const;

  // Where the model expects the landmarks of a face that `window` frames.
  Landmarks landmarks(const Window& window) const;

  // Sets the face's scores and visibilities.
  void read(const Pyramid& image, const Window& window, Scratch& scratch, Face& face) const {
    score(image, window, scratch, face);
    face.raw_scores = face.scores;
  }

 private:
  virtual void score(const Pyramid& image, const Window& window, Scratch& scratch,
                     Face& face) const = 0;

  std::vector<std::string> labels_;
  Landmarks template_;  // in crop coordinates from -0.5 to 0.5
};

}  // namespace fercore
