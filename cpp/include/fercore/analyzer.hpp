// Photo in, faces and expressions out.
#pragma once

#include <vector>

#include "fercore/face.hpp"
#include "fercore/model.hpp"

namespace fercore {

constexpr int kAlignedSide = 128;
constexpr int kSmallestMinFace = 8;

struct AnalyzerOptions {
  int min_face = 32;  // in pixels, as sqrt(width * height); faces a fifth smaller may be reported
  int threads = 1;    // for one call; they end before it returns, and never change its result
};

// Immutable: any number of threads may call one Analyzer at once. Each calling thread keeps its
// working memory between calls. Bad arguments throw std::invalid_argument.
class FERCORE_API Analyzer {
 public:
  explicit Analyzer(const AnalyzerOptions& options = {});
  explicit Analyzer(Model model, const AnalyzerOptions& options = {});
  Analyzer(Model model, Detector detector, const AnalyzerOptions& options = {});

  const Model& model() const { return model_; }
  const Detector& detector() const { return detector_; }
  const AnalyzerOptions& options() const { return options_; }
  const std::vector<std::string>& labels() const { return model_.labels(); }

  // Every face, largest first. No face is an empty result.
  std::vector<Face> analyze(const ImageView& image) const;

  // One face for each of the caller's boxes, in their order. Each box must overlap the image.
  std::vector<Face> analyze(const ImageView& image, const std::vector<Box>& boxes) const;

  // The upright crop of each face, one after another: kAlignedSide squared bgr8 pixels each.
  std::vector<std::uint8_t> align(const ImageView& image,
                                  const std::vector<Landmarks>& faces) const;

  // The 2x3 matrix, by rows, from a face's crop (0 to 1 across it) to the image.
  std::array<float, 6> crop_to_image(const Landmarks& face) const;

  // The scores of a crop of any size, framed as align() frames it.
  Scores classify(const ImageView& crop) const;

  // The rest need an expression network, such as the built-in one, as the model.

  RegionScores classify_regions(const ImageView& crop) const;
  std::vector<RegionScores> regions(const ImageView& image,
                                    const std::vector<Landmarks>& faces) const;

  // Writes the network's last hidden layer: model().embedding_size() numbers.
  void embed(const ImageView& crop, float* embedding) const;

 private:
  Model model_;
  Detector detector_;
  AnalyzerOptions options_;
};

}  // namespace fercore
