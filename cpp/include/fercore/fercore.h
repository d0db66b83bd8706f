/* The C API: the analyzer, the tracker and model loading.
 *
 * No function exits, aborts, prints or lets an exception out. One that can fail returns a status,
 * and leaves its reason in fercore_last_error(). A handle keeps alive what it was made from, so
 * handles may be freed in any order; freeing NULL does nothing. Models, detectors and analyzers may
 * be used by many threads at once, and a tracker by one at a time. The C++ headers give the
 * details.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "fercore/export.h"

#ifdef __cplusplus
extern "C" {
#endif

#define FERCORE_MAX_LABELS 64

typedef enum fercore_status {
  FERCORE_OK,
  FERCORE_BAD_ARGUMENT,
  FERCORE_BAD_MODEL,
  FERCORE_SYSTEM_ERROR, /* a file could not be read, or a thread started */
  FERCORE_OUT_OF_MEMORY,
  FERCORE_INTERNAL_ERROR
} fercore_status;

typedef struct fercore_model fercore_model;
typedef struct fercore_detector fercore_detector;
typedef struct fercore_analyzer fercore_analyzer;
typedef struct fercore_tracker fercore_tracker;

/* Borrowed for one call, and never written to. */
typedef struct fercore_image {
  const void* data;
  int width, height;
  ptrdiff_t stride;     /* bytes from one row to the next */
  const char* encoding; /* "bgr8", "mono16", "yuyv", "nv12"... or a sensor_msgs/Image name */
} fercore_image;

typedef struct fercore_face {
  float box[4];          /* x0, y0, x1, y1, inside the image */
  float landmarks[5][2]; /* eyes, nose tip, mouth corners */
  float detection_score;
  float eyes_visibility, mouth_visibility; /* probabilities; NaN if the model does not judge them */
  int label;                               /* the index of the highest score */
  int64_t track_id;                        /* -1 unless from a tracker */
  float scores[FERCORE_MAX_LABELS];        /* in label order; smoothed by a tracker */
  float raw_scores[FERCORE_MAX_LABELS];
} fercore_face;

FERCORE_API const char* fercore_version(void);

/* Why this thread's latest failed call failed. Valid until its next failure. */
FERCORE_API const char* fercore_last_error(void);

/* Each function that makes a handle sets it to NULL on failure. Bytes are not kept. */
FERCORE_API fercore_status fercore_model_load(const char* path, fercore_model** model);
FERCORE_API fercore_status fercore_model_from_memory(const void* bytes, size_t size,
                                                     fercore_model** model);
FERCORE_API void fercore_model_free(fercore_model* model);

FERCORE_API fercore_status fercore_detector_load(const char* path, fercore_detector** detector);
FERCORE_API fercore_status fercore_detector_from_memory(const void* bytes, size_t size,
                                                        fercore_detector** detector);
FERCORE_API void fercore_detector_free(fercore_detector* detector);

/* NULL means the built-in model or detector; 0 means the default min_face (32) or threads (1). */
FERCORE_API fercore_status fercore_analyzer_new(const fercore_model* model,
                                                const fercore_detector* detector, int min_face,
                                                int threads, fercore_analyzer** analyzer);
FERCORE_API void fercore_analyzer_free(fercore_analyzer* analyzer);

FERCORE_API int fercore_label_count(const fercore_analyzer* analyzer);

/* UTF-8, valid while the analyzer is; NULL if there is no such label. */
FERCORE_API const char* fercore_label(const fercore_analyzer* analyzer, int index);

/* Writes the largest faces, at most `capacity`, and sets `count` to how many it wrote. */
FERCORE_API fercore_status fercore_analyze(const fercore_analyzer* analyzer,
                                           const fercore_image* image, fercore_face* faces,
                                           size_t capacity, size_t* count);

/* Writes fercore_label_count() scores for a face crop. */
FERCORE_API fercore_status fercore_classify(const fercore_analyzer* analyzer,
                                            const fercore_image* crop, float* scores);

/* `smoothing` is the scores' time constant in seconds: 0.2 is usual, and 0 is none. */
FERCORE_API fercore_status fercore_tracker_new(const fercore_analyzer* analyzer, double smoothing,
                                               fercore_tracker** tracker);
FERCORE_API void fercore_tracker_free(fercore_tracker* tracker);

/* As fercore_analyze, for the frame at `seconds`. Allocates nothing after the first frame of a
 * size. */
FERCORE_API fercore_status fercore_track(fercore_tracker* tracker, const fercore_image* frame,
                                         double seconds, fercore_face* faces, size_t capacity,
                                         size_t* count);

#ifdef __cplusplus
}
#endif
