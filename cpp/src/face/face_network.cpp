#include "face/face_network.hpp"

#include "face/framing.hpp"
#include "face/geometry.hpp"
#include "face/outputs.hpp"
#include "image/levels.hpp"
#include "probability.hpp"

namespace fercore {
namespace {

constexpr float kLeastGeometry = 0.5f;
constexpr float kWorthOversampling = 1.5f;  // image pixels to one of the crop
constexpr float kPresenceShareWhenFollowed = 0.5f, kLeastPresenceWhenDoubted = 0.97f;

// Quality is halved at this crop side in pixels, and at this standard deviation in gray levels.
// The second is far under that of any well-exposed face, however dark its skin.
constexpr float kHalfQualitySide = 20, kHalfQualityContrast = 4;

float saturating(float square, float half_way) { return square / (square + half_way * half_way); }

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
  load_experts(fields);
  if (fields.has("opinions.zooms") && labels > 1) load_opinions(fields.group("opinions"));
}

void FaceNetwork::load_embedding(const Fields& fields) {
  const int last = network_.layer_count() - 2;
  embedding_depth_ = last - fields.integer_or(last, "embedding.layer", std::max(last - 1, 0), last);
  embedding_scale_ =
      fields.floats("embedding.scale", network_.hidden_size(embedding_depth_, side_), 0, 1e6f);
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

void FaceNetwork::embed(const Network::Outputs& outputs, float* embedding) const {
  for (std::size_t i = 0; i < embedding_scale_.size(); ++i)
    embedding[i] = outputs.hidden[embedding_depth_][i] * embedding_scale_[i];
}

Mesh FaceNetwork::mesh(const MeshCode& code) const {
  return basis_ ? basis_->decode(code) : unknown_mesh();
}

}  // namespace fercore
