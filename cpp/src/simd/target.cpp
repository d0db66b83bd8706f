// Compiled once for each instruction set, with FERCORE_TARGET as its name.
#include "simd/convolve.hpp"
#include "simd/dense.hpp"
#include "simd/filters.hpp"
#include "simd/histogram.hpp"
#include "simd/pixels.hpp"
#include "simd/sample.hpp"
#include "simd/turn.hpp"

#define FERCORE_QUOTE(name) #name
#define FERCORE_NAME(name) FERCORE_QUOTE(name)

namespace fercore::simd {

extern const Kernels FERCORE_TARGET;
const Kernels FERCORE_TARGET = {FERCORE_NAME(FERCORE_TARGET),
                                kSignedLevels,
                                convolve,
                                fold,
                                luma,
                                every_other,
                                narrow,
                                binomial,
                                halve,
                                reverse,
                                transpose,
                                tone_curve,
                                sample,
                                standardise,
                                add_row,
                                threshold,
                                look_up,
                                count_bytes,
                                add_darker,
                                pick_bytes,
                                slide_sums,
                                above_mean,
                                gradient,
                                cross_extreme,
                                run_edges,
                                measure_columns,
                                add_weighted_rows,
                                multiply,
                                adam,
                                momentum,
                                logistic};

}  // namespace fercore::simd
