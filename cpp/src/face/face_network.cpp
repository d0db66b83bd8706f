#include "face/face_network.hpp"

#include <cstring>

#include "face/framing.hpp"
#include "face/geometry.hpp"
#include "face/outputs.hpp"
#include "fercore/voting.hpp"
#include "image/levels.hpp"
#include "probability.hpp"

namespace fercore {
namespace {

constexpr std::size_t kMostOpinions = 8;
constexpr float kLeastGeometry = 0.5f;
constexpr float kWorthOversampling = 1.5f;  // image pixels to one of the crop
constexpr float kPresenceShareWhenFollowed = 0.5f, kLeastPresenceWhenDoubted = 0.97f;

// Quality is halved at this crop side in pixels, and at this standard deviation in gray levels.
// The second is far under that of any well-exposed face, however dark its skin.
constexpr float kHalfQualitySide = 20, kHalfQualityContrast = 4;

float saturating(float square, float half_way) { return square / (square + half_way * half_way); }

// The part of a face that gives its scores, if any is free.
std::optional<FaceRegion> free_region(const Face& face) {
  const bool eyes = face.eyes_visibility >= kLeastVisibility,
             mouth = face.mouth_visibility >= kLeastVisibility;
  if (!eyes && !mouth) return {};
  return eyes && mouth ? kWhole : eyes ? kEyes : kMouth;
}

Scores& scores_of(FaceRegion region, Face& face) {
  return region == kWhole  ? face.whole_scores
         : region == kEyes ? face.eyes_scores
                           : face.mouth_scores;
}

void count_votes(Face& face) {
  const int votes[] = {face.eyes_visibility >= kLeastVisibility ? face.eyes_scores.best() : -1,
                       face.mouth_visibility >= kLeastVisibility ? face.mouth_scores.best() : -1,
                       face.whole_scores.best()};
  float probabilities[3 * kMaxLabels], *next = probabilities;
  for (const Scores* scores : {&face.eyes_scores, &face.mouth_scores, &face.whole_scores})
    next = std::copy(scores->begin(), scores->end(), next);
  face.vote = vote(votes, 3, probabilities, face.whole_scores.count, kWhole);
}

// In double, so that maths libraries agree once it is rounded.
Scores logarithms(Scores scores) {
  for (int label = 0; label < scores.count; ++label)
    scores.values[label] = float(std::log(std::max(double{scores[label]}, 1e-30)));
  return scores;
}

float lead_of(Scores logits) {
  float* const first = logits.values.data();
  std::partial_sort(first, first + 2, first + logits.count, std::greater<>());
  return first[0] - first[1];
}

}  // namespace

Landmarks load_framing(const Fields& fields) {
  const std::vector<float> numbers = fields.floats("crop.landmarks", 10, 0, 1);
  Landmarks points;
  for (std::size_t i = 0; i < points.size(); ++i) points[i] = {numbers[2 * i], numbers[2 * i + 1]};
  fields.check(face_height(points) > 0.2, "crop.landmarks", "are too close together");
  return centred(points);
}

FaceNetwork::FaceNetwork(const Fields& fields)
    : schema_(fields.lines("labels", kMaxLabels)),
      heads_(fields, int(schema_.labels().size())),
      framing_(load_framing(fields)),
      side_(fields.integer("crop.side", 8, kMaxCropSide)),
      margin_(fields.integer_or(0, "crop.margin", 0, side_ / 3)),
      oversampled_(fields.integer_or(0, "crop.oversampled", 0, 1)),
      network_(fields.group("network"), side_),
      sharpness_(fields.floats("calibration.sharpness", 3, 0, 100)),
      offsets_(fields.floats("calibration.offsets", 3 * schema_.labels().size(), -100, 100)),
      least_presence_(fields.number_or(0, "presence.least", 0, 1)),
      least_quality_(fields.number_or(0, "quality.least", 0, 1)),
      least_likeness_(fields.number_or(0, "likeness.least", -1, 1)) {
  schema_ = Schema(schema_.labels(), heads_.columns());
  fields.check(
      network_.output_length(side_) == 1 && network_.output_channels() == heads_.total_size(),
      "network", "does not give one output for each number of its heads");

  using Kind = Head::Activation;
  const int labels = int(schema_.labels().size());
  expression_ = heads_.find(fields, "expression", labels, labels, Kind::softmax);
  faint_ = heads_.find(fields, "faint", labels, labels, Kind::linear);
  covered_ = heads_.find(fields, "covered", 2, 2, Kind::logistic);
  presence_ = heads_.find(fields, "presence", 1, 1, Kind::logistic);
  geometry_ = heads_.find(fields, "geometry", 1, 1, Kind::logistic);
  landmarks_ = heads_.find(fields, "landmarks", 10, 10, Kind::linear);
  mesh_ = heads_.find(fields, "mesh", 1, kMaxMeshWeights, Kind::linear);
  likeness_ = heads_.find(fields, "likeness", 2, int(Likeness().values.size()), Kind::unit);
  fields.check(expression_ && covered_, "heads", "lacks 'expression' or 'covered'");
  if (mesh_ && fields.has("mesh.basis")) basis_.emplace(fields.group("mesh"), mesh_.size);
  load_embedding(fields);
  if (fields.has("opinions.zooms") && labels > 1) load_opinions(fields.group("opinions"));

  if (!fields.has("eyes.layers")) return;
  eyes_.emplace(fields.group("eyes"), side_);
  eyes_symmetric_ = fields.integer_or(0, "eyes.symmetric", 0, 1);
  fields.check(eyes_->output_length(side_ / 2) == 1 && eyes_->output_channels() == labels, "eyes",
               "does not give one row of outputs for each label");
}

void FaceNetwork::load_embedding(const Fields& fields) {
  const int last = network_.layer_count() - 2;
  embedding_depth_ = last - fields.integer_or(last, "embedding.layer", std::max(last - 1, 0), last);
  embedding_scale_ =
      fields.floats("embedding.scale", network_.hidden_size(embedding_depth_, side_), 0, 1e6f);
}

void FaceNetwork::load_opinions(const Fields& fields) {
  const std::size_t count = fields.tensor("zooms", TensorType::float32, 1).shape[0];
  fields.check(count <= kMostOpinions, "zooms", "is past the limit of 8");
  zooms_ = fields.floats("zooms", count, 0.5f, 2);
  leads_ = fields.floats("leads", count, 0, 100);
}

const u8* FaceNetwork::input_of(FaceRegion region, Scratch& scratch) const {
  const int area = side_ * side_, half = side_ / 2;
  const int first = region == kMouth ? half : 0, end = region == kEyes ? half : side_;
  u8* input = scratch.input.take(area);
  standardise(scratch.crop.take(area), side_, first, end, margin_, input);
  return input;
}

void FaceNetwork::cut(const Pyramid& image, const Window& window, Scratch& scratch) const {
  u8* crop = scratch.crop.take(side_ * side_);
  u8* doubled = scratch.doubled.take(oversampled_ ? 4 * side_ * side_ : 0);
  // Shrunk in one step, fine detail aliases, and the scores move with the pixel grid.
  if (oversampled_ && side_of(window) > kWorthOversampling * float(side_)) {
    image.crop(window, 2 * side_, doubled);
    simd::kernels().halve({doubled, 2 * side_, 2 * side_, 2 * side_}, crop);
  } else {
    image.crop(window, side_, crop);
  }
}

Network::Outputs FaceNetwork::look(const Pyramid& image, const Window& window,
                                   Scratch& scratch) const {
  cut(image, window, scratch);
  return network_.run(input_of(kWhole, scratch), side_, scratch.network);
}

void FaceNetwork::judge_covers(const Network::Outputs& outputs, Face& face) const {
  face.eyes_visibility = logistic(-outputs.values[covered_.first + kEyes]);
  face.mouth_visibility = logistic(-outputs.values[covered_.first + kMouth]);
}

// What standardising hides from the network: how few pixels and gray levels the face has.
float FaceNetwork::clarity(const Window& window, Scratch& scratch) const {
  const u8* crop = scratch.crop.take(side_ * side_);
  std::uint32_t sum = 0, squares = 0, pixels = 0;
  for (int y = margin_; y < side_ - margin_; y += 2, pixels += side_ - 2 * margin_)
    for (int x = margin_; x < side_ - margin_; ++x) {
      const std::uint16_t gray = crop[y * side_ + x];
      sum += gray, squares += std::uint16_t(gray * gray);
    }
  const double mean = double(sum) / pixels;
  const float variance = std::max(float(double(squares) / pixels - mean * mean), 0.f);
  const float side = side_of(window);
  return saturating(side * side, kHalfQualitySide) * saturating(variance, kHalfQualityContrast);
}

Verdict FaceNetwork::describe(const Network::Outputs& outputs, const Window& window, Prior prior,
                              Scratch& scratch, Face& face) const {
  const float* values = outputs.values;
  Verdict verdict;
  if (presence_) verdict.presence = values[presence_.first];
  float least = least_presence_;
  if (prior == Prior::followed) least *= kPresenceShareWhenFollowed;
  if (prior == Prior::doubted) least = std::max(least, kLeastPresenceWhenDoubted);
  if (presence_ && presence_.value(values) < least) {
    verdict.present = verdict.legible = false;
    face.quality = 0;
    return verdict;
  }
  judge_covers(outputs, face);
  // Hands alone look like a face behind hands.
  if (std::max(face.eyes_visibility, face.mouth_visibility) < kLeastVisibility)
    verdict.presence = std::min(verdict.presence, 0.f);
  const bool trusted = !geometry_ || geometry_.value(values) >= kLeastGeometry;
  const bool shown[] = {trusted && face.eyes_visibility >= kLeastVisibility,
                        trusted && face.mouth_visibility >= kLeastVisibility};
  for (const Head& head : heads_.all()) {
    if (!head.field || (!trusted && head.field->type == Output::Type::values)) continue;
    float* field = numbers(face, *head.field);
    head.activate(values, field);
    for (std::size_t i = 0; i < head.regions.size(); ++i)
      if (!shown[head.regions[i]]) field[i] = kUnknown;
  }
  if (!std::isnan(face.pose.roll)) face.pose.roll += float(tilt_of(window) * kDegreesPerRadian);
  if (!std::isnan(face.quality)) face.quality *= clarity(window, scratch);
  verdict.legible = !(face.quality < least_quality_);

  verdict.placed = trusted && landmarks_;
  for (std::size_t i = 0; verdict.placed && i < face.landmarks.size(); ++i) {
    const float* point = values + landmarks_.first + 2 * i;
    face.landmarks[i] = window.at(std::clamp(point[0], -1.f, 1.f), std::clamp(point[1], -1.f, 1.f));
  }
  if (trusted && basis_) face.mesh_code = basis_->encode(values + mesh_.first, window);
  verdict.likeness.count = likeness_.size;
  likeness_.activate(values, verdict.likeness.values.data());
  return verdict;
}

Scores FaceNetwork::calibrated(FaceRegion region, const float* logits, const float* faint,
                               float sensitivity) const {
  Scores scores;
  scores.count = expression_.size;
  for (int label = 0; label < scores.count; ++label) {
    float& logit = scores.values[label];
    logit = sharpness_[region] * logits[label] + offsets_[region * scores.count + label];
    if (faint) logit += sensitivity * faint[label];
  }
  softmax(scores.values.data(), scores.count);
  return scores;
}

Scores FaceNetwork::score_whole(const Network::Outputs& outputs, float sensitivity) const {
  return calibrated(kWhole, outputs.values + expression_.first,
                    faint_ ? outputs.values + faint_.first : nullptr, sensitivity);
}

Scores FaceNetwork::score_half(FaceRegion region, Scratch& scratch) const {
  const u8* input = input_of(region, scratch);
  if (region != kEyes || !eyes_)
    return calibrated(region,
                      network_.run(input, side_, scratch.network).values + expression_.first);
  // Half a face costs half as much, which pays for a second opinion on its mirror image.
  float logits[kMaxLabels] = {};
  const int views = eyes_symmetric_ ? 1 : 2;
  for (int mirrored = 0; mirrored < views; ++mirrored) {
    const Network::Outputs outputs =
        eyes_->run(side_, side_ / 2, {0, 1}, scratch.network, [&](int y, u8* row) {
          std::memcpy(row, input + y * side_, side_);
          if (mirrored) std::reverse(row, row + side_);
        });
    for (int column = 0; column < outputs.width; ++column)
      for (int label = 0; label < expression_.size; ++label)
        logits[label] += outputs.at(column, 0)[label] / float(views * outputs.width);
  }
  return calibrated(kEyes, logits);
}

void FaceNetwork::score(const Network::Outputs& outputs, float sensitivity, bool regions,
                        Scratch& scratch, Face& face) const {
  judge_covers(outputs, face);
  face.scores = score_whole(outputs, sensitivity);
  if (regions) {
    face.whole_scores = face.scores;
    face.eyes_scores = score_half(kEyes, scratch);
    face.mouth_scores = score_half(kMouth, scratch);
    count_votes(face);
  }
  const std::optional<FaceRegion> region = free_region(face);
  if (!region)
    set_unknown(face.scores);
  else if (region != kWhole)
    face.scores = regions ? scores_of(*region, face) : score_half(*region, scratch);
}

Correction FaceNetwork::reconsider(const Pyramid& image, const Window& window, float sensitivity,
                                   Scratch& scratch, const Face& face) const {
  const std::optional<FaceRegion> region = free_region(face);
  if (zooms_.empty() || !region || std::isnan(face.scores[0])) return {};
  const Scores first = logarithms(face.scores);
  Scores mean = first;
  std::size_t asked = 0;
  for (; asked < zooms_.size() && lead_of(mean) < leads_[asked]; ++asked) {
    const Window other = window.zoomed(zooms_[asked]);
    if (region != kWhole) cut(image, other, scratch);
    const Scores said =
        logarithms(region == kWhole ? score_whole(look(image, other, scratch), sensitivity)
                                    : score_half(*region, scratch));
    for (int label = 0; label < mean.count; ++label)
      mean.values[label] += (said[label] - mean[label]) / float(asked + 2);
  }
  for (int label = 0; label < mean.count; ++label) mean.values[label] -= first[label];
  return asked ? mean : Correction();
}

void FaceNetwork::correct(const Correction& correction, bool regions, Face& face) const {
  const std::optional<FaceRegion> region = free_region(face);
  if (!region || std::isnan(face.scores[0])) return;
  face.scores = logarithms(face.scores);
  for (int label = 0; label < correction.count; ++label)
    face.scores.values[label] += correction[label];
  softmax(face.scores.values.data(), face.scores.count);
  if (!regions) return;
  scores_of(*region, face) = face.scores;
  count_votes(face);
}

void FaceNetwork::embed(const Network::Outputs& outputs, float* embedding) const {
  for (std::size_t i = 0; i < embedding_scale_.size(); ++i)
    embedding[i] = outputs.hidden[embedding_depth_][i] * embedding_scale_[i];
}

Mesh FaceNetwork::mesh(const MeshCode& code) const {
  return basis_ ? basis_->decode(code) : unknown_mesh();
}

}  // namespace fercore
