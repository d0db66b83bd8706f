// The face detector: a light network proposes, a tiny one screens out clutter, and a third confirms
// and places each face.
#pragma once

#include <optional>

#include "face/refiner.hpp"

namespace fercore {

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

  // Whether a proposal is worth a look wherever it is.
  bool is_firm(const Proposal& proposal, float leeway) const;

  // Places the proposal better and scores it anew, or marks it as dropped.
  void screen(const Pyramid& image, Proposal& proposal, float leeway, Scratch& scratch) const;

  // The face at about `guess`, marked as dropped if there is none. One that is `known` from the
  // last frame needs less evidence, and no second look if it has hardly moved.
  Detection confirm(const Pyramid& image, const Placement& guess, bool known, float leeway,
                    Scratch& scratch) const;

  // Whether the proposer, the refiner and the face network, by their logits, together make a new
  // face sure.
  bool agreed(float proposed, float refined, float presence) const;

 private:
  Network proposer_;
  float first_cell_, unit_size_, smallest_size_, proposal_logit_, firm_logit_, firm_screened_logit_;
  std::optional<Refiner> screener_;
  Refiner refiner_;
  float joint_logit_;
};

}  // namespace fercore
