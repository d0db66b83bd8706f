// Loaded models. They are immutable, cheap to copy, and safe to share between threads.
//
// Loading throws ModelError for a bad model, and std::system_error for a file that cannot be read.
// A model keeps no pointer into the bytes that it was made from.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "fercore/schema.hpp"
#include "fercore/tensors.hpp"

namespace fercore {

class FaceFinder;
class FaceModel;

// The bytes of a compiled-in model file. Throw ModelError in a build without built-in models.
FERCORE_API std::string_view builtin_model_file();
FERCORE_API std::string_view builtin_detector_file();

// Reads an aligned face. Where its file gives only scores, the built-in network gives the rest.
class FERCORE_API Model {
 public:
  static Model builtin();
  static Model load(const std::string& path);
  static Model from_memory(const void* bytes, std::size_t size);

  const Schema& schema() const;
  const std::vector<std::string>& labels() const { return schema().labels(); }

  Mesh mesh(const Face& face) const;  // as Analyzer::mesh

  // Whether colour frames can score differently from their luma alone.
  bool uses_colour() const;

  // The length of Analyzer::embed's result; 0 unless this is an expression network.
  int embedding_size() const;

  const FaceModel& parts() const { return *parts_; }  // internal

 private:
  Model() = default;
  std::shared_ptr<const FaceModel> parts_;
};

// Finds faces and their landmarks.
class FERCORE_API Detector {
 public:
  static Detector builtin();
  static Detector load(const std::string& path);
  static Detector from_memory(const void* bytes, std::size_t size);

  const FaceFinder& finder() const { return *finder_; }  // internal

 private:
  Detector() = default;
  std::shared_ptr<const FaceFinder> finder_;
};

}  // namespace fercore
