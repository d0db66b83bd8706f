#include "fercore/analyzer.hpp"

#include "face/framing.hpp"
#include "face/geometry.hpp"
#include "face/search.hpp"
#include "image/bit_depth.hpp"
#include "parallel.hpp"

namespace fercore {
namespace {

constexpr std::int64_t kPixelsWorthKeeping = 25'000'000;
constexpr float kMostSensitivity = 2;

// The calling thread's search, started on an image. A huge image's memory is not kept.
class ThreadSearch {
 public:
  enum Subject { kPhoto, kCrop };

  ThreadSearch(const Analyzer& analyzer, const ImageView& image, Subject subject) {
    thread_local Search kept;
    search_ = std::int64_t{image.width} * image.height <= kPixelsWorthKeeping ? &kept : &temporary_;
    AnalyzerOptions options = analyzer.options();
    if (subject == kCrop) options.rotate = 0;
    search_->start_upright(analyzer.detector().finder(), analyzer.model().parts(), options,
                           with_depth(image, options.bit_depth));
  }
  Search* operator->() { return search_; }

 private:
  Search temporary_;
  Search* search_;
};

bool within_reach(float coordinate) { return std::abs(coordinate) <= 16.f * kMaxImageSide; }

Window checked_window(const Landmarks& landmarks) {
  for (Point point : landmarks)
    require(within_reach(point.x) && within_reach(point.y),
            "landmarks must be finite, and near the image");
  return steady_frame(landmarks, centred(kAlignedLandmarks));
}

std::vector<Face> find_faces(const Analyzer& analyzer, const ImageView& image,
                             const std::vector<Box>* boxes, const Reading& how) {
  ThreadSearch search(analyzer, image, ThreadSearch::kPhoto);
  std::vector<Face> faces;
  if (boxes) {
    for (const Box& box : *boxes) {
      require(within_reach(box.x0) && within_reach(box.y0) && within_reach(box.x1) &&
                  within_reach(box.y1) && area(clipped(box, image)) > 0,
              "a box must be x0, y0, x1, y1 with x0 < x1 and y0 < y1, and overlap the image");
      search->sightings().push_back(search->confirm(box));
    }
    search->read_all(how, faces);
  } else {
    search->plan(0, 1);
    search->scan();
    search->sift();
    search->read_faces(how, search->sightings().size(), faces);
  }
  for (std::size_t i = 0; i < faces.size(); ++i) {
    search->unturn(faces[i]);
    if (boxes) faces[i].box = clipped((*boxes)[i], image);
  }
  return faces;
}

Face classified(const Analyzer& analyzer, const ImageView& crop, bool regions) {
  ThreadSearch search(analyzer, crop, ThreadSearch::kCrop);
  Reading how;
  how.sensitivity = analyzer.options().sensitivity, how.regions = regions;
  Face face;
  const FaceModel& model = analyzer.model().parts();
  model.classify(search->pyramid(), Window::whole(crop), how, search->scratch(), face);
  model.settle(search->pyramid(), Window::whole(crop), how, search->scratch(), face);
  return face;
}

}  // namespace

Analyzer::Analyzer(const AnalyzerOptions& options) : Analyzer(Model::builtin(), options) {}

Analyzer::Analyzer(Model model, const AnalyzerOptions& options)
    : Analyzer(std::move(model), Detector::builtin(), options) {}

Analyzer::Analyzer(Model model, Detector detector, const AnalyzerOptions& options)
    : model_(std::move(model)), detector_(std::move(detector)), options_(options) {
  require(options.min_face >= kSmallestMinFace && options.min_face <= kMaxImageSide,
          "min_face must be between 8 and 65535 pixels");
  check_threads(options.threads);
  require(options.threshold >= 0 && options.threshold < 1, "threshold must be between 0 and 1");
  require(options.sensitivity >= 0 && options.sensitivity <= kMostSensitivity,
          "sensitivity must be from 0 to 2");
  require(options.rotate == kAutoRotate ||
              (options.rotate >= 0 && options.rotate < 360 && options.rotate % 90 == 0),
          "rotate must be 0, 90, 180, 270 or auto");
  check_bit_depth(options.bit_depth);
  simd::kernels();  // a bad FERCORE_SIMD fails here, not in the first frame
}

std::vector<Face> Analyzer::analyze(const ImageView& image, const Request& request) const {
  if (request.regions) model_.parts().require_network();
  if (request.baseline) request.baseline->check(schema());
  Reading how;
  how.regions = request.regions;
  std::vector<Face> faces = find_faces(*this, image, request.boxes, how);
  if (request.baseline)
    for (Face& face : faces) request.baseline->apply(face);
  return faces;
}

std::vector<Face> Analyzer::analyze(const ImageView& image, const std::vector<Box>& boxes) const {
  return find_faces(*this, image, &boxes, {});
}

std::vector<Face> Analyzer::locate(const ImageView& image, const std::vector<Box>* boxes) const {
  Reading how;
  how.scores = false;
  return find_faces(*this, image, boxes, how);
}

std::vector<std::uint8_t> Analyzer::align(const ImageView& image,
                                          const std::vector<Landmarks>& faces) const {
  constexpr std::size_t kCropBytes = 3 * kAlignedSide * kAlignedSide;
  const RowReader source(with_depth(image, options_.bit_depth));
  std::vector<std::uint8_t> crops(faces.size() * kCropBytes);
  ColourCropper cropper;
  for (std::size_t i = 0; i < faces.size(); ++i)
    cropper.crop(source, checked_window(faces[i]), kAlignedSide, crops.data() + i * kCropBytes);
  return crops;
}

std::array<float, 6> Analyzer::crop_to_image(const Landmarks& face) const {
  const Window window = checked_window(face);
  const Point corner = window.at(-0.5f, -0.5f);
  return {window.across.x, window.down.x, corner.x, window.across.y, window.down.y, corner.y};
}

Face Analyzer::read(const ImageView& crop) const {
  ThreadSearch search(*this, crop, ThreadSearch::kCrop);
  const Window whole = Window::whole(crop);
  Reading how;
  how.sensitivity = options_.sensitivity, how.crop = true;
  Face face = schema().blank();
  face.box = {0, 0, float(crop.width), float(crop.height)};
  face.detection_score = kUnknown;
  face.landmarks = aligned_landmarks(whole);
  model_.parts().read(search->pyramid(), whole, how, search->scratch(), face);
  model_.parts().settle(search->pyramid(), whole, how, search->scratch(), face);
  return face;
}

Scores Analyzer::classify(const ImageView& crop) const {
  return classified(*this, crop, false).scores;
}

RegionScores Analyzer::classify_regions(const ImageView& crop) const {
  model_.parts().require_network();
  const Face face = classified(*this, crop, true);
  return {face.eyes_scores,     face.mouth_scores,     face.whole_scores,
          face.eyes_visibility, face.mouth_visibility, face.vote};
}

void Analyzer::embed(const ImageView& crop, float* embedding) const {
  const FaceNetwork& network = model_.parts().network();
  ThreadSearch search(*this, crop, ThreadSearch::kCrop);
  network.embed(network.look(search->pyramid(), Window::whole(crop), search->scratch()), embedding);
}

}  // namespace fercore
