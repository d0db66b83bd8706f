#include "face/search.hpp"

#include <tuple>

#include "face/framing.hpp"
#include "face/geometry.hpp"
#include "parallel.hpp"
#include "probability.hpp"

namespace fercore {
namespace {

constexpr int kBandRows = 32;  // keeps a band's layers in the cache, and gives threads their shares

// Overlaps, as intersection over union, and the share of a box that lies within another.
constexpr float kNearCopy = 0.7f, kSameProposal = 0.45f, kSameFace = 0.35f, kFillsGivenBox = 0.25f;
constexpr float kInsideAnother = 0.7f, kLeastShareInImage = 0.3f;

// How far apart, in sizes, the centres can lie of two that those overlaps call the same.
constexpr float kProposalReach = (1 - kSameProposal) / (1 + kSameProposal) + 0.01f, kFaceReach = 1;

// Shares of min_face, since a measured size is not exact.
constexpr float kSmallestFace = 0.8f, kSmallestProposal = 0.6f;

constexpr float kGroupSizeRatio = 1.6f;
constexpr float kMostCropAspect = 1.5f;
constexpr float kEvidenceToTurn = 1.2f;  // times that for leaving a photo as it is

bool same_face(const Box& a, const Box& b) {
  return overlap(a, b) > kSameFace ||
         area(common(a, b)) > kInsideAnother * std::min(area(a), area(b));
}

template <class Item>
auto position(const Item& item) {
  return std::tie(item.place.centre.y, item.place.centre.x, item.place.size, item.logit);
}

auto strength(const Proposal& item) { return std::tuple(item.logit, &item); }
auto strength(const Sighting& item) { return std::tuple(item.known(), item.logit, &item); }

template <class Item>
void erase_dropped(std::vector<Item>& items) {
  items.erase(
      std::remove_if(items.begin(), items.end(), [](const Item& item) { return item.dropped; }),
      items.end());
}

// Of items in order of position, those whose centres lie less than its size above or below `place`.
auto stripe_around(const Placement& place, std::vector<Proposal>& items) {
  const auto first_from = [&](float y) {
    return std::partition_point(items.begin(), items.end(),
                                [y](const Proposal& item) { return item.place.centre.y < y; });
  };
  return std::pair(first_from(place.centre.y - place.size),
                   first_from(place.centre.y + place.size));
}

// Of any two items that are the same, drops the weaker. The result does not depend on their order,
// and each item meets only those in its own stripe of the image.
template <class Item, class Same>
void keep_strongest(std::vector<Item>& items, float reach, const Same& same) {
  std::sort(items.begin(), items.end(),
            [](const Item& a, const Item& b) { return position(a) < position(b); });
  for (auto item = items.begin(); item != items.end(); ++item) {
    const Point centre = item->place.centre;
    const float near = reach * item->place.size;
    const auto meet = [&](Item& other) {
      if (std::abs(other.place.centre.x - centre.x) < near && same(*item, other))
        (strength(other) < strength(*item) ? other : *item).dropped = true;
    };
    for (auto above = item; above != items.begin() && (--above)->place.centre.y >= centre.y - near;)
      meet(*above);
    for (auto below = item; ++below != items.end() && below->place.centre.y < centre.y + near;)
      meet(*below);
  }
  erase_dropped(items);
}

template <class Move>
Box moved(const Box& box, const Move& move) {
  const Point a = move({box.x0, box.y0}), b = move({box.x1, box.y1});
  return {std::min(a.x, b.x), std::min(a.y, b.y), std::max(a.x, b.x), std::max(a.y, b.y)};
}

}  // namespace

void Search::start(const FaceFinder& finder, const FaceModel& model, const AnalyzerOptions& options,
                   const ImageView& image, int quarter_turns) {
  pyramid_.build(turner_.turn(image, quarter_turns, model.uses_colour()), options.threads,
                 finder.first_level(options.min_face));
  finder_ = &finder, model_ = &model, options_ = options;
  leeway_ = finder.leeway(options.threshold);
  given_ = image, quarter_turns_ = quarter_turns;
  workers_.resize(std::max<std::size_t>(workers_.size(), options.threads));
  sightings_.clear();
}

void Search::start_upright(const FaceFinder& finder, const FaceModel& model,
                           const AnalyzerOptions& options, const ImageView& image) {
  int best = options.rotate / 90;
  float most = 0;
  for (int turns = 0; options.rotate == kAutoRotate && turns < 4; ++turns) {
    start(finder, model, options, image, turns);
    const float evidence = upright_evidence() * (turns == 0 ? kEvidenceToTurn : 1);
    if (evidence > most) most = evidence, best = turns;
  }
  start(finder, model, options, image, best);
}

// The detector is surest of upright faces, and tells how far the others lean.
float Search::upright_evidence() {
  plan(0, 1);
  scan();
  sift();
  Reading how;
  how.scores = false;
  std::vector<Face> faces;
  read_faces(how, sightings_.size(), faces);
  double evidence = 0;
  for (const Sighting& face : sightings_)
    evidence += std::max(face.logit, 1.f) * std::cos(double{face.place.roll});
  return float(evidence);
}

void Search::reserve(int followed_faces) {
  std::size_t most_peaks = 1;
  for (const Band& band : plan(0, 1))
    most_peaks += (band.rows.size() / 2 + 2) * (band.columns.size() / 2 + 1);
  bands_.reserve(2 * bands_.size());
  workers_[0].proposals.reserve(most_peaks);
  sightings_.reserve(most_peaks + followed_faces);
  Proposal anywhere{{{}, 32, 0}, 0, 0};
  confirm(anywhere.place, false);
  finder_->screen(pyramid_, anywhere, 0, scratch());
  model_->reserve(pyramid_, scratch());
}

Sighting Search::confirm(const Placement& guess, bool known, int worker) {
  Sighting face{finder_->confirm(pyramid_, guess, known, leeway_, scratch(worker))};
  face.anchor = face.window = model_->reading_window(face.landmarks);
  face.prior = known ? Prior::followed : Prior::detected;
  return face;
}

Sighting Search::confirm(const Box& given_box) {
  const Box box = moved(
      given_box, [&](Point point) { return unturned(point, (4 - quarter_turns_) % 4, upright()); });
  const Placement place{{(box.x0 + box.x1) / 2, (box.y0 + box.y1) / 2}, std::sqrt(area(box)), 0};
  Sighting face = confirm(place, false);
  if (face.dropped || overlap(face.box(), box) < kFillsGivenBox) {
    face.landmarks = aligned_landmarks(Window::square(place.centre, place.size, 0));
    face.window = model_->reading_window(face.landmarks);
    face.prior = Prior::doubted;
  }
  return face;
}

// Rows of all levels, finest first, are laid end to end, each as long as it has cells.
std::vector<Band>& Search::plan(double from, double to) {
  const Range levels = finder_->levels(pyramid_, options_.min_face);
  double total = 0, before = 0;
  for (int level = levels.first; level < levels.end; ++level)
    total += double(finder_->cell_rows(pyramid_, level)) * finder_->cell_columns(pyramid_, level);
  bands_.clear();
  for (int level = levels.first; level < levels.end; ++level) {
    const double rows = finder_->cell_rows(pyramid_, level),
                 columns = finder_->cell_columns(pyramid_, level);
    const auto row_at = [&](double share) {
      return int(std::clamp(std::round((share * total - before) / columns), 0.0, rows));
    };
    for (int row = row_at(from), end = row_at(to); row < end; row += kBandRows)
      bands_.push_back({level, {row, std::min(row + kBandRows, end)}, {0, int(columns)}});
    before += rows * columns;
  }
  ends_sweep_ = to >= 1;
  return bands_;
}

std::vector<Proposal>& Search::propose() {
  for (Worker& worker : workers_) worker.proposals.clear();
  parallel_for(bands_.size(), options_.threads, [&](std::size_t band, int worker) {
    finder_->propose(pyramid_, bands_[band], scratch(worker), workers_[worker].proposals, leeway_);
  });
  std::vector<Proposal>& proposals = workers_[0].proposals;
  for (std::size_t worker = 1; worker < workers_.size(); ++worker)
    proposals.insert(proposals.end(), workers_[worker].proposals.begin(),
                     workers_[worker].proposals.end());
  return proposals;
}

// Leaves one proposal for each place that may hold a new face, in order of position.
void Search::thin_out(std::vector<Proposal>& proposals) const {
  erase_dropped(proposals);
  // The proposer is surer of a place than of a size, so the screener chooses between sizes.
  keep_strongest(proposals, kProposalReach, [](const Proposal& a, const Proposal& b) {
    return overlap(a.box(), b.box()) > (a.screened && b.screened ? kSameProposal : kNearCopy);
  });
  for (Proposal& proposal : proposals)
    proposal.dropped = proposal.place.size < kSmallestProposal * float(options_.min_face);
  drop_sighted(proposals);
}

void Search::drop_sighted(std::vector<Proposal>& proposals) const {
  for (const Sighting& face : sightings_) {
    const Box box = face.box();
    const auto [first, end] = stripe_around(face.place, proposals);
    for (auto near = first; near != end; ++near) near->dropped |= same_face(box, near->box());
  }
  erase_dropped(proposals);
}

// Screens the wanted proposals. Those that are still wanted go to the refiner, and leave the list.
template <class Wanted>
void Search::examine(std::vector<Proposal>& proposals, const Wanted& wanted) {
  const auto unscreened = [&](const Proposal& one) { return !one.screened && wanted(one); };
  if (std::any_of(proposals.begin(), proposals.end(), unscreened)) {
    parallel_for(proposals.size(), options_.threads, [&](std::size_t index, int worker) {
      if (unscreened(proposals[index]))
        finder_->screen(pyramid_, proposals[index], leeway_, scratch(worker));
    });
    thin_out(proposals);
  }
  // All are chosen first, since `wanted` may look at the sightings.
  for (Proposal& proposal : proposals) proposal.dropped = wanted(proposal);
  const std::size_t before = sightings_.size();
  for (const Proposal& proposal : proposals)
    if (proposal.dropped) {
      Sighting& guess = sightings_.emplace_back();
      guess.place = proposal.place, guess.proposal_logit = proposal.first_logit;
    }
  parallel_for(sightings_.size() - before, options_.threads, [&](std::size_t index, int worker) {
    Sighting& guess = sightings_[before + index];
    Sighting face = confirm(guess.place, false, worker);
    face.proposal_logit = guess.proposal_logit;
    guess = face;
  });
  erase_dropped(sightings_);
  drop_sighted(proposals);
}

// Clutter gives many weak proposals. They are worth a look only where nothing better was found, or
// among other faces of their size: in a group, heads turn and hide each other.
bool Search::worth_a_look(const Proposal& weak) const {
  int peers = 0;
  const Sighting* first = nullptr;
  for (const Sighting& face : sightings_) {
    const auto [smaller, larger] = std::minmax(face.place.size, weak.place.size);
    if (larger > kGroupSizeRatio * smaller || (first && same_face(first->box(), face.box())))
      continue;
    first = &face;
    if (++peers == 2) return true;
  }
  return sightings_.empty();
}

void Search::scan() {
  std::vector<Proposal>& proposals = propose();
  thin_out(proposals);
  examine(proposals, [&](const Proposal& one) { return finder_->is_firm(one, leeway_); });
  examine(proposals, [&](const Proposal& one) { return worth_a_look(one); });

  // A ready-made crop has none of the surroundings that the proposer relies on.
  const auto [shorter, longer] = std::minmax(upright().width, upright().height);
  if (sightings_.empty() && ends_sweep_ && float(longer) <= kMostCropAspect * float(shorter) &&
      shorter >= kSmallestMinFace) {
    sightings_.push_back(
        confirm({Window::whole(upright()).centre, float(shorter + longer) / 2, 0}, false));
    erase_dropped(sightings_);
  }
}

bool Search::larger(const Sighting& a, const Sighting& b) const {
  const float area_a = area(clipped(a.box(), upright())),
              area_b = area(clipped(b.box(), upright()));
  return area_a != area_b ? area_a > area_b : position(a) < position(b);
}

void Search::sift() {
  for (Sighting& face : sightings_) {
    const Box box = face.box();
    face.dropped = face.place.size < face.least_size * kSmallestFace * float(options_.min_face) ||
                   area(clipped(box, upright())) <= kLeastShareInImage * area(box);
  }
  erase_dropped(sightings_);
  keep_strongest(sightings_, kFaceReach,
                 [](const Sighting& a, const Sighting& b) { return same_face(a.box(), b.box()); });
  std::sort(sightings_.begin(), sightings_.end(), [&](const Sighting& a, const Sighting& b) {
    return a.known() != b.known() ? a.known() : larger(a, b);
  });
}

void Search::read(const Reading& how, std::size_t first, std::size_t end,
                  std::vector<Face>& faces) {
  faces.resize(end, model_->schema().blank());
  parallel_for(end - first, options_.threads, [&](std::size_t index, int worker) {
    Sighting& found = sightings_[first + index];
    Face& face = faces[first + index];
    Reading own = how;
    own.sensitivity = options_.sensitivity, own.prior = found.prior;
    face.landmarks = found.landmarks;
    found.verdict = model_->read(pyramid_, found.window, own, scratch(worker), face);
    const Window anchor = model_->reading_window(face.landmarks);
    // In video, smoothing does the same work at no cost.
    if (found.prior == Prior::followed)
      model_->correct(found.correction, own, face);
    else
      found.correction = model_->settle(pyramid_, anchor, own, scratch(worker), face);
    if (!found.held) {
      if (!found.refined) found.carry(found.anchor, anchor);
      found.anchor = anchor;
      found.landmarks = face.landmarks;
    }
    face.box = clipped(found.box(), upright());
    face.detection_score = logistic(found.logit);
    face.rotation = 90 * quarter_turns_;
    const bool needs_seconding = found.prior == Prior::detected && !(options_.threshold > 0);
    found.dropped = !found.verdict.present || area(face.box) <= 0 ||
                    (needs_seconding &&
                     !finder_->agreed(found.proposal_logit, found.logit, found.verdict.presence));
  });
}

void Search::read_all(const Reading& how, std::vector<Face>& faces) {
  faces.clear();
  read(how, 0, sightings_.size(), faces);
}

std::size_t Search::read_faces(const Reading& how, std::size_t most, std::vector<Face>& faces) {
  faces.clear();
  while (faces.size() < std::min(most, sightings_.size())) {
    std::size_t kept = faces.size();
    const std::size_t end = std::min(most, sightings_.size());
    read(how, kept, end, faces);
    for (std::size_t index = kept; index < end; ++index)
      if (!sightings_[index].dropped && kept++ != index) faces[kept - 1] = faces[index];
    faces.resize(kept);
    erase_dropped(sightings_);
  }
  const std::size_t unread = sightings_.size() - faces.size();
  sightings_.resize(faces.size());

  // By selection, which moves each of these large items at most once.
  const auto smaller = [](const Face& a, const Face& b) { return area(a.box) < area(b.box); };
  if (std::is_sorted(faces.rbegin(), faces.rend(), smaller)) return unread;
  for (auto face = faces.begin(); face != faces.end(); ++face) {
    const auto largest = std::max_element(face, faces.end(), smaller);
    std::swap(sightings_[face - faces.begin()], sightings_[largest - faces.begin()]);
    std::iter_swap(face, largest);
  }
  return unread;
}

void Search::unturn(Face& face) const {
  if (quarter_turns_ == 0) return;
  const auto back = [&](Point point) { return unturned(point, quarter_turns_, given_); };
  face.box = moved(face.box, back);
  for (Point& point : face.landmarks) point = back(point);
  MeshCode& code = face.mesh_code;
  code.centre = back(code.centre);
  for (Point* edge : {&code.across, &code.down})
    for (int turn = 0; turn < quarter_turns_; ++turn) *edge = {edge->y, -edge->x};
}

}  // namespace fercore
