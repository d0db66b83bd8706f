#include "fercore/tracker.hpp"

#include "image/bit_depth.hpp"
#include "tracking/change_map.hpp"
#include "tracking/scene_change.hpp"
#include "tracking/tracks.hpp"

namespace fercore {
namespace {

constexpr double kSweepSeconds = 0.24;  // the whole frame is searched once in this time
constexpr double kLeastSweepShare = 1.0 / 32;
constexpr double kStepRounding = 0.01, kNegligibleStep = 0.1;  // in steps of a sweep
constexpr int kSweepsPerThoroughOne = 8;
constexpr double kLatestTime = 1e15;  // seconds

}  // namespace

class Tracker::State {
 public:
  State(const Analyzer& analyzer, const TrackerOptions& options)
      : tracks(analyzer.model().parts(), options), analyzer_(analyzer), options_(options) {
    if (options.regions) analyzer.model().parts().require_network();
    faces.reserve(options.max_faces);
  }

  void update(const ImageView& frame, double seconds) {
    require(std::abs(seconds) < kLatestTime, "a frame's time must be a finite number of seconds");
    const bool resized = start(frame);
    changes_.watch(search_.pyramid());
    tracks.events.clear();
    const bool rewound = seconds < time_;
    if (rewound) tracks.end_all();
    tracks.end_lost(seconds);

    const bool sudden = scene_.sudden_change(search_.pyramid());
    const bool all_followed = follow_tracks(seconds);
    // Faces that are left out have no tracks, so only a full search can count them.
    if (resized || rewound || sudden || !all_followed || left_out > 0 || finished_)
      search_.plan(0, 1);
    else
      plan_sweep((seconds - time_) / kSweepSeconds);
    search_.scan();
    search_.sift();

    Reading how;
    how.regions = options_.regions;
    left_out = int(search_.read_faces(how, options_.max_faces, faces));
    tracks.advance(search_, seconds, sudden, faces);
    for (Face& face : faces) search_.unturn(face);
    time_ = seconds;
    finished_ = false;
  }

  void finish() {
    tracks.events.clear();
    tracks.end_all();
    faces.clear();
    left_out = 0;
    finished_ = true;
  }

  const std::optional<Baseline>& checked(const std::optional<Baseline>& baseline) const {
    if (baseline) baseline->check(analyzer_.schema());
    return baseline;
  }

  Tracks tracks;
  std::vector<Face> faces;
  int left_out = 0;

 private:
  // Returns whether the frame has a new size.
  bool start(const ImageView& given) {
    const AnalyzerOptions& options = analyzer_.options();
    const FaceFinder& finder = analyzer_.detector().finder();
    const FaceModel& model = analyzer_.model().parts();
    ImageView frame = with_depth(given, options.bit_depth);
    frame.bit_depth = bit_depth_ = steady_bit_depth(frame, bit_depth_);
    if (frame.width == width_ && frame.height == height_) {
      search_.start(finder, model, options, frame, search_.quarter_turns());
      return false;
    }
    width_ = 0;  // so that a failure to allocate is tried again
    search_.start_upright(finder, model, options, frame);
    search_.reserve(int(tracks.all().capacity()));
    changes_.start(search_.pyramid(), finder, options.min_face);
    const Point size{float(search_.upright().width), float(search_.upright().height)};
    for (Track& track : tracks.all())
      track.rescale(size.x / upright_size_.x, size.y / upright_size_.y);
    upright_size_ = size;
    width_ = frame.width, height_ = frame.height;
    return true;
  }

  // Returns whether every face of the last frame is still there.
  bool follow_tracks(double seconds) {
    bool all_followed = true;
    for (const Track& track : tracks.all()) {
      if (!track.seen() && seconds - track.last_seen() > kSweepSeconds)
        continue;  // the sweep's job
      const Sighting found = track.follow(search_, seconds);
      if (!found.dropped) search_.sightings().push_back(found);
      all_followed &= !(found.dropped && track.seen());
    }
    return all_followed;
  }

  void plan_sweep(double share) {
    // Whole sweeps in equal steps: a step that wrapped round would pay for two bands' margins.
    share = 1 / std::floor(1 / std::clamp(share, kLeastSweepShare, 1.0) + kStepRounding);
    const double end = swept_ + share > 1 - kNegligibleStep * share ? 1 : swept_ + share;
    for (Band& band : search_.plan(std::min(swept_, end - share), end)) changes_.narrow(band);
    swept_ = end < 1 ? end : 0;
    // Now and then look again at what has not changed, in case a face there was just missed.
    if (swept_ == 0 && ++sweeps_ % kSweepsPerThoroughOne == 0) changes_.mark_everything();
  }

  const Analyzer analyzer_;
  const TrackerOptions options_;
  Search search_;
  SceneWatcher scene_;
  ChangeMap changes_;
  int width_ = 0, height_ = 0, bit_depth_ = 0;
  Point upright_size_;
  double time_ = 0, swept_ = 0;
  std::int64_t sweeps_ = 0;
  bool finished_ = false;
};

Tracker::Tracker(const Analyzer& analyzer, const TrackerOptions& options)
    : state_(std::make_unique<State>(analyzer, options)) {}
Tracker::Tracker(Tracker&&) noexcept = default;
Tracker& Tracker::operator=(Tracker&&) noexcept = default;
Tracker::~Tracker() = default;

Tracker::State& Tracker::state() const {
  require(state_ != nullptr, "this tracker has been moved from");
  return *state_;
}

const std::vector<Face>& Tracker::update(const ImageView& frame, double seconds) {
  state().update(frame, seconds);
  return state_->faces;
}

const std::vector<Event>& Tracker::events() const { return state().tracks.events; }

int Tracker::left_out() const { return state().left_out; }

const std::vector<Event>& Tracker::finish() {
  state().finish();
  return events();
}

const Face* Tracker::face(std::int64_t track_id) const {
  for (const Face& face : state().faces)
    if (face.track_id == track_id) return &face;
  return nullptr;
}

void Tracker::set_baseline(std::int64_t track_id, const std::optional<Baseline>& baseline) {
  state().tracks.with_id(track_id).baseline = state().checked(baseline);
}

void Tracker::set_baseline(const std::optional<Baseline>& baseline) {
  state().tracks.shared_baseline = state().checked(baseline);
}

std::optional<Baseline> Tracker::baseline(std::int64_t track_id) const {
  return state().tracks.baseline_of(state().tracks.with_id(track_id));
}

}  // namespace fercore
