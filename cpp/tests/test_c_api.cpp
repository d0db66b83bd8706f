#include <cstring>
#include <filesystem>

#include "fercore/fercore.h"
#include "harness.hpp"

namespace fercore::testing {

TEST(the_c_api_gives_the_same_numbers) {
  const Photo& photo = portrait();
  const fercore_image image{photo.bgr.data(), photo.width, photo.height, 3 * photo.width, "bgr8"};
  const Face expected = Analyzer().analyze(photo.view()).at(0);
  fercore_model* model;
  fercore_analyzer* analyzer;
  fercore_tracker* tracker;
  CHECK(fercore_model_from_memory(builtin_model_file().data(), builtin_model_file().size(),
                                  &model) == FERCORE_OK);
  CHECK(fercore_analyzer_new(model, nullptr, 0, 0, &analyzer) == FERCORE_OK);
  fercore_model_free(model);
  CHECK(fercore_label_count(analyzer) == 8 &&
        std::string(fercore_label(analyzer, 1)) == "happiness" && !fercore_label(analyzer, 8));

  fercore_face face;
  size_t count;
  CHECK(fercore_analyze(analyzer, &image, &face, 1, &count) == FERCORE_OK && count == 1);
  CHECK(face.box[2] == expected.box.x1 && face.landmarks[4][1] == expected.landmarks[4].y &&
        face.scores[3] == expected.scores[3]);
  CHECK(face.label == expected.expression && face.quality == expected.quality &&
        face.pose.roll == expected.pose.roll && face.action_units[2] == expected.action_units[2] &&
        face.blendshapes_count == expected.blendshapes.count && face.vote == -1);
  CHECK(fercore_name(analyzer, "action_units", 2) == Analyzer().schema().unit_names().at(2) &&
        !fercore_name(analyzer, "action_units", face.action_units_count));
  float mesh[FERCORE_MESH_POINTS][3];
  CHECK(fercore_mesh(analyzer, &face, mesh[0]) == FERCORE_OK &&
        mesh[477][2] == Analyzer().mesh(expected)[477].z && fercore_left_out() == 0);
  CHECK(fercore_analyze(analyzer, &image, nullptr, 0, &count) == FERCORE_OK && count == 0 &&
        fercore_left_out() == 1);
  CHECK(fercore_read(analyzer, &image, &face) == FERCORE_OK && face.box[2] == float(photo.width));
  CHECK(fercore_classify(analyzer, &image, face.scores) == FERCORE_OK &&
        face.scores[0] == Analyzer().classify(photo.view())[0]);

  CHECK(fercore_tracker_new(analyzer, 0.2, &tracker) == FERCORE_OK);
  fercore_analyzer_free(analyzer);
  CHECK(fercore_track(tracker, &image, 0, &face, 1, &count) == FERCORE_OK);
  const long before = allocation_count();
  CHECK(fercore_track(tracker, &image, 0.03, &face, 1, &count) == FERCORE_OK && face.track_id == 1);
  CHECK(allocation_count() == before);
  fercore_tracker_free(tracker);
}

TEST(c_options_have_their_defaults_past_the_callers_size) {
  fercore_analyzer_options options;
  fercore_analyzer* analyzer;
  options.rotate = 45;  // as if the caller's header ended before it
  fercore_analyzer_defaults(&options, offsetof(fercore_analyzer_options, rotate));
  CHECK(options.min_face == 32 && options.sensitivity == 1 && options.rotate == 45);
  CHECK(fercore_analyzer_new_with(nullptr, nullptr, &options, &analyzer) == FERCORE_OK);
  fercore_analyzer_free(analyzer);
  for (size_t size : {size_t{0}, sizeof options, sizeof options + 8}) {
    options.size = size, options.bit_depth = 0;
    CHECK(fercore_analyzer_new_with(nullptr, nullptr, &options, &analyzer) == FERCORE_BAD_ARGUMENT);
  }
}

TEST(the_c_api_has_requests_baselines_and_events) {
  const Photo& photo = portrait();
  const fercore_image image{photo.bgr.data(), photo.width, photo.height, 3 * photo.width, "bgr8"};
  const std::string path = std::filesystem::temp_directory_path() /
                           ("fercore-baseline-" + std::to_string(std::random_device()()));
  fercore_analyzer* analyzer;
  fercore_baseline *made, *loaded;
  fercore_face plain, faces[2];
  size_t count;
  CHECK(!fercore_analyzer_new_with(nullptr, nullptr, nullptr, &analyzer));
  CHECK(!fercore_analyze(analyzer, &image, &plain, 1, &count));
  CHECK(!fercore_baseline_new(analyzer, &made) && !fercore_baseline_add(made, &plain));
  CHECK(!fercore_baseline_save(made, path.c_str()) &&
        !fercore_baseline_load(path.c_str(), &loaded));
  std::filesystem::remove(path);
  fercore_face against = plain;
  CHECK(!fercore_baseline_apply(made, &against) && against.scores[0] != plain.scores[0]);

  fercore_request request{sizeof request, 1, loaded, nullptr, 0};
  CHECK(!fercore_analyze_with(analyzer, &image, &request, faces, 2, &count) && count == 1);
  CHECK(faces[0].scores[0] == against.scores[0] && faces[0].whole_scores[0] == plain.scores[0]);
  const float boxes[] = {0, 0, 30, 30, plain.box[0], plain.box[1], plain.box[2], plain.box[3]};
  request.boxes = boxes, request.box_count = 2;
  CHECK(!fercore_analyze_with(analyzer, &image, &request, faces, 2, &count) && count == 2);
  CHECK(faces[0].label == -1 && faces[1].label == 0);

  fercore_tracker_options options;
  fercore_tracker* tracker;
  fercore_event event;
  fercore_tracker_defaults(&options, sizeof options);
  options.min_duration = 2;
  CHECK(!fercore_tracker_new_with(analyzer, &options, &tracker));
  CHECK(!fercore_tracker_set_baseline(tracker, -1, loaded));
  for (double seconds : {5, 6, 7}) {
    CHECK(!fercore_track(tracker, &image, seconds, faces, 2, &count));
    CHECK(fercore_next_event(tracker, &event) == (seconds == 7));
  }
  CHECK(event.kind == FERCORE_APPEARED && event.time == 5 && event.track_id == 1);
  CHECK(faces[0].scores[0] == against.scores[0] && !fercore_tracker_baseline(tracker, 1, made));
  CHECK(fercore_tracker_set_baseline(tracker, 2, made) == FERCORE_BAD_ARGUMENT);
  CHECK(!fercore_tracker_finish(tracker) && fercore_next_event(tracker, &event));
  CHECK(event.kind == FERCORE_LEFT && event.time == 7 && !fercore_next_event(tracker, &event));
  fercore_tracker_free(tracker);
  fercore_baseline_free(made);
  fercore_baseline_free(loaded);
  fercore_analyzer_free(analyzer);
}

TEST(the_c_api_reports_failures_as_statuses) {
  fercore_model* model;
  fercore_detector* detector;
  fercore_analyzer* analyzer;
  CHECK(fercore_model_load("missing.fer", &model) == FERCORE_SYSTEM_ERROR && !model &&
        std::strstr(fercore_last_error(), "missing.fer"));
  CHECK(fercore_detector_from_memory("junk", 4, &detector) == FERCORE_BAD_MODEL && !detector);
  CHECK(fercore_analyzer_new(nullptr, nullptr, -1, 0, &analyzer) == FERCORE_BAD_ARGUMENT);
  CHECK(fercore_analyzer_new(nullptr, nullptr, 0, 0, nullptr) == FERCORE_BAD_ARGUMENT);
  CHECK(fercore_analyzer_new(nullptr, nullptr, 0, 0, &analyzer) == FERCORE_OK);
  const fercore_image image{"", 1, 1, 1, "jpeg"};
  size_t count = 9;
  CHECK(fercore_analyze(analyzer, &image, nullptr, 0, &count) == FERCORE_BAD_ARGUMENT &&
        count == 0 && std::strstr(fercore_last_error(), "'jpeg'"));
  CHECK(fercore_analyze(analyzer, nullptr, nullptr, 0, &count) == FERCORE_BAD_ARGUMENT);
  fercore_analyzer_free(analyzer);
}

}  // namespace fercore::testing
