#include <cstring>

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
  CHECK(fercore_analyze(analyzer, &image, nullptr, 0, &count) == FERCORE_OK && count == 0);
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
