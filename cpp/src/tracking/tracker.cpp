#include "fercore/tracker.hpp"

#include <limits>

#include "face/scene_change.hpp"
#include "face/search.hpp"
#include "face/track.hpp"

namespace fercore {
namespace {

constexpr double kSweepSeconds = 0.24;  // the whole frame is searched once in this time
constexpr double kLeastSweepShare = 1.0 / 32;
constexpr int kSweepsPerThoroughOne = 8;
constexpr int kMostFaces = 4096;

}  // namespace

class Tracker::State {
 public:
  State(const Analyzer& analyzer, const TrackerOptions& options)
      : analyzer_(analyzer), options_(options) {
    require(options.smoothing >= 0 && std::isfinite(options.smoothing),
            "smoothing must be 0 or more seconds");
    require(options.max_gap >= 0 && std::isfinite(options.max_gap),
            "max_gap must be 0 or more seconds");
    require(options.max_faces >= 1 && options.max_faces <= kMostFaces,
            "max_faces must be between 1 and 4096");
    tracks_.reserve(2 * options.max_faces);
    taken_.reserve(2 * options.max_faces);
    faces_.reserve(options.max_faces);
    offers_.reserve(options.max_faces);
  }

  const std::vector<Face>& update(const ImageView& frame, double seconds) {
    require(std::abs(seconds) < 1e15, "a frame's time must be a finite number of seconds");
    search_.start(analyzer_, frame);
    const bool resized = frame.width != width_ || frame.height != height_;
    if (resized) {
      width_ = 0;  // so that a failure to allocate is tried again

      search_.reserve(options_.max_faces);
      changes_.start(search_.pyramid(), analyzer_.detector().finder(),
                     analyzer_.options().min_face);
    }
    changes_.watch(search_.pyramid());
    const bool restarted = resized || seconds < time_;
    if (restarted) tracks_.clear();
    width_ = frame.width, height_ = frame.height;
    forget_lost_tracks(seconds);

    const SceneChange change = scene_.watch(search_.pyramid());
    if (change == SceneChange::cut)
      for (Track& track : tracks_) track.mark_cut();
    const bool all_followed = change != SceneChange::cut && follow_tracks(seconds);
    if (restarted || change != SceneChange::none || !all_followed)
      search_.scan(0, 1);
    else
      sweep((seconds - time_) / kSweepSeconds);

    std::vector<Detection>& found = search_.finish();
    found.resize(std::min<std::size_t>(found.size(), options_.max_faces));
    search_.read(faces_);
    assign_tracks(found, seconds);
    time_ = seconds;
    return faces_;
  }

 private:
  struct Offer {
    float mismatch;
    std::size_t face, track;
  };

  void forget_lost_tracks(double seconds) {
    const auto lost = [&](const Track& track) {
      return track.last_seen() < time_ && seconds - track.last_seen() > options_.max_gap;
    };
    tracks_.erase(std::remove_if(tracks_.begin(), tracks_.end(), lost), tracks_.end());
    const auto staler = [](const Track& a, const Track& b) {
      return a.last_seen() < b.last_seen();
    };
    while (tracks_.size() > std::size_t(options_.max_faces))
      tracks_.erase(std::min_element(tracks_.begin(), tracks_.end(), staler));
  }

  // Returns whether every face of the last frame is still there.
  bool follow_tracks(double seconds) {
    bool all_followed = true;
    for (const Track& track : tracks_) {
      const bool just_seen = track.last_seen() == time_;
      if (!just_seen && seconds - track.last_seen() > kSweepSeconds) continue;  // the sweep's job
      if (!search_.follow(track.predicted(seconds), just_seen) && just_seen) all_followed = false;
    }
    return all_followed;
  }

  void sweep(double share) {
    // Whole sweeps in equal steps: a step that wrapped round would pay for two bands' margins.
    share = 1 / std::floor(1 / std::clamp(share, kLeastSweepShare, 1.0) + 0.01);
    const double end = swept_ + share > 1 - 0.1 * share ? 1 : swept_ + share;
    search_.scan(std::min(swept_, end - share), end, &changes_);
    swept_ = end < 1 ? end : 0;
    // Now and then look again at what has not changed, in case a face there was just missed.
    if (swept_ == 0 && ++sweeps_ % kSweepsPerThoroughOne == 0) changes_.mark_everything();
  }

  Offer best_offer(const Detection& found, std::size_t face, double seconds) const {
    Offer best{std::numeric_limits<float>::infinity(), face, 0};
    for (std::size_t track = 0; track < taken_.size(); ++track) {
      const float mismatch =
          taken_[track] ? best.mismatch : tracks_[track].mismatch(found, seconds);
      if (mismatch < best.mismatch) best = {mismatch, face, track};
    }
    return best;
  }

  // The best-matching pair goes first; a face whose track is taken makes a new offer.
  void assign_tracks(const std::vector<Detection>& found, double seconds) {
    taken_.assign(tracks_.size(), false);
    offers_.clear();
    for (std::size_t face = 0; face < found.size(); ++face)
      offers_.push_back(best_offer(found[face], face, seconds));
    while (!offers_.empty()) {
      const auto offer =
          std::min_element(offers_.begin(), offers_.end(),
                           [](const Offer& a, const Offer& b) { return a.mismatch < b.mismatch; });
      const bool is_new = std::isinf(offer->mismatch);
      if (!is_new && taken_[offer->track]) {
        *offer = best_offer(found[offer->face], offer->face, seconds);
        continue;
      }
      if (!is_new) taken_[offer->track] = true;
      Track& track = is_new ? tracks_.emplace_back(next_id_++, found[offer->face], seconds)
                            : tracks_[offer->track];
      track.advance(found[offer->face], seconds, options_.smoothing, faces_[offer->face]);
      offers_.erase(offer);
    }
  }

  const Analyzer analyzer_;
  const TrackerOptions options_;
  Search search_;
  SceneWatcher scene_;
  ChangeMap changes_;
  std::vector<Track> tracks_;
  std::vector<char> taken_;
  std::vector<Offer> offers_;
  std::vector<Face> faces_;
  int width_ = 0, height_ = 0;
  double time_ = 0, swept_ = 0;
  std::int64_t next_id_ = 1, sweeps_ = 0;
};

Tracker::Tracker(const Analyzer& analyzer, const TrackerOptions& options)
    : state_(std::make_unique<State>(analyzer, options)) {}
Tracker::Tracker(Tracker&&) noexcept = default;
Tracker& Tracker::operator=(Tracker&&) noexcept = default;
Tracker::~Tracker() = default;

const std::vector<Face>& Tracker::update(const ImageView& frame, double seconds) {
  require(state_ != nullptr, "this tracker has been moved from");
  return state_->update(frame, seconds);
}

}  // namespace fercore
