// The face detector: a light network proposes, and a second confirms and places each face.
#pragma once

#include "face/scratch.hpp"
#include "fercore/face.hpp"

namespace fercore {

struct Placement {
  Point centre;
  float size, roll;  // sqrt(width * height), and clockwise radians
};

struct Proposal {
  Placement place;
  float logit;
  bool dropped = false;

  Box box() const;
};

struct Detection {
  Placement place;
  float logit;
  bool dropped = false;
  float aspect = 1;  // sqrt(width / height) of the upright face
  Landmarks landmarks{};

  Box box() const;  // may reach outside the image

  // Moves, turns and zooms it as the square `from` does to become `to`.
  void carry(const Window& from, const Window& to);
};

// A rectangle of proposer cells on one pyramid level. Level -1 is the image doubled.
struct Band {
  int level;
  Range rows, columns;
};

class FaceFinder {
 public:
  explicit FaceFinder(const Fields& fields);

  // By how many logits an analyzer's `threshold` lies under the detector's own.
  float leeway(float threshold) const;

  // The first and one past the last level on which to look for faces of `min_face` and up.
  Range levels(const Pyramid& image, int min_face) const;
  int first_level(int min_face) const;
  int cell_rows(const Pyramid& image, int level) const;
  int cell_columns(const Pyramid& image, int level) const;

  void propose(const Pyramid& image, Band band, Scratch& scratch, std::vector<Proposal>& proposals,
               float leeway = 0) const;

  bool is_firm(const Proposal& one, float leeway) const {
    return one.logit >= firm_logit_ - leeway;
  }

  // The face at about `guess`, marked as dropped if there is none. One that is `known` from the
  // last frame needs less evidence, and no second look if it has hardly moved.
  Detection confirm(const Pyramid& image, const Placement& guess, bool known, float leeway,
                    Scratch& scratch) const;

  // Whether the proposer, the refiner and the face network, by their logits, together make a new
  // face sure.
  bool agreed(float proposed, float refined, float presence) const;

 private:
  Detection refine(const Pyramid& image, const Placement& guess, Scratch& scratch) const;

  Network proposer_;
  float first_cell_, unit_size_, smallest_size_, proposal_logit_, firm_logit_;
  int side_, margin_;
  Network refiner_;
  float face_size_, unit_, face_logit_, joint_logit_;
};

}  // namespace fercore
