"""Reads expressions without the GIL. Build with `python setup.py build_ext --inplace`."""

cimport fercore


def largest_face(const unsigned char[:, :, ::1] rgb):
    """The scores of the largest face in an (h, w, 3) picture; None if none can be read."""
    if rgb.shape[2] != 3:
        raise ValueError("the picture must have three channels")
    cdef fercore.fercore_image image
    image.data, image.encoding = &rgb[0, 0, 0], "rgb8"
    image.width, image.height, image.stride = rgb.shape[1], rgb.shape[0], rgb.strides[0]
    cdef fercore.fercore_analyzer* analyzer
    cdef fercore.fercore_face face
    cdef size_t found = 0
    with nogil:
        status = fercore.fercore_analyzer_new_with(NULL, NULL, NULL, &analyzer)
        if status == fercore.FERCORE_OK:
            status = fercore.fercore_analyze(analyzer, &image, &face, 1, &found)
    try:
        if status != fercore.FERCORE_OK:
            raise ValueError(fercore.fercore_last_error().decode())
        if found and face.label >= 0:
            count = fercore.fercore_label_count(analyzer)
            return {fercore.fercore_label(analyzer, i).decode(): face.scores[i] for i in range(count)}
    finally:
        fercore.fercore_analyzer_free(analyzer)
