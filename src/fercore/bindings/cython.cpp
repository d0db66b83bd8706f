// The C API for Cython, which finds the functions of __init__.pxd by name and by their types.
#include "fercore/fercore.h"
#include "records.hpp"

namespace fercore::python {
namespace {

// A type as Cython spells it.
template <class T>
struct Spelling;

template <class T>
struct Spelling<const T> {
  static std::string text() { return Spelling<T>::text() + " const"; }
};

template <class T>
struct Spelling<T*> {
  static std::string text() { return Spelling<T>::text() + (std::is_pointer_v<T> ? "*" : " *"); }
};

template <class Result, class... Arguments>
struct Spelling<Result(Arguments...)> {
  static std::string text() {
    std::string list;
    ((list += (list.empty() ? "" : ", ") + Spelling<Arguments>::text()), ...);
    return Spelling<Result>::text() + (std::is_pointer_v<Result> ? "(" : " (") +
           (list.empty() ? "void" : list) + ")";
  }
};

#define FERCORE_SPELL(type)                     \
  template <>                                   \
  struct Spelling<type> {                       \
    static std::string text() { return #type; } \
  }
FERCORE_SPELL(void);
FERCORE_SPELL(char);
FERCORE_SPELL(int);
FERCORE_SPELL(int64_t);
FERCORE_SPELL(size_t);
FERCORE_SPELL(float);
FERCORE_SPELL(double);
FERCORE_SPELL(fercore_status);
FERCORE_SPELL(fercore_model);
FERCORE_SPELL(fercore_detector);
FERCORE_SPELL(fercore_analyzer);
FERCORE_SPELL(fercore_tracker);
FERCORE_SPELL(fercore_baseline);
FERCORE_SPELL(fercore_image);
FERCORE_SPELL(fercore_face);
FERCORE_SPELL(fercore_event);
FERCORE_SPELL(fercore_analyzer_options);
FERCORE_SPELL(fercore_tracker_options);
FERCORE_SPELL(fercore_request);

template <auto Function>
py::capsule capsule_of() {
  static const std::string type = Spelling<std::remove_pointer_t<decltype(Function)>>::text();
  return py::capsule(reinterpret_cast<void*>(Function), type.c_str());
}

}  // namespace

void share_with_cython(py::module_& module) {
  py::dict table;
#define FERCORE_SHARE(function) table[#function] = capsule_of<function>()
  FERCORE_SHARE(fercore_version);
  FERCORE_SHARE(fercore_last_error);
  FERCORE_SHARE(fercore_model_load);
  FERCORE_SHARE(fercore_model_from_memory);
  FERCORE_SHARE(fercore_model_free);
  FERCORE_SHARE(fercore_detector_load);
  FERCORE_SHARE(fercore_detector_from_memory);
  FERCORE_SHARE(fercore_detector_free);
  FERCORE_SHARE(fercore_analyzer_defaults);
  FERCORE_SHARE(fercore_tracker_defaults);
  FERCORE_SHARE(fercore_analyzer_new_with);
  FERCORE_SHARE(fercore_analyzer_new);
  FERCORE_SHARE(fercore_analyzer_free);
  FERCORE_SHARE(fercore_label_count);
  FERCORE_SHARE(fercore_label);
  FERCORE_SHARE(fercore_name);
  FERCORE_SHARE(fercore_analyze);
  FERCORE_SHARE(fercore_analyze_with);
  FERCORE_SHARE(fercore_left_out);
  FERCORE_SHARE(fercore_mesh);
  FERCORE_SHARE(fercore_classify);
  FERCORE_SHARE(fercore_read);
  FERCORE_SHARE(fercore_tracker_new_with);
  FERCORE_SHARE(fercore_tracker_new);
  FERCORE_SHARE(fercore_tracker_free);
  FERCORE_SHARE(fercore_track);
  FERCORE_SHARE(fercore_tracker_finish);
  FERCORE_SHARE(fercore_next_event);
  FERCORE_SHARE(fercore_baseline_new);
  FERCORE_SHARE(fercore_baseline_load);
  FERCORE_SHARE(fercore_baseline_save);
  FERCORE_SHARE(fercore_baseline_add);
  FERCORE_SHARE(fercore_baseline_apply);
  FERCORE_SHARE(fercore_baseline_free);
  FERCORE_SHARE(fercore_tracker_set_baseline);
  FERCORE_SHARE(fercore_tracker_baseline);
  module.attr("__pyx_capi__") = table;
}

}  // namespace fercore::python
