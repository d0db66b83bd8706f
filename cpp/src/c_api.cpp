#include <cstring>
#include <system_error>

#include "fercore/fercore.h"
#include "fercore/fercore.hpp"
#include "support.hpp"

struct fercore_model {
  fercore::Model value;
};
struct fercore_detector {
  fercore::Detector value;
};
struct fercore_analyzer {
  fercore::Analyzer value;
};
struct fercore_tracker {
  fercore::Tracker value;
};

namespace {

using namespace fercore;

static_assert(FERCORE_MAX_LABELS == kMaxLabels);

thread_local char last_error[512];  // fixed, so that reporting a failure cannot fail

fercore_status fail(fercore_status status, const char* message) {
  std::strncpy(last_error, message, sizeof last_error - 1);
  return status;
}

template <class Work>
fercore_status guarded(const Work& work) noexcept {
  try {
    work();
    return FERCORE_OK;
  } catch (const ModelError& error) {
    return fail(FERCORE_BAD_MODEL, error.what());
  } catch (const std::invalid_argument& error) {
    return fail(FERCORE_BAD_ARGUMENT, error.what());
  } catch (const std::system_error& error) {
    return fail(FERCORE_SYSTEM_ERROR, error.what());
  } catch (const std::bad_alloc&) {
    return fail(FERCORE_OUT_OF_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return fail(FERCORE_INTERNAL_ERROR, error.what());
  }
}

template <class T>
T* given(T* pointer) {
  require(pointer != nullptr, "a required argument is a null pointer");
  return pointer;
}

template <class Handle, class Make>
fercore_status create(Handle** handle, const Make& make) {
  return guarded([&] {
    *given(handle) = nullptr;
    *handle = new Handle{make()};
  });
}

ImageView view_of(const fercore_image* image) {
  given(image);
  return {image->data, image->width, image->height, image->stride,
          pixel_format(given(image->encoding))};
}

void convert(const Face& face, fercore_face& out) {
  std::memcpy(out.box, &face.box, sizeof out.box);
  std::memcpy(out.landmarks, face.landmarks.data(), sizeof out.landmarks);
  out.detection_score = face.detection_score;
  out.eyes_visibility = face.eyes_visibility;
  out.mouth_visibility = face.mouth_visibility;
  out.label = face.scores.best();
  out.track_id = face.track_id;
  std::memcpy(out.scores, face.scores.data(), sizeof out.scores);
  std::memcpy(out.raw_scores, face.raw_scores.data(), sizeof out.raw_scores);
}

template <class Find>
fercore_status report(fercore_face* faces, size_t capacity, size_t* count, const Find& find) {
  return guarded([&] {
    *given(count) = 0;
    if (capacity > 0) given(faces);
    const std::vector<Face>& found = find();
    *count = std::min(found.size(), capacity);
    for (size_t i = 0; i < *count; ++i) convert(found[i], faces[i]);
  });
}

}  // namespace

const char* fercore_version(void) { return version(); }

const char* fercore_last_error(void) { return last_error; }

fercore_status fercore_model_load(const char* path, fercore_model** model) {
  return create(model, [&] { return Model::load(given(path)); });
}

fercore_status fercore_model_from_memory(const void* bytes, size_t size, fercore_model** model) {
  return create(model, [&] { return Model::from_memory(given(bytes), size); });
}

void fercore_model_free(fercore_model* model) { delete model; }

fercore_status fercore_detector_load(const char* path, fercore_detector** detector) {
  return create(detector, [&] { return Detector::load(given(path)); });
}

fercore_status fercore_detector_from_memory(const void* bytes, size_t size,
                                            fercore_detector** detector) {
  return create(detector, [&] { return Detector::from_memory(given(bytes), size); });
}

void fercore_detector_free(fercore_detector* detector) { delete detector; }

fercore_status fercore_analyzer_new(const fercore_model* model, const fercore_detector* detector,
                                    int min_face, int threads, fercore_analyzer** analyzer) {
  return create(analyzer, [&] {
    AnalyzerOptions options;
    if (min_face != 0) options.min_face = min_face;
    if (threads != 0) options.threads = threads;
    return Analyzer(model ? model->value : Model::builtin(),
                    detector ? detector->value : Detector::builtin(), options);
  });
}

void fercore_analyzer_free(fercore_analyzer* analyzer) { delete analyzer; }

int fercore_label_count(const fercore_analyzer* analyzer) {
  return analyzer ? int(analyzer->value.labels().size()) : 0;
}

const char* fercore_label(const fercore_analyzer* analyzer, int index) {
  return index >= 0 && index < fercore_label_count(analyzer)
             ? analyzer->value.labels()[index].c_str()
             : nullptr;
}

fercore_status fercore_analyze(const fercore_analyzer* analyzer, const fercore_image* image,
                               fercore_face* faces, size_t capacity, size_t* count) {
  return report(faces, capacity, count,
                [&] { return given(analyzer)->value.analyze(view_of(image)); });
}

fercore_status fercore_classify(const fercore_analyzer* analyzer, const fercore_image* crop,
                                float* scores) {
  return guarded([&] {
    const Scores result = given(analyzer)->value.classify(view_of(crop));
    std::copy(result.begin(), result.end(), given(scores));
  });
}

fercore_status fercore_tracker_new(const fercore_analyzer* analyzer, double smoothing,
                                   fercore_tracker** tracker) {
  return create(tracker, [&] { return Tracker(given(analyzer)->value, {smoothing}); });
}

void fercore_tracker_free(fercore_tracker* tracker) { delete tracker; }

fercore_status fercore_track(fercore_tracker* tracker, const fercore_image* frame, double seconds,
                             fercore_face* faces, size_t capacity, size_t* count) {
  return report(faces, capacity, count, [&]() -> const std::vector<Face>& {
    return given(tracker)->value.update(view_of(frame), seconds);
  });
}
