// The module itself: model files, the instruction set, and the C API for Cython.
#include "arrays.hpp"
#include "fercore/fercore.h"

namespace fercore::python {
namespace {

// In the order of TensorType.
constexpr const char* kDtypes[] = {"uint8", "int8", "int32", "float32"};

py::dict unpack_model(const py::bytes& file) {
  py::dict tensors;
  for (const Tensor& tensor : unpack_tensors(file)) {
    const Shape shape(tensor.shape.begin(), tensor.shape.end());
    tensors[py::str(tensor.name)] =
        tensor.type == TensorType::text
            ? py::object(py::str(tensor.bytes))
            : py::array(py::dtype(kDtypes[int(tensor.type)]), shape, tensor.bytes.data());
  }
  return tensors;
}

py::bytes pack_model(const py::dict& values) {
  py::list alive;
  std::vector<Tensor> tensors;
  for (const auto& [name, value] : values) {
    Tensor& tensor = tensors.emplace_back();
    tensor.name = name.cast<std::string_view>();
    py::bytes bytes;
    if (py::isinstance<py::str>(value)) {
      bytes = value.attr("encode")();
      tensor.shape = {std::uint32_t(py::len(bytes))};
    } else {
      const py::array array = py::module_::import("numpy").attr("asarray")(value);
      const char kind = array.dtype().kind();
      tensor.type = kind == 'f'                            ? TensorType::float32
                    : kind == 'i' && array.itemsize() == 1 ? TensorType::int8
                                                           : TensorType::int32;
      bytes = array.attr("astype")(kDtypes[int(tensor.type)], "casting"_a = "same_kind")
                  .attr("tobytes")();
      tensor.shape.assign(array.shape(), array.shape() + array.ndim());
    }
    alive.append(bytes);
    tensor.bytes = bytes;
  }
  const std::vector<char> file = pack_tensors(tensors);
  return {file.data(), file.size()};
}

// Cython finds the functions of __init__.pxd here, by name and by its own spelling of their types.
py::dict cython_functions() {
  py::dict table;
#define FERCORE_SHARE(function, type) \
  table[#function] = py::capsule(reinterpret_cast<void*>(&function), type)
  FERCORE_SHARE(fercore_version, "char const *(void)");
  FERCORE_SHARE(fercore_last_error, "char const *(void)");
  FERCORE_SHARE(fercore_model_load, "fercore_status (char const *, fercore_model **)");
  FERCORE_SHARE(fercore_model_from_memory,
                "fercore_status (void const *, size_t, fercore_model **)");
  FERCORE_SHARE(fercore_model_free, "void (fercore_model *)");
  FERCORE_SHARE(fercore_detector_load, "fercore_status (char const *, fercore_detector **)");
  FERCORE_SHARE(fercore_detector_from_memory,
                "fercore_status (void const *, size_t, fercore_detector **)");
  FERCORE_SHARE(fercore_detector_free, "void (fercore_detector *)");
  FERCORE_SHARE(fercore_analyzer_new,
                "fercore_status (fercore_model const *, fercore_detector const *, int, int, "
                "fercore_analyzer **)");
  FERCORE_SHARE(fercore_analyzer_free, "void (fercore_analyzer *)");
  FERCORE_SHARE(fercore_label_count, "int (fercore_analyzer const *)");
  FERCORE_SHARE(fercore_label, "char const *(fercore_analyzer const *, int)");
  FERCORE_SHARE(fercore_analyze,
                "fercore_status (fercore_analyzer const *, fercore_image const *, fercore_face *, "
                "size_t, size_t *)");
  FERCORE_SHARE(fercore_classify,
                "fercore_status (fercore_analyzer const *, fercore_image const *, float *)");
  FERCORE_SHARE(fercore_tracker_new,
                "fercore_status (fercore_analyzer const *, double, fercore_tracker **)");
  FERCORE_SHARE(fercore_tracker_free, "void (fercore_tracker *)");
  FERCORE_SHARE(fercore_track,
                "fercore_status (fercore_tracker *, fercore_image const *, double, fercore_face *, "
                "size_t, size_t *)");
  return table;
}

}  // namespace

PYBIND11_MODULE(_core, module) {
  py::register_exception<ModelError>(module, "ModelError", PyExc_ValueError);
  module.attr("__version__") = version();
  module.attr("MODEL_FORMAT_VERSION") = kModelFormatVersion;
  module.attr("MAX_MODEL_BYTES") = kMaxModelBytes;
  module.attr("MAX_IMAGE_PIXELS") = kMaxImagePixels;
  module.attr("MAX_IMAGE_SIDE") = kMaxImageSide;
  module.attr("MAX_LABELS") = kMaxLabels;
  module.attr("ALIGNED_SIDE") = kAlignedSide;
  module.attr("__pyx_capi__") = cython_functions();
  module.def("instruction_set", instruction_set);
  module.def("instruction_sets", instruction_sets);
  module.def("use_instruction_set", use_instruction_set, "name"_a);
  module.def("pack_model", pack_model, "tensors"_a);
  module.def("unpack_model", unpack_model, "file"_a);
  module.def("builtin_model_file", [] { return py::bytes(builtin_model_file()); });
  module.def("builtin_detector_file", [] { return py::bytes(builtin_detector_file()); });
  bind_images(module);
  bind_analysis(module);
  bind_methods(module);
  bind_mlp(module);
  bind_training(module);
}

}  // namespace fercore::python
