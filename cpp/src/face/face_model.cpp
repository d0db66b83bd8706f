#include "face/face_model.hpp"

#include "face/framing.hpp"
#include "face/outputs.hpp"

namespace fercore {

FaceModel::FaceModel(const Fields& fields, std::uint32_t fingerprint,
                     const FaceModel* (*fallback)()) {
  const std::string_view kind = fields.text("kind");
  const bool by_user = kind == "user" || kind == "taught";  // the second is its name in version 1
  fields.check(by_user || kind == "network", "kind", "is not that of an expression model");
  Schema::Names labels = fields.lines("labels", kMaxLabels);
  if (by_user)
    user_.emplace(fields, labels.size());
  else
    describer_ = classifier_ = std::make_shared<FaceNetwork>(fields);
  if (by_user || classifier_->gives_only_scores())
    if (const FaceModel* other = fallback()) describer_ = other->describer_;
  schema_.emplace(std::move(labels),
                  describer_ ? describer_->schema().columns() : Schema::Columns(), fingerprint);
  framing_ = load_framing(fields);
}

void FaceModel::require_network() const {
  require(has_network(),
          "only an expression network, such as the built-in one, has regions and an embedding");
}

const FaceNetwork& FaceModel::network() const {
  require_network();
  return *classifier_;
}

Window FaceModel::reading_window(const Landmarks& landmarks) const {
  return frame(landmarks, describer_ ? describer_->framing() : framing_);
}

void FaceModel::classify(const Pyramid& image, const Window& window, const Reading& how,
                         Scratch& scratch, Face& face) const {
  if (user_) return user_->score(image, window, scratch, face);
  classifier_->score(classifier_->look(image, window, scratch), how.sensitivity, how.regions,
                     scratch, face);
}

Verdict FaceModel::read(const Pyramid& image, const Window& window, const Reading& how,
                        Scratch& scratch, Face& face) const {
  Verdict verdict;
  Network::Outputs outputs{};
  if (describer_) {
    outputs = describer_->look(image, window, scratch);
    verdict = describer_->describe(outputs, window, how.prior, scratch, face);
  }
  if (how.regions) face.eyes_scores = face.mouth_scores = face.whole_scores = face.scores;  // NaN
  if (!how.scores || !verdict.legible) return verdict;

  const auto readable = [&] { return !user_ || user_->can_read(face); };
  if (!user_ && classifier_ == describer_)
    classifier_->score(outputs, how.sensitivity, how.regions, scratch, face);
  else if (readable())
    classify(image, how.crop ? window : steady_frame(face.landmarks, framing_), how, scratch, face);
  if (!readable()) set_unknown(face.scores);  // a user's model may have judged the covers itself
  conclude(face);
  return verdict;
}

Correction FaceModel::settle(const Pyramid& image, const Window& window, const Reading& how,
                             Scratch& scratch, Face& face) const {
  if (user_ || classifier_ != describer_) return {};
  const Correction correction =
      classifier_->reconsider(image, window, how.sensitivity, scratch, face);
  correct(correction, how, face);
  return correction;
}

void FaceModel::correct(const Correction& correction, const Reading& how, Face& face) const {
  if (correction.count == 0) return;
  classifier_->correct(correction, how.regions, face);
  conclude(face);
}

void FaceModel::conclude(Face& face) const {
  face.raw_scores = face.scores;
  schema_->roles().conclude(face);
  if (face.expression < 0) face.vote = -1;
}

Mesh FaceModel::mesh(const Face& face) const {
  return describer_ ? describer_->mesh(face.mesh_code) : unknown_mesh();
}

void FaceModel::reserve(const Pyramid& image, Scratch& scratch) const {
  const Window anywhere = Window::square({}, 32, 0);
  Face face = schema_->blank();
  Reading halves;
  halves.regions = true;
  if (describer_) {
    describer_->look(image, anywhere, scratch);
    describer_->reserve(scratch);
  }
  classify(image, anywhere, halves, scratch, face);
}

}  // namespace fercore
