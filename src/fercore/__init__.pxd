# The C API for `cimport fercore`. Its contracts are in fercore/fercore.h, under get_include().
# The functions are taken from the Python package at import, so there is nothing to link.

from libc.stddef cimport ptrdiff_t
from libc.stdint cimport int64_t

cdef extern from "fercore/fercore.h":
    enum: FERCORE_MAX_LABELS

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

    ctypedef struct fercore_image:
        const void* data
        int width
        int height
        ptrdiff_t stride
        const char* encoding

    ctypedef struct fercore_face:
        float box[4]
        float landmarks[5][2]
        float detection_score
        float eyes_visibility
        float mouth_visibility
        int label
        int64_t track_id
        float scores[FERCORE_MAX_LABELS]
        float raw_scores[FERCORE_MAX_LABELS]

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

cdef fercore_status fercore_analyzer_new(
    const fercore_model* model, const fercore_detector* detector, int min_face, int threads,
    fercore_analyzer** analyzer) noexcept nogil
cdef void fercore_analyzer_free(fercore_analyzer* analyzer) noexcept nogil
cdef int fercore_label_count(const fercore_analyzer* analyzer) noexcept nogil
cdef const char* fercore_label(const fercore_analyzer* analyzer, int index) noexcept nogil
cdef fercore_status fercore_analyze(
    const fercore_analyzer* analyzer, const fercore_image* image,
    fercore_face* faces, size_t capacity, size_t* count) noexcept nogil
cdef fercore_status fercore_classify(
    const fercore_analyzer* analyzer, const fercore_image* crop, float* scores) noexcept nogil

cdef fercore_status fercore_tracker_new(
    const fercore_analyzer* analyzer, double smoothing, fercore_tracker** tracker) noexcept nogil
cdef void fercore_tracker_free(fercore_tracker* tracker) noexcept nogil
cdef fercore_status fercore_track(
    fercore_tracker* tracker, const fercore_image* frame, double seconds,
    fercore_face* faces, size_t capacity, size_t* count) noexcept nogil
