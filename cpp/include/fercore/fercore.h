/* The C API: the analyzer, the tracker, baselines and model loading.
 *
 * No function exits, aborts, prints or lets an exception out. One that can fail returns a status,
 * and leaves its reason in fercore_last_error(). A handle keeps alive what it was made from, so
 * handles may be freed in any order; freeing NULL does nothing. Models, detectors and analyzers may
 * be used by many threads at once, and a tracker or baseline by one at a time. The C++ headers
 * give the details, under the same names.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "fercore/export.h"

#ifdef __cplusplus
extern "C" {
#endif

#define FERCORE_MAX_LABELS 64
#define FERCORE_MAX_UNITS 32
#define FERCORE_MAX_BLENDSHAPES 52
#define FERCORE_MESH_POINTS 478
#define FERCORE_AUTO_ROTATE (-1)

typedef enum fercore_status {
  FERCORE_OK,
  FERCORE_BAD_ARGUMENT,
  FERCORE_BAD_MODEL,
  FERCORE_SYSTEM_ERROR, /* a file could not be read or written, or a thread started */
  FERCORE_OUT_OF_MEMORY,
  FERCORE_INTERNAL_ERROR
} fercore_status;

typedef struct fercore_model fercore_model;
typedef struct fercore_detector fercore_detector;
typedef struct fercore_analyzer fercore_analyzer;
typedef struct fercore_tracker fercore_tracker;
typedef struct fercore_baseline fercore_baseline;

/* Borrowed for one call, and never written to. */
typedef struct fercore_image {
  const void* data;
  int width, height;
  ptrdiff_t stride;     /* bytes from one row to the next */
  const char* encoding; /* "bgr8", "mono16", "yuyv", "nv12"... or a sensor_msgs/Image name */
} fercore_image;

typedef struct fercore_pose {
  float yaw, pitch, roll; /* degrees: nose to the right, nose up, clockwise */
} fercore_pose;

/* What cannot be measured is NaN. Each count says how much of the array before it is in use. */
typedef struct fercore_face {
  int64_t track_id;      /* -1 unless from a tracker */
  float box[4];          /* x0, y0, x1, y1, inside the image */
  float landmarks[5][2]; /* eyes, nose tip, mouth corners */
  float detection_score;
  int rotation; /* the degrees clockwise by which the image was turned to be read */
  int label;    /* the index of the expression; -1 if the face cannot be read */
  float scores[FERCORE_MAX_LABELS]; /* in label order; smoothed by a tracker */
  int scores_count;
  float raw_scores[FERCORE_MAX_LABELS];
  int raw_scores_count;
  float valence;
  float eyes_visibility, mouth_visibility; /* probabilities */
  float quality;
  fercore_pose pose;
  float action_units[FERCORE_MAX_UNITS];
  int action_units_count;
  float blendshapes[FERCORE_MAX_BLENDSHAPES];
  int blendshapes_count;
  float mesh_code[102];                  /* for fercore_mesh */
  float eyes_scores[FERCORE_MAX_LABELS]; /* this and the rest only with `regions` */
  int eyes_scores_count;
  float mouth_scores[FERCORE_MAX_LABELS];
  int mouth_scores_count;
  float whole_scores[FERCORE_MAX_LABELS];
  int whole_scores_count;
  int vote;
} fercore_face;

typedef enum fercore_event_kind {
  FERCORE_APPEARED,
  FERCORE_LEFT,
  FERCORE_STARTED,
  FERCORE_ENDED
} fercore_event_kind;

typedef struct fercore_event {
  fercore_event_kind kind;
  int expression; /* a label's index; -1 when a face appeared or left */
  int64_t track_id;
  double time; /* when it happened, which is earlier than the frame that confirms it */
  double onset, peak, confidence;
} fercore_event;

/* The next three structs only ever grow at their ends. `size` is the sizeof that the caller was
 * compiled with, and fields past it have their defaults. */

/* Fill it with fercore_analyzer_defaults first. */
typedef struct fercore_analyzer_options {
  size_t size;
  int min_face, threads;
  float threshold, sensitivity;
  int rotate, bit_depth;
} fercore_analyzer_options;

/* Fill it with fercore_tracker_defaults first. */
typedef struct fercore_tracker_options {
  size_t size;
  double smoothing, max_gap, min_duration;
  int max_faces, regions;
} fercore_tracker_options;

/* Every default is 0 or NULL: start from {sizeof(fercore_request)}. */
typedef struct fercore_request {
  size_t size;
  int regions;
  const fercore_baseline* baseline;
  const float* boxes; /* x0, y0, x1, y1 for each, to read in place of a search */
  size_t box_count;
} fercore_request;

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

/* `size` is sizeof *options. */
FERCORE_API void fercore_analyzer_defaults(fercore_analyzer_options* options, size_t size);
FERCORE_API void fercore_tracker_defaults(fercore_tracker_options* options, size_t size);

