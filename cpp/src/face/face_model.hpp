// The parts of a Model: a classifier for the scores, and a network that describes the rest of the
// face. In the built-in model they are one and the same.
#pragma once

#include <memory>

#include "face/user_classifier.hpp"

namespace fercore {

// How one face is to be read.
struct Reading {
  float sensitivity = 1;
  bool scores = true, regions = false;
  Prior prior = Prior::detected;
  bool crop = false;  // the window is a whole ready-made crop, which is not to be framed again
};

class FaceModel {
 public:
  // `fallback` describes faces if the file cannot. It may return null.
  FaceModel(const Fields& fields, std::uint32_t fingerprint, const FaceModel* (*fallback)());

  const Schema& schema() const { return *schema_; }

  // Even a user's gray features are taken from a colour crop, which rounds differently.
  bool uses_colour() const { return user_.has_value(); }

  bool has_network() const { return classifier_ != nullptr; }
  void require_network() const;
  const FaceNetwork& network() const;  // the classifier, which must not be a user's
  float least_likeness() const { return describer_ ? describer_->least_likeness() : 0; }

  // The window in which to read a face with these landmarks.
  Window reading_window(const Landmarks& landmarks) const;

  // Fills in a blank face, whose landmarks so far are the detector's.
  Verdict read(const Pyramid& image, const Window& window, const Reading& how, Scratch& scratch,
               Face& face) const;

  // Settles a close call by further readings around `window`, and returns what they changed.
  Correction settle(const Pyramid& image, const Window& window, const Reading& how,
                    Scratch& scratch, Face& face) const;
  void correct(const Correction& correction, const Reading& how, Face& face) const;

  // Sets the scores that the classifier alone gives for this very window.
  void classify(const Pyramid& image, const Window& window, const Reading& how, Scratch& scratch,
                Face& face) const;

  Mesh mesh(const Face& face) const;

  // Takes all the memory that reading a face in such an image can need.
  void reserve(const Pyramid& image, Scratch& scratch) const;

 private:
  void conclude(Face& face) const;

  std::shared_ptr<const FaceNetwork> classifier_, describer_;
  std::optional<UserClassifier> user_;
  std::optional<Schema> schema_;
  Landmarks framing_;  // the classifier's
};

}  // namespace fercore
