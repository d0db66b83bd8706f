// The module itself: model files and the instruction set.
#include "records.hpp"

namespace fercore::python {
namespace {

// In the order of TensorType.
constexpr const char* kDtypes[] = {"uint8", "int8", "int32", "float32"};

py::dict unpack_model(const py::bytes& file) {
  py::dict tensors;
  const std::string_view bytes = file;
  for (const Tensor& tensor : without_gil([&] { return unpack_tensors(bytes); })) {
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
  const std::vector<char> file = without_gil([&] { return pack_tensors(tensors); });
  return {file.data(), file.size()};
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
  py::array_t<float> aligned(Shape{5, 2}, &kAlignedLandmarks[0].x);
  aligned.attr("setflags")("write"_a = false);
  module.attr("ALIGNED_LANDMARKS") = aligned;
  module.def("instruction_set", instruction_set);
  module.def("instruction_sets", instruction_sets);
  module.def("use_instruction_set", use_instruction_set, "name"_a);
  module.def("pack_model", pack_model, "tensors"_a);
  module.def("unpack_model", unpack_model, "file"_a);
  module.def("builtin_model_file", [] { return py::bytes(builtin_model_file()); });
  module.def("builtin_detector_file", [] { return py::bytes(builtin_detector_file()); });
  bind_images(module);
  bind_records(module);
  bind_analysis(module);
  bind_tracking(module);
  share_with_cython(module);
  bind_methods(module);
  bind_mlp(module);
  bind_training(module);
}

}  // namespace fercore::python
