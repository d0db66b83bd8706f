#include "face/network_reader.hpp"

#include <cstring>

#include "fercore/voting.hpp"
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
}

Network::Outputs NetworkReader::run(Region region, Scratch& scratch) const {
  const int area = side_ * side_, half = side_ / 2 * side_;
  const int first = region == kMouth ? half : 0, end = region == kEyes ? half : area;
  u8* levels = scratch.levels.take(area);
  std::memset(levels, kLevelMiddle, area);
  simd::kernels().standardise(scratch.crop.take(area) + first, end - first, levels + first);
  return network_.run(levels, side_, scratch.network);
}

Network::Outputs NetworkReader::look(const Pyramid& image, const Window& window, Scratch& scratch,
                                     Face& face) const {
  image.crop(window, side_, scratch.crop.take(side_ * side_));
  const Network::Outputs outputs = run(kWhole, scratch);
  face.eyes_visibility = logistic(-outputs.values[labels().size()]);
  face.mouth_visibility = logistic(-outputs.values[labels().size() + 1]);
  return outputs;
}

Scores NetworkReader::calibrated(Region region, const Network::Outputs& outputs) const {
  Scores scores;
  scores.count = int(labels().size());
  for (int label = 0; label < scores.count; ++label)
    scores.values[label] =
        sharpness_[region] * outputs.values[label] + offsets_[region * scores.count + label];
  softmax(scores.values.data(), scores.count);
  return scores;
}

void NetworkReader::score(const Pyramid& image, const Window& window, Scratch& scratch,
                          Face& face) const {
  face.scores = calibrated(kWhole, look(image, window, scratch, face));
  const bool eyes = face.eyes_visibility >= 0.5f, mouth = face.mouth_visibility >= 0.5f;
  if (eyes != mouth) {
    const Region visible = eyes ? kEyes : kMouth;
    face.scores = calibrated(visible, run(visible, scratch));
  } else if (!eyes) {
    std::fill_n(face.scores.values.begin(), face.scores.count, 1 / float(face.scores.count));
  }
}

RegionScores NetworkReader::regions(const Pyramid& image, const Window& window,
                                    Scratch& scratch) const {
  Face face;
  RegionScores result;
  result.whole = calibrated(kWhole, look(image, window, scratch, face));
  result.eyes = calibrated(kEyes, run(kEyes, scratch));
  result.mouth = calibrated(kMouth, run(kMouth, scratch));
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
  const u8* levels = look(image, window, scratch, face).last_hidden;
  for (std::size_t i = 0; i < embedding_scale_.size(); ++i)
    embedding[i] = levels[i] * embedding_scale_[i];
}

}  // namespace fercore
