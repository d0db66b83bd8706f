// Models and the analyzer.
#include <variant>

#include "image/colour_crop.hpp"
#include "records.hpp"

namespace fercore::python {
namespace {

py::tuple arrays_of(const std::vector<RegionScores>& faces, std::size_t labels) {
  const auto count = py::ssize_t(faces.size());
  py::array_t<float> scores(Shape{count, 3, py::ssize_t(labels)}), visibility(Shape{count, 2});
  py::array_t<int> votes(Shape{count});
  float* next = scores.mutable_data();
  for (py::ssize_t i = 0; i < count; ++i) {
    for (const Scores* region : {&faces[i].eyes, &faces[i].mouth, &faces[i].whole})
      next = std::copy(region->begin(), region->end(), next);
    visibility.mutable_at(i, 0) = faces[i].eyes_visibility;
    visibility.mutable_at(i, 1) = faces[i].mouth_visibility;
    votes.mutable_at(i) = faces[i].vote;
  }
  return py::make_tuple(scores, visibility, votes);
}

template <class Row>
std::vector<Row> rows_of(const Packed<float>& array, const char* expected) {
  constexpr py::ssize_t kFloats = sizeof(Row) / sizeof(float);
  require(array.size() == 0 || (array.ndim() >= 2 && array.size() == array.shape(0) * kFloats),
          expected);
  const Row* first = reinterpret_cast<const Row*>(array.data());
  return {first, first + array.size() / kFloats};
}

std::vector<Landmarks> landmarks_of(const Packed<float>& array) {
  return rows_of<Landmarks>(array, "landmarks must have shape (n, 5, 2)");
}

std::optional<std::vector<Box>> boxes_of(const std::optional<Packed<float>>& array) {
  if (!array) return std::nullopt;
  return rows_of<Box>(*array, "boxes must have shape (n, 4)");
}

template <class Loaded>
py::class_<Loaded> bind_loaded(py::module_& module, const char* name) {
  return py::class_<Loaded>(module, name)
      .def(py::init([](const py::bytes& file) {
             const std::string_view bytes = file;
             return without_gil([&] { return Loaded::from_memory(bytes.data(), bytes.size()); });
           }),
           "file"_a)
      .def_static("builtin", &Loaded::builtin, py::call_guard<py::gil_scoped_release>());
}

Analyzer make_analyzer(std::optional<Model> model, std::optional<Detector> detector, int min_face,
                       int threads, std::optional<float> threshold, float sensitivity,
                       const std::variant<int, std::string>& rotate, std::optional<int> bit_depth) {
  require(!threshold || *threshold > 0, "threshold must be between 0 and 1, or None");
  const int* degrees = std::get_if<int>(&rotate);
  require(degrees ? *degrees >= 0 : std::get<std::string>(rotate) == "auto",
          "rotate must be 0, 90, 180, 270 or 'auto'");
  py::gil_scoped_release released;
  return {model ? *model : Model::builtin(),
          detector ? *detector : Detector::builtin(),
          {min_face, threads, threshold.value_or(0), sensitivity, degrees ? *degrees : kAutoRotate,
           bit_depth.value_or(0)}};
}

// What a user's model makes of a whole crop before it takes its features.
py::array resample_crops(py::handle crops, std::string_view order, int threads) {
  return Images::many(crops, order)
      .map<u8>({kAlignedSide, kAlignedSide, 3}, threads, [](const ImageView& crop, u8* out) {
        ColourCropper().crop(RowReader(crop), Window::whole(crop), kAlignedSide, out);
      });
}

void bind_analyzer(py::module_& module) {
  const AnalyzerOptions usual;
  py::class_<Analyzer>(module, "Analyzer")
      .def(py::init(&make_analyzer), "model"_a = py::none(), "detector"_a = py::none(),
           "min_face"_a = usual.min_face, "threads"_a = usual.threads, "threshold"_a = py::none(),
           "sensitivity"_a = usual.sensitivity, "rotate"_a = usual.rotate,
           "bit_depth"_a = py::none())
      .def_property_readonly("model", &Analyzer::model)
      .def(
          "analyze",
          [](const Analyzer& self, py::handle image, std::string_view order,
             const std::optional<Packed<float>>& boxes, bool regions, const Baseline* baseline) {
            const Images images = Images::one(image, order);
            const auto given = boxes_of(boxes);
            const Request request{regions, baseline, given ? &*given : nullptr};
            return records_of(without_gil([&] { return self.analyze(images[0], request); }),
                              self.schema(), regions);
          },
          "image"_a, "order"_a = "bgr", "boxes"_a = py::none(), "regions"_a = false,
          "baseline"_a = py::none())
      .def(
          "locate",
          [](const Analyzer& self, py::handle image, std::string_view order,
             const std::optional<Packed<float>>& boxes) {
            const Images images = Images::one(image, order);
            const auto given = boxes_of(boxes);
            return records_of(
                without_gil([&] { return self.locate(images[0], given ? &*given : nullptr); }),
                self.schema());
          },
          "image"_a, "order"_a = "bgr", "boxes"_a = py::none())
      .def(
          "read",
          [](const Analyzer& self, py::handle crops, std::string_view order) {
            const Images images = Images::many(crops, order);
            std::vector<Face> faces(images.size());
            images.for_each(self.options().threads, [&](const ImageView& crop, std::size_t i) {
              faces[i] = self.read(crop);
            });
            return records_of(faces, self.schema());
          },
          "crops"_a, "order"_a = "bgr")
      .def(
          "align",
          [](const Analyzer& self, py::handle image, const Packed<float>& landmarks,
             std::string_view order) {
            const Images images = Images::one(image, order);
            const std::vector<Landmarks> faces = landmarks_of(landmarks);
            const std::vector<std::uint8_t> crops =
                without_gil([&] { return self.align(images[0], faces); });
            return py::array_t<std::uint8_t>(
                Shape{py::ssize_t(faces.size()), kAlignedSide, kAlignedSide, 3}, crops.data());
          },
          "image"_a, "landmarks"_a, "order"_a = "bgr")
      .def(
          "crop_to_image",
          [](const Analyzer& self, const Packed<float>& landmarks) {
            const std::vector<Landmarks> faces = landmarks_of(landmarks);
            py::array_t<float> matrices(Shape{py::ssize_t(faces.size()), 2, 3});
            for (std::size_t i = 0; i < faces.size(); ++i)
              std::copy_n(self.crop_to_image(faces[i]).data(), 6, matrices.mutable_data(i));
            return matrices;
          },
          "landmarks"_a)
      .def(
          "classify",
          [](const Analyzer& self, py::handle crops, std::string_view order) {
            return Images::many(crops, order)
                .map<float>({py::ssize_t(self.labels().size())}, self.options().threads,
                            [&](const ImageView& crop, float* out) {
                              const Scores scores = self.classify(crop);
                              std::copy(scores.begin(), scores.end(), out);
                            });
          },
          "crops"_a, "order"_a = "bgr")
      .def(
          "embed",
          [](const Analyzer& self, py::handle crops, std::string_view order) {
            return Images::many(crops, order)
                .map<float>({self.model().embedding_size()}, self.options().threads,
                            [&](const ImageView& crop, float* out) { self.embed(crop, out); });
          },
          "crops"_a, "order"_a = "bgr")
      .def(
          "classify_regions",
          [](const Analyzer& self, py::handle crops, std::string_view order) {
            const Images images = Images::many(crops, order);
            std::vector<RegionScores> results(images.size());
            images.for_each(self.options().threads, [&](const ImageView& crop, std::size_t i) {
              results[i] = self.classify_regions(crop);
            });
            return arrays_of(results, self.labels().size());
          },
          "crops"_a, "order"_a = "bgr");
}

}  // namespace

void bind_analysis(py::module_& module) {
  bind_loaded<Model>(module, "Model")
      .def_property_readonly("schema", [](const Model& self) { return NamedSchema(self.schema()); })
      .def_property_readonly("labels",
                             [](const Model& self) { return py::tuple(py::cast(self.labels())); })
      .def_property_readonly("uses_colour", &Model::uses_colour)
      .def_property_readonly("embedding_size", &Model::embedding_size)
      .def("meshes", meshes_of, "records"_a);
  bind_loaded<Detector>(module, "Detector");
  bind_analyzer(module);
  module.def("resample_crops", resample_crops, "crops"_a, "order"_a = "bgr", "threads"_a = 1);
}

}  // namespace fercore::python
