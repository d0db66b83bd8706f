#include "fercore/analyzer.hpp"

#include "face/network_reader.hpp"
#include "face/search.hpp"
#include "parallel.hpp"

namespace fercore {
namespace {

constexpr std::int64_t kPixelsWorthKeeping = 25'000'000;

// The calling thread's search, started on an image. A huge image's memory is not kept.
class ThreadSearch {
 public:
  ThreadSearch(const Analyzer& analyzer, const ImageView& image) {
    thread_local Search kept;
    search_ = std::int64_t{image.width} * image.height <= kPixelsWorthKeeping ? &kept : &temporary_;
    search_->start(analyzer, image);
  }
  Search* operator->() { return search_; }

 private:
  Search temporary_;
  Search* search_;
};

bool within_reach(float coordinate) { return std::abs(coordinate) <= 16.f * kMaxImageSide; }

Window checked_frame(const Model& model, const Landmarks& landmarks) {
  for (Point point : landmarks)
    require(within_reach(point.x) && within_reach(point.y),
            "landmarks must be finite, and near the image");
  return model.reader().frame(landmarks);
}

const NetworkReader& network_of(const Model& model) {
  require(model.reader().network(),
          "only an expression network, such as the built-in one, has regions and an embedding");
  return *model.reader().network();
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
  simd::kernels();  // a bad FERCORE_SIMD fails here, not in the first frame
}

std::vector<Face> Analyzer::analyze(const ImageView& image) const {
  ThreadSearch search(*this, image);
  search->scan(0, 1);
  search->finish();
  std::vector<Face> faces;
  search->read(faces);
  return faces;
}

std::vector<Face> Analyzer::analyze(const ImageView& image, const std::vector<Box>& boxes) const {
  ThreadSearch search(*this, image);
  for (const Box& box : boxes) {
    const Box inside = clipped(box, image);
    require(within_reach(box.x0) && within_reach(box.y0) && within_reach(box.x1) &&
                within_reach(box.y1) && inside.x0 < inside.x1 && inside.y0 < inside.y1,
            "a box must be x0, y0, x1, y1 with x0 < x1 and y0 < y1, and overlap the image");
    const Pose pose{{(box.x0 + box.x1) / 2, (box.y0 + box.y1) / 2},
                    std::sqrt((box.x1 - box.x0) * (box.y1 - box.y0)),
                    0};
    Detection face = detector_.finder().confirm(search->pyramid(), pose, false, search->scratch());
    if (face.dropped || overlap(face.box(), box) < 0.25f)  // then the box is all there is to go by
      face.landmarks = model_.reader().landmarks(Window::square(pose.centre, pose.size, 0));
    search->detections().push_back(face);
  }
  std::vector<Face> faces;
  search->read(faces);
  for (std::size_t i = 0; i < faces.size(); ++i) faces[i].box = clipped(boxes[i], image);
  return faces;
}

std::vector<std::uint8_t> Analyzer::align(const ImageView& image,
                                          const std::vector<Landmarks>& faces) const {
  constexpr std::size_t kCropBytes = 3 * kAlignedSide * kAlignedSide;
  const RowReader source(image);
  std::vector<std::uint8_t> crops(faces.size() * kCropBytes);
  ColourCropper cropper;
  for (std::size_t i = 0; i < faces.size(); ++i)
    cropper.crop(source, checked_frame(model_, faces[i]), kAlignedSide,
                 crops.data() + i * kCropBytes);
  return crops;
}

std::array<float, 6> Analyzer::crop_to_image(const Landmarks& face) const {
  const Window window = checked_frame(model_, face);
  const Point corner = window.at(-0.5f, -0.5f);
  return {window.across.x, window.down.x, corner.x, window.across.y, window.down.y, corner.y};
}

Scores Analyzer::classify(const ImageView& crop) const {
  ThreadSearch search(*this, crop);
  Face face;
  model_.reader().read(search->pyramid(), Window::whole(crop), search->scratch(), face);
  return face.scores;
}

RegionScores Analyzer::classify_regions(const ImageView& crop) const {
  ThreadSearch search(*this, crop);
  return network_of(model_).regions(search->pyramid(), Window::whole(crop), search->scratch());
}

std::vector<RegionScores> Analyzer::regions(const ImageView& image,
                                            const std::vector<Landmarks>& faces) const {
  const NetworkReader& network = network_of(model_);
  ThreadSearch search(*this, image);
  std::vector<RegionScores> results;
  for (const Landmarks& landmarks : faces)
    results.push_back(
        network.regions(search->pyramid(), checked_frame(model_, landmarks), search->scratch()));
  return results;
}

void Analyzer::embed(const ImageView& crop, float* embedding) const {
  ThreadSearch search(*this, crop);
  Face face;
  network_of(model_).embed(search->pyramid(), Window::whole(crop), search->scratch(), embedding,
                           face);
}

}  // namespace fercore
