# The C API for `cimport fercore`. Its contracts are in fercore/fercore.h, under get_include().
# The functions are taken from the Python package at import, so there is nothing to link.

from libc.stddef cimport ptrdiff_t
from libc.stdint cimport int64_t

cdef extern from "fercore/fercore.h":
    enum:
        FERCORE_MAX_LABELS
        FERCORE_MAX_UNITS
        FERCORE_MAX_BLENDSHAPES
        FERCORE_MESH_POINTS
        FERCORE_AUTO_ROTATE

    ctypedef enum fercore_status:
        FERCORE_OK
        FERCORE_BAD_ARGUMENT
        FERCORE_BAD_MODEL
        FERCORE_SYSTEM_ERROR
        FERCORE_OUT_OF_MEMORY
        FERCORE_INTERNAL_ERROR

    ctypedef struct fercore_model
    ctypedef struct fercore_detector
    ctypedef struct fercore_analyzer
    ctypedef struct fercore_tracker
    ctypedef struct fercore_baseline

    ctypedef struct fercore_image:
        const void* data
        int width
        int height
        ptrdiff_t stride
        const char* encoding

    ctypedef struct fercore_pose:
        float yaw, pitch, roll

    ctypedef struct fercore_face:
        int64_t track_id
        float box[4]
        float landmarks[5][2]
        float detection_score
        int rotation
        int label
        float scores[FERCORE_MAX_LABELS]
        int scores_count
        float raw_scores[FERCORE_MAX_LABELS]
        int raw_scores_count
        float valence
        float eyes_visibility, mouth_visibility
        float quality
        fercore_pose pose
        float action_units[FERCORE_MAX_UNITS]
        int action_units_count
        float blendshapes[FERCORE_MAX_BLENDSHAPES]
        int blendshapes_count
        float mesh_code[102]
        float eyes_scores[FERCORE_MAX_LABELS]
        int eyes_scores_count
        float mouth_scores[FERCORE_MAX_LABELS]
        int mouth_scores_count
        float whole_scores[FERCORE_MAX_LABELS]
        int whole_scores_count
        int vote

    ctypedef enum fercore_event_kind:
        FERCORE_APPEARED
        FERCORE_LEFT
        FERCORE_STARTED
        FERCORE_ENDED

    ctypedef struct fercore_event:
        fercore_event_kind kind
        int expression
        int64_t track_id
        double time, onset, peak, confidence

    ctypedef struct fercore_analyzer_options:
        size_t size
        int min_face, threads
        float threshold, sensitivity
        int rotate, bit_depth

    ctypedef struct fercore_tracker_options:
        size_t size
        double smoothing, max_gap, min_duration
        int max_faces, regions

    ctypedef struct fercore_request:
        size_t size
        int regions
        const fercore_baseline* baseline
        const float* boxes
        size_t box_count

cdef const char* fercore_version() noexcept nogil
cdef const char* fercore_last_error() noexcept nogil

cdef fercore_status fercore_model_load(const char* path, fercore_model** model) noexcept nogil
cdef fercore_status fercore_model_from_memory(
    const void* data, size_t size, fercore_model** model) noexcept nogil
cdef void fercore_model_free(fercore_model* model) noexcept nogil
cdef fercore_status fercore_detector_load(
    const char* path, fercore_detector** detector) noexcept nogil
cdef fercore_status fercore_detector_from_memory(
    const void* data, size_t size, fercore_detector** detector) noexcept nogil
cdef void fercore_detector_free(fercore_detector* detector) noexcept nogil

cdef void fercore_analyzer_defaults(fercore_analyzer_options* options, size_t size) noexcept nogil
cdef void fercore_tracker_defaults(fercore_tracker_options* options, size_t size) noexcept nogil
cdef fercore_status fercore_analyzer_new_with(
    const fercore_model* model, const fercore_detector* detector,
    const fercore_analyzer_options* options, fercore_analyzer** analyzer) noexcept nogil
cdef fercore_status fercore_analyzer_new(
    const fercore_model* model, const fercore_detector* detector, int min_face, int threads,
    fercore_analyzer** analyzer) noexcept nogil
cdef void fercore_analyzer_free(fercore_analyzer* analyzer) noexcept nogil
cdef int fercore_label_count(const fercore_analyzer* analyzer) noexcept nogil
cdef const char* fercore_label(const fercore_analyzer* analyzer, int index) noexcept nogil
cdef const char* fercore_name(
    const fercore_analyzer* analyzer, const char* field, int index) noexcept nogil
cdef fercore_status fercore_analyze(
    const fercore_analyzer* analyzer, const fercore_image* image, fercore_face* faces,
    size_t capacity, size_t* count) noexcept nogil
cdef fercore_status fercore_analyze_with(
    const fercore_analyzer* analyzer, const fercore_image* image, const fercore_request* request,
    fercore_face* faces, size_t capacity, size_t* count) noexcept nogil
cdef size_t fercore_left_out() noexcept nogil
cdef fercore_status fercore_mesh(
    const fercore_analyzer* analyzer, const fercore_face* face, float* points) noexcept nogil
cdef fercore_status fercore_classify(
    const fercore_analyzer* analyzer, const fercore_image* crop, float* scores) noexcept nogil
cdef fercore_status fercore_read(
    const fercore_analyzer* analyzer, const fercore_image* crop, fercore_face* face) noexcept nogil

cdef fercore_status fercore_tracker_new_with(
    const fercore_analyzer* analyzer, const fercore_tracker_options* options,
    fercore_tracker** tracker) noexcept nogil
cdef fercore_status fercore_tracker_new(
    const fercore_analyzer* analyzer, double smoothing, fercore_tracker** tracker) noexcept nogil
cdef void fercore_tracker_free(fercore_tracker* tracker) noexcept nogil
cdef fercore_status fercore_track(
    fercore_tracker* tracker, const fercore_image* frame, double seconds, fercore_face* faces,
    size_t capacity, size_t* count) noexcept nogil
cdef fercore_status fercore_tracker_finish(fercore_tracker* tracker) noexcept nogil
cdef int fercore_next_event(fercore_tracker* tracker, fercore_event* event) noexcept nogil

cdef fercore_status fercore_baseline_new(
    const fercore_analyzer* analyzer, fercore_baseline** baseline) noexcept nogil
cdef fercore_status fercore_baseline_load(
    const char* path, fercore_baseline** baseline) noexcept nogil
cdef fercore_status fercore_baseline_save(
    const fercore_baseline* baseline, const char* path) noexcept nogil
cdef fercore_status fercore_baseline_add(
    fercore_baseline* baseline, const fercore_face* face) noexcept nogil
cdef fercore_status fercore_baseline_apply(
    const fercore_baseline* baseline, fercore_face* face) noexcept nogil
cdef void fercore_baseline_free(fercore_baseline* baseline) noexcept nogil
cdef fercore_status fercore_tracker_set_baseline(
    fercore_tracker* tracker, int64_t track_id, const fercore_baseline* baseline) noexcept nogil
cdef fercore_status fercore_tracker_baseline(
    const fercore_tracker* tracker, int64_t track_id, fercore_baseline* baseline) noexcept nogil
