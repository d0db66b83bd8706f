// The whole C++ API. Nothing in it exits, aborts or prints; failures are exceptions.
#pragma once

#include "fercore/analyzer.hpp"
#include "fercore/contours.hpp"
#include "fercore/features.hpp"
#include "fercore/filters.hpp"
#include "fercore/mlp.hpp"
#include "fercore/runtime.hpp"
#include "fercore/tracker.hpp"
#include "fercore/voting.hpp"