/* NULL means the built-in model or detector, or the default options. The short form takes 0 for
 * the default min_face (32) or threads (1). */
FERCORE_API fercore_status fercore_analyzer_new_with(const fercore_model* model,
                                                     const fercore_detector* detector,
                                                     const fercore_analyzer_options* options,
                                                     fercore_analyzer** analyzer);
FERCORE_API fercore_status fercore_analyzer_new(const fercore_model* model,
                                                const fercore_detector* detector, int min_face,
                                                int threads, fercore_analyzer** analyzer);
FERCORE_API void fercore_analyzer_free(fercore_analyzer* analyzer);

FERCORE_API int fercore_label_count(const fercore_analyzer* analyzer);

/* UTF-8, valid while the analyzer is; NULL if there is no such label. */
FERCORE_API const char* fercore_label(const fercore_analyzer* analyzer, int index);

/* Likewise for the numbers of the field "action_units" or "blendshapes". */
FERCORE_API const char* fercore_name(const fercore_analyzer* analyzer, const char* field,
                                     int index);

/* Writes the largest faces, at most `capacity`, and sets `count` to how many it wrote. */
FERCORE_API fercore_status fercore_analyze(const fercore_analyzer* analyzer,
                                           const fercore_image* image, fercore_face* faces,
                                           size_t capacity, size_t* count);
FERCORE_API fercore_status fercore_analyze_with(const fercore_analyzer* analyzer,
                                                const fercore_image* image,
                                                const fercore_request* request, fercore_face* faces,
                                                size_t capacity, size_t* count);

/* How many faces this thread's latest analysis or tracked frame found and did not write, because
 * they were past `capacity` or max_faces. */
FERCORE_API size_t fercore_left_out(void);

/* Writes x, y, z for each of FERCORE_MESH_POINTS points. */
FERCORE_API fercore_status fercore_mesh(const fercore_analyzer* analyzer, const fercore_face* face,
                                        float* points);

/* For a face crop: fercore_label_count() scores, or every output. */
FERCORE_API fercore_status fercore_classify(const fercore_analyzer* analyzer,
                                            const fercore_image* crop, float* scores);
FERCORE_API fercore_status fercore_read(const fercore_analyzer* analyzer, const fercore_image* crop,
                                        fercore_face* face);

/* NULL means the default options. The short form sets `smoothing` alone, the scores' time constant
 * in seconds: 0.2 is usual, and 0 is none. */
FERCORE_API fercore_status fercore_tracker_new_with(const fercore_analyzer* analyzer,
                                                    const fercore_tracker_options* options,
                                                    fercore_tracker** tracker);
FERCORE_API fercore_status fercore_tracker_new(const fercore_analyzer* analyzer, double smoothing,
                                               fercore_tracker** tracker);
FERCORE_API void fercore_tracker_free(fercore_tracker* tracker);

/* As fercore_analyze, for the frame at `seconds`. Allocates nothing after the first frame of a
 * size. */
FERCORE_API fercore_status fercore_track(fercore_tracker* tracker, const fercore_image* frame,
                                         double seconds, fercore_face* faces, size_t capacity,
                                         size_t* count);

/* Ends all tracks, which gives their closing events. */
FERCORE_API fercore_status fercore_tracker_finish(fercore_tracker* tracker);

/* Writes the next event of the latest frame or finish and returns 1, or returns 0. */
FERCORE_API int fercore_next_event(fercore_tracker* tracker, fercore_event* event);

/* A new baseline holds no face: add some of one person at rest. Adding and applying allocate
 * nothing. */
FERCORE_API fercore_status fercore_baseline_new(const fercore_analyzer* analyzer,
                                                fercore_baseline** baseline);
FERCORE_API fercore_status fercore_baseline_load(const char* path, fercore_baseline** baseline);
FERCORE_API fercore_status fercore_baseline_save(const fercore_baseline* baseline,
                                                 const char* path);
FERCORE_API fercore_status fercore_baseline_add(fercore_baseline* baseline,
                                                const fercore_face* face);
FERCORE_API fercore_status fercore_baseline_apply(const fercore_baseline* baseline,
                                                  fercore_face* face);
FERCORE_API void fercore_baseline_free(fercore_baseline* baseline);

/* Copies a baseline to a track, or with the id -1 to all that have none of their own. NULL takes
 * it away. */
FERCORE_API fercore_status fercore_tracker_set_baseline(fercore_tracker* tracker, int64_t track_id,
                                                        const fercore_baseline* baseline);

/* Copies a track's baseline over `baseline`. Fails if it has none. */
FERCORE_API fercore_status fercore_tracker_baseline(const fercore_tracker* tracker,
                                                    int64_t track_id, fercore_baseline* baseline);

#ifdef __cplusplus
}
#endif
