#include <cmath>
#include <future>

#include "harness.hpp"

namespace fercore::testing {
namespace {

// The portrait at each of these distances from the left.
Photo scene(std::initializer_list<int> lefts) {
  Photo small{portrait().width / 2, portrait().height / 2}, frame{320, 160};
  resize_nearest(portrait().view(), small.width, small.height, small.bgr.data());
  for (int left : lefts) frame.paste(small, left, 4);
  return frame;
}

std::vector<Face> follow_a_walk(const Analyzer& analyzer) {
  Tracker tracker(analyzer);
  std::vector<Face> seen;
  for (int frame = 0; frame < 5; ++frame)
    seen.push_back(tracker.update(scene({4 * frame}).view(), frame / 30.0).at(0));
  return seen;
}

}  // namespace

TEST(tracking_allocates_nothing_after_the_first_frame) {
  // Faces arrive, move, leave and return, after a first frame that had none.
  const std::vector<Photo> frames = {scene({}),       scene({0}),      scene({3}), scene({6, 180}),
                                     scene({9, 177}), scene({9, 177}), scene({}),  scene({100})};
  for (const char* method : {"", "embedding", "merged", "rsb", "polynomials"}) {
    const Analyzer analyzer(
        *method ? Model::load(FERCORE_SAVED_MODELS "/v1/" + std::string(method) + ".fer")
                : Model::builtin());
    TrackerOptions options;
    options.min_duration = 0, options.regions = !*method;
    Tracker tracker(analyzer, options);
    const long at_start = allocation_count();
    tracker.update(frames[0].view(), 0);
    const long before = allocation_count();
    std::size_t faces = 0;
    Baseline baseline(analyzer.schema());
    for (std::size_t i = 1; i < frames.size(); ++i)
      for (const Face& face : tracker.update(frames[i].view(), double(i) / 30)) {
        baseline.add(face);
        tracker.set_baseline(face.track_id, baseline);
        faces += tracker.baseline(face.track_id).has_value();
      }
    CHECK(tracker.finish().back().kind == EventKind::left);
    CHECK(before > at_start && allocation_count() == before && faces == 9);
  }
}

TEST(ids_outlast_a_short_gap_and_are_never_reused) {
  Tracker tracker;
  CHECK(tracker.update(scene({10}).view(), 0).at(0).track_id == 1);
  CHECK(tracker.update(scene({}).view(), 0.1).empty());
  CHECK(tracker.update(scene({14}).view(), 0.4).at(0).track_id == 1);
  CHECK(tracker.update(scene({}).view(), 0.5).empty());
  CHECK(tracker.update(scene({14}).view(), 5).at(0).track_id == 2);
  CHECK(tracker.update(scene({14}).view(), 0).at(0).track_id == 3);  // the clock started again
  CHECK_THROWS(std::invalid_argument, tracker.update(scene({14}).view(), NAN));
  CHECK_THROWS(std::invalid_argument, tracker.update({}, 0.1));
  CHECK(tracker.update(scene({14}).view(), 0.1).at(0).track_id == 3);
}

TEST(a_sideways_camera_allocates_nothing_either) {
  const Photo upright = scene({100});
  Photo sideways{upright.height, upright.width};  // turned anticlockwise
  for (int y = 0; y < upright.height; ++y)
    for (int x = 0; x < upright.width; ++x)
      std::copy_n(&upright.bgr[3 * (y * upright.width + x)], 3,
                  &sideways.bgr[3 * ((upright.width - 1 - x) * sideways.width + y)]);
  const Face expected = Analyzer().analyze(upright.view()).at(0);
  for (int rotate : {90, kAutoRotate}) {
    AnalyzerOptions options;
    options.rotate = rotate;
    Tracker tracker{Analyzer(options)};
    tracker.update(sideways.view(), 0);
    const long before = allocation_count();
    const Face& face = tracker.update(sideways.view(), 0.1).at(0);
    CHECK(allocation_count() == before && face.rotation == 90 && face.track_id == 1);
    CHECK(face.scores[0] == expected.scores[0] && face.box.x0 == expected.box.y0);
  }
}

TEST(cameras_on_threads_share_one_analyzer) {
  const Analyzer analyzer;
  std::vector<std::future<std::vector<Face>>> cameras;
  for (int i = 0; i < 3; ++i)
    cameras.push_back(std::async(std::launch::async, follow_a_walk, std::cref(analyzer)));
  const std::vector<Face> expected = follow_a_walk(analyzer);
  for (auto& camera : cameras) CHECK(identical(camera.get(), expected));
}

}  // namespace fercore::testing
