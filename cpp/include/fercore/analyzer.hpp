// Photo in, faces and expressions out.
#pragma once

#include <vector>

#include "fercore/baseline.hpp"
#include "fercore/model.hpp"
#include "fercore/options.hpp"

namespace fercore {

constexpr int kAlignedSide = 128;

// What one call asks for beyond the usual. Nothing that it points to is kept.
struct Request {
  bool regions = false;                     // needs an expression network, such as the built-in one
  const Baseline* baseline = nullptr;       // to read every face against
  const std::vector<Box>* boxes = nullptr;  // to read in place of a search
};

// What each region of a crop says from its own pixels alone.
struct RegionScores {
  Scores eyes, mouth, whole;
  float eyes_visibility = 0, mouth_visibility = 0;
  int vote = 0;  // by fercore::vote; a covered region does not vote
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
  const Schema& schema() const { return model_.schema(); }
  const std::vector<std::string>& labels() const { return model_.labels(); }

  // Every face, largest first. No face is an empty result.
  std::vector<Face> analyze(const ImageView& image, const Request& request = {}) const;

  // One face for each of the caller's boxes, in their order. Each box must overlap the image. One
  // that holds no face gets no expression, and landmarks that only frame it.
  std::vector<Face> analyze(const ImageView& image, const std::vector<Box>& boxes) const;

  // The faces of analyze(), without the work of scoring them: none has an expression.
  std::vector<Face> locate(const ImageView& image, const std::vector<Box>* boxes = nullptr) const;

  // All NaN if the face's geometry cannot be trusted. The face must come from this model.
  Mesh mesh(const Face& face) const { return model_.mesh(face); }

  // The upright crop of each face, one after another: kAlignedSide squared bgr8 pixels each.
  std::vector<std::uint8_t> align(const ImageView& image,
                                  const std::vector<Landmarks>& faces) const;

  // The 2x3 matrix, by rows, from a face's crop (0 to 1 across it) to the image.
  std::array<float, 6> crop_to_image(const Landmarks& face) const;

  // The rest take an upright crop of any size, framed as align() frames it.

  // Every output, in the crop's coordinates. Its detection_score is NaN.
  Face read(const ImageView& crop) const;

  // The scores alone, taking it on trust that the crop holds a face. They are NaN only if a network
  // finds both the eyes and the mouth covered.
  Scores classify(const ImageView& crop) const;

  // These two need an expression network, such as the built-in one, as the model.
  RegionScores classify_regions(const ImageView& crop) const;
  void embed(const ImageView& crop, float* embedding) const;  // model().embedding_size() numbers

 private:
  Model model_;
  Detector detector_;
  AnalyzerOptions options_;
};

}  // namespace fercore
