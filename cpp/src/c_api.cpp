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
  size_t events_given = 0;
};
struct fercore_baseline {
  fercore::Baseline value;
};

namespace {

using namespace fercore;

static_assert(FERCORE_MAX_LABELS == kMaxLabels && FERCORE_MAX_UNITS == kMaxUnits &&
              FERCORE_MAX_BLENDSHAPES == kMaxBlendshapes && FERCORE_MESH_POINTS == kMeshPoints &&
              FERCORE_AUTO_ROTATE == kAutoRotate && FERCORE_ENDED == int(EventKind::ended));

thread_local char last_error[512];  // fixed, so that reporting a failure cannot fail
thread_local size_t left_out;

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

// Between a C struct and the C++ one of the same layout.
template <class To, class From>
To converted(const From& from) {
  static_assert(sizeof(To) == sizeof(From) && std::is_trivially_copyable_v<To>);
  To to;
  std::memcpy(static_cast<void*>(&to), &from, sizeof to);
  return to;
}

fercore_analyzer_options defaults_of(const fercore_analyzer_options*) {
  const AnalyzerOptions usual;
  return {0,
          usual.min_face,
          usual.threads,
          usual.threshold,
          usual.sensitivity,
          usual.rotate,
          usual.bit_depth};
}

fercore_tracker_options defaults_of(const fercore_tracker_options*) {
  const TrackerOptions usual;
  return {0, usual.smoothing, usual.max_gap, usual.min_duration, usual.max_faces, usual.regions};
}

fercore_request defaults_of(const fercore_request*) { return {}; }

template <class Options>
void write_defaults(Options* options, size_t size) {
  Options usual = defaults_of(options);
  usual.size = size;
  if (options) std::memcpy(options, &usual, std::min(size, sizeof usual));
}

// The caller's fields, and the defaults of those that its header did not have yet.
template <class Options>
Options completed(const Options* options) {
  Options whole = defaults_of(options);
  if (!options) return whole;
  require(options->size >= sizeof options->size, "the struct's size is not set");
  require(options->size <= sizeof whole, "the struct's size is not set, or is of a newer fercore");
  std::memcpy(&whole, options, options->size);
  return whole;
}

template <class Find>
fercore_status report(fercore_face* faces, size_t capacity, size_t* count, const Find& find) {
  return guarded([&] {
    left_out = 0;
    *given(count) = 0;
    if (capacity > 0) given(faces);
    const std::vector<Face>& found = find();
    *count = std::min(found.size(), capacity);
    left_out += found.size() - *count;
    for (size_t i = 0; i < *count; ++i) faces[i] = converted<fercore_face>(found[i]);
  });
}

const char* name_at(const Schema::Names& names, int index) {
  return index >= 0 && size_t(index) < names.size() ? names[index].c_str() : nullptr;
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

void fercore_analyzer_defaults(fercore_analyzer_options* options, size_t size) {
  write_defaults(options, size);
}

void fercore_tracker_defaults(fercore_tracker_options* options, size_t size) {
  write_defaults(options, size);
}

fercore_status fercore_analyzer_new_with(const fercore_model* model,
                                         const fercore_detector* detector,
                                         const fercore_analyzer_options* options,
                                         fercore_analyzer** analyzer) {
  return create(analyzer, [&] {
    const fercore_analyzer_options all = completed(options);
    return Analyzer(
        model ? model->value : Model::builtin(), detector ? detector->value : Detector::builtin(),
        {all.min_face, all.threads, all.threshold, all.sensitivity, all.rotate, all.bit_depth});
  });
}

fercore_status fercore_analyzer_new(const fercore_model* model, const fercore_detector* detector,
                                    int min_face, int threads, fercore_analyzer** analyzer) {
  fercore_analyzer_options options;
  write_defaults(&options, sizeof options);
  if (min_face != 0) options.min_face = min_face;
  if (threads != 0) options.threads = threads;
  return fercore_analyzer_new_with(model, detector, &options, analyzer);
}

void fercore_analyzer_free(fercore_analyzer* analyzer) { delete analyzer; }

int fercore_label_count(const fercore_analyzer* analyzer) {
  return analyzer ? int(analyzer->value.labels().size()) : 0;
}

const char* fercore_label(const fercore_analyzer* analyzer, int index) {
  return analyzer ? name_at(analyzer->value.labels(), index) : nullptr;
}

const char* fercore_name(const fercore_analyzer* analyzer, const char* field, int index) {
  return analyzer && field ? name_at(analyzer->value.schema().names(field), index) : nullptr;
}

fercore_status fercore_analyze(const fercore_analyzer* analyzer, const fercore_image* image,
                               fercore_face* faces, size_t capacity, size_t* count) {
  return fercore_analyze_with(analyzer, image, nullptr, faces, capacity, count);
}

fercore_status fercore_analyze_with(const fercore_analyzer* analyzer, const fercore_image* image,
                                    const fercore_request* request, fercore_face* faces,
                                    size_t capacity, size_t* count) {
  return report(faces, capacity, count, [&] {
    const fercore_request all = completed(request);
    std::vector<Box> boxes;
    for (size_t i = 0; i < all.box_count; ++i) {
      const float* box = given(all.boxes) + 4 * i;
      boxes.push_back({box[0], box[1], box[2], box[3]});
    }
    return given(analyzer)->value.analyze(
        view_of(image), Request{all.regions != 0, all.baseline ? &all.baseline->value : nullptr,
                                all.boxes ? &boxes : nullptr});
  });
}

size_t fercore_left_out(void) { return left_out; }

fercore_status fercore_mesh(const fercore_analyzer* analyzer, const fercore_face* face,
                            float* points) {
  return guarded([&] {
    const Mesh mesh = given(analyzer)->value.mesh(converted<Face>(*given(face)));
    std::memcpy(given(points), mesh.data(), sizeof mesh);
  });
}

fercore_status fercore_classify(const fercore_analyzer* analyzer, const fercore_image* crop,
                                float* scores) {
  return guarded([&] {
    const Scores result = given(analyzer)->value.classify(view_of(crop));
    std::copy(result.begin(), result.end(), given(scores));
  });
}

fercore_status fercore_read(const fercore_analyzer* analyzer, const fercore_image* crop,
                            fercore_face* face) {
  return guarded(
      [&] { *given(face) = converted<fercore_face>(given(analyzer)->value.read(view_of(crop))); });
}

fercore_status fercore_tracker_new_with(const fercore_analyzer* analyzer,
                                        const fercore_tracker_options* options,
                                        fercore_tracker** tracker) {
  return create(tracker, [&] {
    const fercore_tracker_options all = completed(options);
    return Tracker(given(analyzer)->value,
                   {all.smoothing, all.max_gap, all.max_faces, all.min_duration, all.regions != 0});
  });
}

fercore_status fercore_tracker_new(const fercore_analyzer* analyzer, double smoothing,
                                   fercore_tracker** tracker) {
  fercore_tracker_options options;
  write_defaults(&options, sizeof options);
  options.smoothing = smoothing;
  return fercore_tracker_new_with(analyzer, &options, tracker);
}

void fercore_tracker_free(fercore_tracker* tracker) { delete tracker; }

fercore_status fercore_track(fercore_tracker* tracker, const fercore_image* frame, double seconds,
                             fercore_face* faces, size_t capacity, size_t* count) {
  return report(faces, capacity, count, [&]() -> const std::vector<Face>& {
    const std::vector<Face>& found = given(tracker)->value.update(view_of(frame), seconds);
    tracker->events_given = 0;
    left_out = size_t(tracker->value.left_out());
    return found;
  });
}

fercore_status fercore_tracker_finish(fercore_tracker* tracker) {
  return guarded([&] {
    given(tracker)->value.finish();
    tracker->events_given = 0;
  });
}

int fercore_next_event(fercore_tracker* tracker, fercore_event* event) {
  if (!tracker || !event || tracker->events_given >= tracker->value.events().size()) return 0;
  *event = converted<fercore_event>(tracker->value.events()[tracker->events_given++]);
  return 1;
}

fercore_status fercore_baseline_new(const fercore_analyzer* analyzer, fercore_baseline** baseline) {
  return create(baseline, [&] { return Baseline(given(analyzer)->value.schema()); });
}

fercore_status fercore_baseline_load(const char* path, fercore_baseline** baseline) {
  return create(baseline, [&] { return Baseline::load(given(path)); });
}

fercore_status fercore_baseline_save(const fercore_baseline* baseline, const char* path) {
  return guarded([&] { given(baseline)->value.save(given(path)); });
}

fercore_status fercore_baseline_add(fercore_baseline* baseline, const fercore_face* face) {
  return guarded([&] { given(baseline)->value.add(converted<Face>(*given(face))); });
}

fercore_status fercore_baseline_apply(const fercore_baseline* baseline, fercore_face* face) {
  return guarded([&] {
    Face result = converted<Face>(*given(face));
    given(baseline)->value.apply(result);
    *face = converted<fercore_face>(result);
  });
}

void fercore_baseline_free(fercore_baseline* baseline) { delete baseline; }

fercore_status fercore_tracker_set_baseline(fercore_tracker* tracker, int64_t track_id,
                                            const fercore_baseline* baseline) {
  return guarded([&] {
    const auto copy = baseline ? std::optional(baseline->value) : std::nullopt;
    if (track_id == -1)
      given(tracker)->value.set_baseline(copy);
    else
      given(tracker)->value.set_baseline(track_id, copy);
  });
}

fercore_status fercore_tracker_baseline(const fercore_tracker* tracker, int64_t track_id,
                                        fercore_baseline* baseline) {
  return guarded([&] {
    const std::optional<Baseline> found = given(tracker)->value.baseline(track_id);
    require(found.has_value(), "the track has no baseline");
    given(baseline)->value = *found;
  });
}
