// The features of bench/features.py, through the C++ and the C API.
#include <functional>
#include <iostream>
#include <map>

#include "fercore/fercore.h"
#include "measure.hpp"

namespace fercore::bench {
namespace {

using Features = std::map<std::string, std::function<void(const Photo& frame)>>;

class ThroughCpp {
 public:
  explicit ThroughCpp(const Photo& crop) : crop_(crop), face_(analyzer_.read(crop.view())) {
    baseline_.add(face_);
  }

  const Features features{
      {"analyze", [this](const Photo& frame) { analyzer_.analyze(frame.view()); }},
      {"regions", [this](const Photo& frame) { analyzer_.analyze(frame.view(), Request{true}); }},
      {"baseline",
       [this](const Photo& frame) { analyzer_.analyze(frame.view(), Request{false, &baseline_}); }},
      {"align",
       [this](const Photo& frame) {
         analyzer_.align(frame.view(), {analyzer_.locate(frame.view()).at(0).landmarks});
       }},
      {"track",
       [this](const Photo& frame) { tracker_.update(frame.view(), seconds_ += 1 / kFrameRate); }},
      {"read", [this](const Photo&) { analyzer_.read(crop_.view()); }},
      {"mesh", [this](const Photo&) { analyzer_.mesh(face_); }}};

 private:
  const Photo& crop_;
  const Analyzer analyzer_;
  const Face face_;
  Tracker tracker_{analyzer_};
  Baseline baseline_{analyzer_.schema()};
  double seconds_ = 0;
};

class ThroughC {
 public:
  explicit ThroughC(const Photo& crop) : crop_(image_of(crop)) {
    check(fercore_analyzer_new_with(nullptr, nullptr, nullptr, &analyzer_));
    check(fercore_tracker_new_with(analyzer_, nullptr, &tracker_));
    check(fercore_read(analyzer_, &crop_, &face_));
    check(fercore_baseline_new(analyzer_, &baseline_));
    check(fercore_baseline_add(baseline_, &face_));
  }
  ~ThroughC() {
    fercore_baseline_free(baseline_);
    fercore_tracker_free(tracker_);
    fercore_analyzer_free(analyzer_);
  }

  const Features features{
      {"analyze", [this](const Photo& frame) { analyze(frame, false, nullptr); }},
      {"regions", [this](const Photo& frame) { analyze(frame, true, nullptr); }},
      {"baseline", [this](const Photo& frame) { analyze(frame, false, baseline_); }},
      {"track", [this](const Photo& frame) { track(frame); }},
      {"read", [this](const Photo&) { check(fercore_read(analyzer_, &crop_, faces_)); }},
      {"mesh", [this](const Photo&) { check(fercore_mesh(analyzer_, &face_, points_)); }}};

 private:
  static constexpr std::size_t kCapacity = 8;

  static void check(fercore_status status) {
    if (status != FERCORE_OK) throw std::runtime_error(fercore_last_error());
  }
  static fercore_image image_of(const Photo& photo) {
    return {photo.bgr.data(), photo.width, photo.height, 3 * photo.width, "bgr8"};
  }

  void analyze(const Photo& frame, bool regions, const fercore_baseline* baseline) {
    const fercore_image image = image_of(frame);
    fercore_request request{};
    request.size = sizeof request, request.regions = regions, request.baseline = baseline;
    check(fercore_analyze_with(analyzer_, &image, &request, faces_, kCapacity, &count_));
  }

  void track(const Photo& frame) {
    const fercore_image image = image_of(frame);
    check(fercore_track(tracker_, &image, seconds_ += 1 / kFrameRate, faces_, kCapacity, &count_));
  }

  const fercore_image crop_;
  fercore_analyzer* analyzer_ = nullptr;
  fercore_tracker* tracker_ = nullptr;
  fercore_baseline* baseline_ = nullptr;
  fercore_face face_, faces_[kCapacity];
  float points_[3 * FERCORE_MESH_POINTS];
  std::size_t count_ = 0;
  double seconds_ = 0;
};

}  // namespace

// Answers each request with the seconds for one frame, over whole laps that last at least as long
// as asked. It waits between requests, so that it can take turns with Python.
void serve_features(const Photo& crop, const std::vector<Photo>& frames) {
  ThroughCpp cpp(crop);
  ThroughC c(crop);
  std::string interface, name;
  for (double least; std::cin >> interface >> name >> least;) {
    const auto& feature = (interface == "C" ? c.features : cpp.features).at(name);
    double seconds = 0, done = 0;
    for (; seconds <= least; done += double(frames.size()))
      seconds +=
          seconds_of([&] { std::for_each(frames.begin(), frames.end(), std::cref(feature)); });
    std::cout << seconds / done << std::endl;
  }
}

}  // namespace fercore::bench
