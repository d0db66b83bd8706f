// How a FaceNetwork comes to a face's scores: from the whole, from a half, or by further opinions.
#include <cstring>

#include "face/face_network.hpp"
#include "face/outputs.hpp"
#include "fercore/voting.hpp"
#include "probability.hpp"

namespace fercore {
namespace {

constexpr std::size_t kMostOpinions = 8;

Scores probabilities(Scores logits) {
  softmax(logits.values.data(), logits.count);
  return logits;
}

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

void FaceNetwork::load_experts(const Fields& file) {
  for (const auto& [region, name] :
       {std::pair(kEyes, "eyes"), {kMouth, "mouth"}, {kWhole, "whole"}}) {
    const Fields fields = file.group(name);
    if (!fields.has("layers")) continue;
    experts_[region] = Expert{Network(fields, side_), fields.integer_or(0, "symmetric", 0, 1) != 0};
    const Network& network = experts_[region]->network;
    const int rows = network.output_length(height_of(region));
    fields.check((region == kWhole || rows == 1) && network.output_channels() == expression_.size,
                 "layers", "do not give one row of outputs for each label");
  }
}

void FaceNetwork::load_opinions(const Fields& fields) {
  const std::size_t count = fields.tensor("zooms", TensorType::float32, 1).shape[0];
  fields.check(count <= kMostOpinions, "zooms", "is past the limit of 8");
  const std::vector<float> zooms = fields.floats("zooms", count, 0.5f, 2),
                           leads = fields.floats("leads", count, 0, 100);
  for (const int reader : fields.integers("readers", count, kNetwork, kHalves)) {
    fields.check((reader != kExpert || experts_[kWhole]) &&
                     (reader != kHalves || (experts_[kEyes] && experts_[kMouth])),
                 "readers", "names a network that the file lacks");
    opinions_.push_back({Reader(reader), zooms[opinions_.size()], leads[opinions_.size()]});
  }
  opinion_sharpness_ = fields.floats("sharpness", 2, 0, 100);
  opinion_offsets_ = fields.floats("offsets", 2 * expression_.size, -100, 100);
}

Scores FaceNetwork::calibrated(FaceRegion region, const float* logits, const Scores& lean) const {
  Scores scaled;
  scaled.count = expression_.size;
  for (int label = 0; label < scaled.count; ++label)
    scaled.values[label] =
        sharpness_[region] * logits[label] + offsets_[region * scaled.count + label] + lean[label];
  return probabilities(scaled);
}

Scores FaceNetwork::score_whole(const Network::Outputs& outputs, float sensitivity,
                                Scratch& scratch) const {
  scratch.lean = {};
  for (int label = 0; label < faint_.size; ++label)
    scratch.lean.values[label] = sensitivity * outputs.values[faint_.first + label];
  return calibrated(kWhole, outputs.values + expression_.first, scratch.lean);
}

Scores FaceNetwork::expert_logits(FaceRegion region, Scratch& scratch) const {
  const Expert& expert = *experts_[region];
  const u8* input = input_of(region, scratch) + (region == kMouth ? side_ / 2 * side_ : 0);
  const int height = height_of(region), rows = expert.network.output_length(height);
  const int views = expert.symmetric ? 1 : 2;
  Scores logits;
  logits.count = expression_.size;
  for (int mirrored = 0; mirrored < views; ++mirrored) {
    const Network::Outputs outputs =
        expert.network.run(side_, height, {0, rows}, scratch.network, [&](int y, u8* row) {
          std::memcpy(row, input + y * side_, side_);
          if (mirrored) std::reverse(row, row + side_);
        });
    const int places = rows * outputs.width;
    for (int place = 0; place < places; ++place)
      for (int label = 0; label < logits.count; ++label)
        logits.values[label] +=
            outputs.at(place % outputs.width, place / outputs.width)[label] / float(views * places);
  }
  return logits;
}

Scores FaceNetwork::score_half(FaceRegion region, Scratch& scratch) const {
  if (experts_[region]) return calibrated(region, expert_logits(region, scratch).data());
  const Network::Outputs outputs = network_.run(input_of(region, scratch), side_, scratch.network);
  return calibrated(region, outputs.values + expression_.first);
}

void FaceNetwork::score(const Network::Outputs& outputs, float sensitivity, bool regions,
                        Scratch& scratch, Face& face) const {
  judge_covers(outputs, face);
  face.scores = score_whole(outputs, sensitivity, scratch);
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

Scores FaceNetwork::ask(Reader reader, float sensitivity, Scratch& scratch) const {
  if (reader == kNetwork)
    return score_whole(network_.run(input_of(kWhole, scratch), side_, scratch.network), sensitivity,
                       scratch);
  Scores logits = expert_logits(reader == kHalves ? kEyes : kWhole, scratch);
  const Scores lower = reader == kHalves ? expert_logits(kMouth, scratch) : Scores();
  const int row = reader - kExpert;
  for (int label = 0; label < logits.count; ++label)
    logits.values[label] = opinion_sharpness_[row] * (logits[label] + lower[label]) +
                           opinion_offsets_[row * logits.count + label] + scratch.lean[label];
  return probabilities(logits);
}

Correction FaceNetwork::reconsider(const Pyramid& image, const Window& window, float sensitivity,
                                   Scratch& scratch, const Face& face) const {
  const std::optional<FaceRegion> region = free_region(face);
  if (opinions_.empty() || !region || std::isnan(face.scores[0])) return {};
  const Scores first = logarithms(face.scores);
  Scores mean = first;
  float weights = 1;
  for (const Opinion& opinion : opinions_) {
    const float lead = lead_of(mean);
    if (lead >= opinion.lead) break;
    // It fades in, so that scores do not jump where a call becomes close.
    const float weight = std::min(2 * (1 - lead / opinion.lead), 1.f);
    cut(image, window.zoomed(opinion.zoom), scratch);
    const Scores said = logarithms(region == kWhole ? ask(opinion.reader, sensitivity, scratch)
                                                    : score_half(*region, scratch));
    weights += weight;
    for (int label = 0; label < mean.count; ++label)
      mean.values[label] += (said[label] - mean[label]) * weight / weights;
  }
  for (int label = 0; label < mean.count; ++label) mean.values[label] -= first[label];
  return weights > 1 ? mean : Correction();
}

void FaceNetwork::correct(const Correction& correction, bool regions, Face& face) const {
  const std::optional<FaceRegion> region = free_region(face);
  if (!region || std::isnan(face.scores[0])) return;
  Scores logits = logarithms(face.scores);
  for (int label = 0; label < correction.count; ++label) logits.values[label] += correction[label];
  face.scores = probabilities(logits);
  if (!regions) return;
  scores_of(*region, face) = face.scores;
  count_votes(face);
}

void FaceNetwork::reserve(Scratch& scratch) const {
  if (experts_[kWhole]) expert_logits(kWhole, scratch);
}

}  // namespace fercore
