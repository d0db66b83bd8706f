#include "fercore/model.hpp"

#include <cstring>

#include "face/face_model.hpp"
#include "face/finder.hpp"
#include "model/builtin.hpp"
#include "model/files.hpp"

namespace fercore {
namespace {

std::shared_ptr<const FaceModel> parts_of(std::string_view file,
                                          const FaceModel* (*fallback)()) try {
  const std::vector<Tensor> tensors = unpack_tensors(file);
  std::uint32_t checksum;
  std::memcpy(&checksum, file.data() + file.size() - sizeof checksum, sizeof checksum);
  return std::make_shared<FaceModel>(Fields(tensors), checksum, fallback);
} catch (const std::invalid_argument& error) {
  throw ModelError(error.what());
}

const std::shared_ptr<const FaceModel>& builtin_parts() {
  static const auto parts =
      parts_of(builtin_model_file(), []() -> const FaceModel* { return nullptr; });
  return parts;
}

}  // namespace

Model Model::builtin() {
  Model model;
  model.parts_ = builtin_parts();
  return model;
}

Model Model::load(const std::string& path) { return load_file<Model>(path); }

Model Model::from_memory(const void* bytes, std::size_t size) {
  Model model;
  model.parts_ = parts_of(file_at(bytes, size),
                          [] { return has_builtin_models() ? builtin_parts().get() : nullptr; });
  return model;
}

const Schema& Model::schema() const { return parts_->schema(); }

Mesh Model::mesh(const Face& face) const { return parts_->mesh(face); }

bool Model::uses_colour() const { return parts_->uses_colour(); }

int Model::embedding_size() const {
  return parts_->has_network() ? parts_->network().embedding_size() : 0;
}

Detector Detector::builtin() {
  static const Detector detector =
      from_memory(builtin_detector_file().data(), builtin_detector_file().size());
  return detector;
}

Detector Detector::load(const std::string& path) { return load_file<Detector>(path); }

Detector Detector::from_memory(const void* bytes, std::size_t size) {
  const std::vector<Tensor> tensors = unpack_tensors(file_at(bytes, size));
  const Fields fields(tensors);
  fields.check(fields.text("kind") == "detector", "kind", "is not that of a face detector");
  Detector detector;
  detector.finder_ = std::make_shared<FaceFinder>(fields);
  return detector;
}

}  // namespace fercore
