#include "face/search.hpp"

#include <tuple>

#include "face/network_reader.hpp"
#include "parallel.hpp"
#include "probability.hpp"

namespace fercore {
namespace {

constexpr int kBandRows = 32;  // keeps a band's layers in the cache, and gives threads their shares
constexpr float kSameProposal = 0.45f, kSameFace = 0.35f, kInsideAnother = 0.7f;
constexpr float kSmallestShare = 0.8f;  // of min_face, since a measured size is not exact

float area(const Box& box) {
  return std::max(box.x1 - box.x0, 0.f) * std::max(box.y1 - box.y0, 0.f);
}

Box common(const Box& a, const Box& b) {
  return {std::max(a.x0, b.x0), std::max(a.y0, b.y0), std::min(a.x1, b.x1), std::min(a.y1, b.y1)};
}

bool same_face(const Box& a, const Box& b) {
  return overlap(a, b) > kSameFace ||
         area(common(a, b)) > kInsideAnother * std::min(area(a), area(b));
}

template <class Item>
auto place(const Item& item) {
  return std::tie(item.pose.centre.y, item.pose.centre.x, item.pose.size, item.logit);
}

template <class Item>
void erase_dropped(std::vector<Item>& items) {
  items.erase(
      std::remove_if(items.begin(), items.end(), [](const Item& item) { return item.dropped; }),
      items.end());
}

// Of any two items that are the same, drops the weaker. The result does not depend on their order,
// and each item meets only those in its own stripe of the image.
template <class Item, class Same>
void keep_strongest(std::vector<Item>& items, const Same& same) {
  std::sort(items.begin(), items.end(),
            [](const Item& a, const Item& b) { return place(a) < place(b); });
  for (auto item = items.begin(); item != items.end(); ++item) {
    const Pose& pose = item->pose;
    auto other = std::partition_point(items.begin(), item, [&](const Item& above) {
      return above.pose.centre.y < pose.centre.y - pose.size;
    });
    for (; other != items.end() && other->pose.centre.y < pose.centre.y + pose.size; ++other)
      if (other != item && std::abs(other->pose.centre.x - pose.centre.x) < pose.size &&
          same(item->box(), other->box()))
        (std::tie(other->logit, other) < std::tie(item->logit, item) ? other : item)->dropped =
            true;
  }
  erase_dropped(items);
}

}  // namespace

float overlap(const Box& a, const Box& b) {
  const float shared = area(common(a, b));
  return shared > 0 ? shared / (area(a) + area(b) - shared) : 0;
}

Box clipped(const Box& box, const ImageView& image) {
  return common(box, {0, 0, float(image.width), float(image.height)});
}

void Search::start(const Analyzer& analyzer, const ImageView& image) {
  pyramid_.build(image, analyzer.options().threads);
  analyzer_ = &analyzer;
  workers_.resize(std::max<std::size_t>(workers_.size(), analyzer.options().threads));
  detections_.clear();
}

void Search::reserve(int followed_faces) {
  const FaceFinder& finder = analyzer_->detector().finder();
  plan_bands(0, 1);
  std::size_t most_peaks = 1;
  for (const Band& band : bands_)
    most_peaks += (band.rows.size() / 2 + 2) * (band.columns.size() / 2 + 1);
  bands_.reserve(2 * bands_.size());
  workers_[0].proposals.reserve(most_peaks);
  detections_.reserve(most_peaks + followed_faces);

  Face face;
  finder.confirm(pyramid_, {{}, 32, 0}, false, scratch());
  const Reader& reader = analyzer_->model().reader();
  const Window anywhere = Window::square({}, 32, 0);
  reader.read(pyramid_, anywhere, scratch(), face);
  if (reader.network()) reader.network()->regions(pyramid_, anywhere, scratch());  // covered faces
}

bool Search::follow(const Pose& guess, bool known) {
  const Detection face = analyzer_->detector().finder().confirm(pyramid_, guess, known, scratch());
  if (!face.dropped) detections_.push_back(face);
  return !face.dropped;
}

// Rows of all levels, finest first, are laid end to end, each as long as it has cells.
void Search::plan_bands(double from, double to) {
  const FaceFinder& finder = analyzer_->detector().finder();
  const Range levels = finder.levels(pyramid_, analyzer_->options().min_face);
  double total = 0, before = 0;
  for (int level = levels.first; level < levels.end; ++level)
    total += double(finder.cell_rows(pyramid_, level)) * finder.cell_columns(pyramid_, level);
  bands_.clear();
  for (int level = levels.first; level < levels.end; ++level) {
    const double rows = finder.cell_rows(pyramid_, level),
                 columns = finder.cell_columns(pyramid_, level);
    const auto row_at = [&](double share) {
      return int(std::clamp(std::round((share * total - before) / columns), 0.0, rows));
    };
    for (int row = row_at(from), end = row_at(to); row < end; row += kBandRows)
      bands_.push_back({level, {row, std::min(row + kBandRows, end)}, {0, int(columns)}});
    before += rows * columns;
  }
}

void Search::scan(double from, double to, ChangeMap* changes) {
  const FaceFinder& finder = analyzer_->detector().finder();
  const AnalyzerOptions& options = analyzer_->options();
  plan_bands(from, to);
  if (changes)
    for (Band& band : bands_) changes->narrow(band);
  for (Worker& worker : workers_) worker.proposals.clear();
  parallel_for(bands_.size(), options.threads, [&](std::size_t band, int worker) {
    finder.propose(pyramid_, bands_[band], scratch(worker), workers_[worker].proposals);
  });
  std::vector<Proposal>& proposals = workers_[0].proposals;
  for (std::size_t worker = 1; worker < workers_.size(); ++worker)
    proposals.insert(proposals.end(), workers_[worker].proposals.begin(),
                     workers_[worker].proposals.end());
  keep_strongest(proposals,
                 [](const Box& a, const Box& b) { return overlap(a, b) > kSameProposal; });

  for (Proposal& proposal : proposals)
    proposal.dropped = proposal.pose.size < 0.6f * float(options.min_face);
  for (const Detection& followed : detections_) {
    const Box box = followed.box();
    for (Proposal& proposal : proposals) proposal.dropped |= same_face(box, proposal.box());
  }
  erase_dropped(proposals);

  const std::size_t known = detections_.size();
  detections_.resize(known + proposals.size());
  parallel_for(proposals.size(), options.threads, [&](std::size_t index, int worker) {
    detections_[known + index] =
        finder.confirm(pyramid_, proposals[index].pose, false, scratch(worker));
  });
  erase_dropped(detections_);

  // A ready-made crop has none of the surroundings that the proposer relies on.
  const ImageView& image = pyramid_.source().image();
  const auto [shorter, longer] = std::minmax(image.width, image.height);
  if (detections_.empty() && to >= 1 && 2 * longer <= 3 * shorter && shorter >= kSmallestMinFace)
    follow({Window::whole(image).centre, float(shorter + longer) / 2, 0}, false);
}

std::vector<Detection>& Search::finish() {
  const ImageView& image = pyramid_.source().image();
  for (Detection& face : detections_)
    face.dropped = face.pose.size < kSmallestShare * float(analyzer_->options().min_face) ||
                   area(clipped(face.box(), image)) <= 0.3f * area(face.box());
  erase_dropped(detections_);
  keep_strongest(detections_, same_face);
  std::sort(detections_.begin(), detections_.end(), [&](const Detection& a, const Detection& b) {
    const float area_a = area(clipped(a.box(), image)), area_b = area(clipped(b.box(), image));
    return area_a != area_b ? area_a > area_b : place(a) < place(b);
  });
  return detections_;
}

void Search::read(std::vector<Face>& faces) {
  const Reader& reader = analyzer_->model().reader();
  faces.assign(detections_.size(), Face{});
  parallel_for(faces.size(), analyzer_->options().threads, [&](std::size_t index, int worker) {
    const Detection& found = detections_[index];
    Face& face = faces[index];
    face.box = clipped(found.box(), pyramid_.source().image());
    face.landmarks = found.landmarks;
    face.detection_score = logistic(found.logit);
    reader.read(pyramid_, reader.frame(face.landmarks), scratch(worker), face);
  });
}

}  // namespace fercore
