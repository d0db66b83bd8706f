// The one pass over a frame, which the analyzer runs whole and the tracker in parts.
#pragma once

#include "face/face_model.hpp"
#include "face/finder.hpp"
#include "fercore/options.hpp"
#include "image/turn.hpp"

namespace fercore {

// The image with the analyzer's bit_depth, unless it states its own.
inline ImageView with_depth(ImageView image, int bit_depth) {
  if (image.bit_depth == 0) image.bit_depth = bit_depth;
  return image;
}

// A face in the upright frame, from its detection to its reading.
struct Sighting : Detection {
  Window window{};  // in which it is read

  // The window that its landmarks call for. It is a guess until the face is read.
  Window anchor{};

  bool known() const { return prior == Prior::followed; }

  float proposal_logit = 0;
  Prior prior = Prior::detected;
  bool refined = true;          // the detector has placed it in this frame
  bool held = false;            // its pixels have not changed, so neither has its window
  float least_size = 1;         // as a share of the usual least size
  std::int64_t continues = -1;  // the track whose picture was found again in this very place
  Correction correction{};      // kept while the face is held, so that its scores hold too
  Verdict verdict{};
};

class Search {
 public:
  // Starts on a frame, turned clockwise, with no sightings. All must outlive the search.
  void start(const FaceFinder& finder, const FaceModel& model, const AnalyzerOptions& options,
             const ImageView& image, int quarter_turns);

  // As start(), with the turn that the options give, or else the one that best shows faces.
  void start_upright(const FaceFinder& finder, const FaceModel& model,
                     const AnalyzerOptions& options, const ImageView& image);

  // Takes now all the memory that frames like this one can need.
  void reserve(int followed_faces);

  // The face at about `guess`, marked as dropped if there is none.
  Sighting confirm(const Placement& guess, bool known, int worker = 0);

  // The face in a caller's box, or failing that the box itself.
  Sighting confirm(const Box& box);

  // The bands of a part of the whole search, which runs from 0 to 1. They may be narrowed.
  std::vector<Band>& plan(double from, double to);

  // Looks in the planned bands for faces other than those sighted so far.
  void scan();

  // Leaves the distinct faces that are large enough: the known ones, then the others, each from
  // the largest down.
  void sift();

  // Reads the sightings, until `most` have proved to be faces. Leaves those and their `faces`,
  // largest first, and returns how many sightings it did not get to.
  std::size_t read_faces(const Reading& how, std::size_t most, std::vector<Face>& faces);

  // Reads every sighting, in order, whether or not it is a face.
  void read_all(const Reading& how, std::vector<Face>& faces);

  // Moves a face from the upright frame to the image as it was given.
  void unturn(Face& face) const;

  const Pyramid& pyramid() const { return pyramid_; }
  const ImageView& upright() const { return pyramid_.source().image(); }
  int quarter_turns() const { return quarter_turns_; }
  Scratch& scratch(int worker = 0) { return workers_[worker].scratch; }
  std::vector<Sighting>& sightings() { return sightings_; }

 private:
  struct Worker {
    Scratch scratch;
    std::vector<Proposal> proposals;
  };

  std::vector<Proposal>& propose();
  void thin_out(std::vector<Proposal>& proposals) const;
  void drop_sighted(std::vector<Proposal>& proposals) const;
  template <class Wanted>
  void examine(std::vector<Proposal>& proposals, const Wanted& wanted);
  bool worth_a_look(const Proposal& weak) const;
  float upright_evidence();
  void read(const Reading& how, std::size_t first, std::size_t end, std::vector<Face>& faces);
  bool larger(const Sighting& a, const Sighting& b) const;

  const FaceFinder* finder_ = nullptr;
  const FaceModel* model_ = nullptr;
  AnalyzerOptions options_;
  float leeway_ = 0;
  ImageView given_;
  int quarter_turns_ = 0;
  Turner turner_;
  Pyramid pyramid_;
  std::vector<Worker> workers_;
  std::vector<Band> bands_;
  bool ends_sweep_ = false;
  std::vector<Sighting> sightings_;
};

}  // namespace fercore
