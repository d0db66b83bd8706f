// Models, the analyzer and the tracker.
#include <mutex>

#include "arrays.hpp"

namespace fercore::python {
namespace {

// Built once for each number of labels: a record type costs more than a frame does.
py::dtype face_dtype(std::size_t labels) {
  static py::handle known[kMaxLabels + 1];
  if (!known[labels]) {
    py::list fields;
    fields.append(py::make_tuple("track_id", "i8"));
    fields.append(py::make_tuple("box", "f4", py::make_tuple(4)));
    fields.append(py::make_tuple("landmarks", "f4", py::make_tuple(5, 2)));
    for (const char* name : {"detection_score", "eyes_visibility", "mouth_visibility"})
      fields.append(py::make_tuple(name, "f4"));
    for (const char* name : {"scores", "raw_scores"})
      fields.append(py::make_tuple(name, "f4", py::make_tuple(labels)));
    known[labels] = py::dtype::from_args(fields).release();
  }
  return py::reinterpret_borrow<py::dtype>(known[labels]);
}

py::array records_of(const std::vector<Face>& faces, std::size_t labels) {
  py::array records(face_dtype(labels), Shape{py::ssize_t(faces.size())});
  char* next = static_cast<char*>(records.mutable_data());
  const auto put = [&](const auto& value, std::size_t count = 1) {
    next = std::copy_n(reinterpret_cast<const char*>(&value), count * sizeof value, next);
  };
  for (const Face& face : faces) {
    put(face.track_id), put(face.box), put(face.landmarks);
    put(face.detection_score), put(face.eyes_visibility), put(face.mouth_visibility);
    put(face.scores.values[0], labels), put(face.raw_scores.values[0], labels);
  }
  return records;
}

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

template <class Work>
auto without_gil(const Work& work) {
  py::gil_scoped_release released;
  return work();
}

template <class Loaded>
py::class_<Loaded> bind_loaded(py::module_& module, const char* name) {
  return py::class_<Loaded>(module, name)
      .def(py::init([](const py::bytes& file) {
             const std::string_view bytes = file;
             return Loaded::from_memory(bytes.data(), bytes.size());
           }),
           "file"_a)
      .def_static("builtin", &Loaded::builtin);
}

// Python threads may share a tracker by mistake; that must not corrupt memory.
struct LockedTracker {
  Tracker tracker;
  std::size_t labels;
  std::mutex busy;
};

void bind_analyzer(py::module_& module) {
  py::class_<Analyzer>(module, "Analyzer")
      .def(py::init([](std::optional<Model> model, std::optional<Detector> detector, int min_face,
                       int threads) {
             return Analyzer(model ? *model : Model::builtin(),
                             detector ? *detector : Detector::builtin(), {min_face, threads});
           }),
           "model"_a = py::none(), "detector"_a = py::none(),
           "min_face"_a = AnalyzerOptions().min_face, "threads"_a = 1)
      .def_property_readonly("model", &Analyzer::model)
      .def(
          "analyze",
          [](const Analyzer& self, py::handle image, std::string_view order,
             std::optional<Packed<float>> boxes) {
            const Images images = Images::one(image, order);
            std::vector<Box> given;
            if (boxes) given = rows_of<Box>(*boxes, "boxes must have shape (n, 4)");
            return records_of(without_gil([&] {
                                return boxes ? self.analyze(images[0], given)
                                             : self.analyze(images[0]);
                              }),
                              self.labels().size());
          },
          "image"_a, "order"_a = "bgr", "boxes"_a = py::none())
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
          "crops"_a, "order"_a = "bgr")
      .def(
          "regions",
          [](const Analyzer& self, py::handle image, const Packed<float>& landmarks,
             std::string_view order) {
            const Images images = Images::one(image, order);
            const std::vector<Landmarks> faces = landmarks_of(landmarks);
            return arrays_of(without_gil([&] { return self.regions(images[0], faces); }),
                             self.labels().size());
          },
          "image"_a, "landmarks"_a, "order"_a = "bgr");
}

}  // namespace

void bind_analysis(py::module_& module) {
  bind_loaded<Model>(module, "Model")
      .def_property_readonly("labels",
                             [](const Model& self) { return py::tuple(py::cast(self.labels())); })
      .def_property_readonly("uses_colour", &Model::uses_colour)
      .def_property_readonly("embedding_size", &Model::embedding_size);
  bind_loaded<Detector>(module, "Detector");
  bind_analyzer(module);

  const TrackerOptions defaults;
  py::class_<LockedTracker>(module, "Tracker")
      .def(py::init([](const Analyzer& analyzer, double smoothing, double max_gap, int max_faces) {
             return new LockedTracker{
                 Tracker(analyzer, {smoothing, max_gap, max_faces}), analyzer.labels().size(), {}};
           }),
           "analyzer"_a, "smoothing"_a = defaults.smoothing, "max_gap"_a = defaults.max_gap,
           "max_faces"_a = defaults.max_faces)
      .def(
          "update",
          [](LockedTracker& self, py::handle frame, double seconds, std::string_view order) {
            const Images images = Images::one(frame, order);
            return records_of(without_gil([&] {
                                const std::lock_guard<std::mutex> lock(self.busy);
                                return self.tracker.update(images[0], seconds);
                              }),
                              self.labels);
          },
          "frame"_a, "seconds"_a, "order"_a = "bgr");
}

}  // namespace fercore::python
