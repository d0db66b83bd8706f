#include "face/network_reader.hpp"

#include <cstring>

#include "fercore/voting.hpp"
#include "image/levels.hpp"
#include "probability.hpp"

namespace fercore {

NetworkReader::NetworkReader(const Fields& fields)
    : Reader(fields),
      side_(fields.integer("crop.side", 8, kMaxCropSide)),
      network_(fields.group("network"), side_),
      sharpness_(fields.floats("calibration.sharpness", 3, 0, 100)),
      offsets_(fields.floats("calibration.offsets", 3 * labels().size(), -100, 100)),
      embedding_scale_(fields.floats("embedding.scale", embedding_size(), 0, 1e6f)) {
  fields.check(
      network_.output_length(side_) == 1 && network_.output_channels() == int(labels().size()) + 2,
      "network", "does not give one output for each label and two for visibility");
  if (!fields.has("eyes.layers")) return;
  eyes_.emplace(fields.group("eyes"), side_);
  fields.check(
      eyes_->output_length(side_ / 2) == 1 && eyes_->output_channels() == int(labels().size()),
      "eyes", "does not give one row of outputs for each label");
}

const u8* NetworkReader::levels_of(Region region, Scratch& scratch) const {
  const int area = side_ * side_, half = side_ / 2;
  const int first = region == kMouth ? half : 0, end = region == kEyes ? half : side_;
  u8* levels = scratch.levels.take(area);
  standardise(scratch.crop.take(area), side_, first, end, 0, levels);
  return levels;
}

Scores NetworkReader::score_half(Region region, Scratch& scratch) const {
  const u8* levels = levels_of(region, scratch);
  if (region != kEyes || !eyes_)
    return calibrated(region, network_.run(levels, side_, scratch.network).values);
  // Half a face costs half as much, which pays for a second opinion on its mirror image.
  float logits[kMaxLabels] = {};
  for (const bool mirrored : {false, true}) {
    const Network::Outputs outputs =
        eyes_->run(side_, side_ / 2, {0, 1}, scratch.network, [&](int y, u8* row) {
          std::memcpy(row, levels + y * side_, side_);
          if (mirrored) std::reverse(row, row + side_);
        });
    for (int column = 0; column < outputs.width; ++column)
      for (std::size_t label = 0; label < labels().size(); ++label)
        logits[label] += outputs.at(column, 0)[label] / float(2 * outputs.width);
  }
  return calibrated(kEyes, logits);
}

Network::Outputs NetworkReader::look(const Pyramid& image, const Window& window, Scratch& scratch,
                                     Face& face) const {
  image.crop(window, side_, scratch.crop.take(side_ * side_));
  const Network::Outputs outputs = network_.run(levels_of(kWhole, scratch), side_, scratch.network);
  face.eyes_visibility = logistic(-outputs.values[labels().size()]);
  face.mouth_visibility = logistic(-outputs.values[labels().size() + 1]);
  return outputs;
}

Scores NetworkReader::calibrated(Region region, const float* logits) const {
  Scores scores;
  scores.count = int(labels().size());
  for (int label = 0; label < scores.count; ++label)
    scores.values[label] =
        sharpness_[region] * logits[label] + offsets_[region * scores.count + label];
  softmax(scores.values.data(), scores.count);
  return scores;
}

void NetworkReader::score(const Pyramid& image, const Window& window, Scratch& scratch,
                          Face& face) const {
  face.scores = calibrated(kWhole, look(image, window, scratch, face).values);
  const bool eyes = face.eyes_visibility >= 0.5f, mouth = face.mouth_visibility >= 0.5f;
  if (eyes != mouth) {
    face.scores = score_half(eyes ? kEyes : kMouth, scratch);
  } else if (!eyes) {
    std::fill_n(face.scores.values.begin(), face.scores.count, 1 / float(face.scores.count));
  }
}

RegionScores NetworkReader::regions(const Pyramid& image, const Window& window,
                                    Scratch& scratch) const {
  Face face;
  RegionScores result;
  result.whole = calibrated(kWhole, look(image, window, scratch, face).values);
  result.eyes = score_half(kEyes, scratch);
  result.mouth = score_half(kMouth, scratch);
  result.eyes_visibility = face.eyes_visibility;
  result.mouth_visibility = face.mouth_visibility;

  const int votes[] = {face.eyes_visibility >= 0.5f ? result.eyes.best() : -1,
                       face.mouth_visibility >= 0.5f ? result.mouth.best() : -1,
                       result.whole.best()};
  float probabilities[3 * kMaxLabels], *next = probabilities;
  for (const Scores* scores : {&result.eyes, &result.mouth, &result.whole})
    next = std::copy(scores->begin(), scores->end(), next);
  result.vote = vote(votes, 3, probabilities, result.whole.count, kWhole);
  return result;
}

void NetworkReader::embed(const Pyramid& image, const Window& window, Scratch& scratch,
                          float* embedding, Face& face) const {
  const u8* levels = look(image, window, scratch, face).hidden[0];
  for (std::size_t i = 0; i < embedding_scale_.size(); ++i)
    embedding[i] = levels[i] * embedding_scale_[i];
}

}  // namespace fercore
