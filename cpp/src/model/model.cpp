#include "fercore/model.hpp"

#include <filesystem>
#include <fstream>
#include <system_error>

#include "face/finder.hpp"
#include "face/network_reader.hpp"
#include "methods/taught_reader.hpp"

namespace fercore {
namespace {

template <class Loaded>
Loaded load_file(const std::string& path) {
  const std::uintmax_t size = std::filesystem::file_size(path);
  if (size > kMaxModelBytes) throw ModelError(path + ": the model is past the limit of 256 MiB");
  std::vector<char> bytes(size);
  if (!std::ifstream(path, std::ios::binary).read(bytes.data(), std::streamsize(size)))
    throw std::system_error(std::make_error_code(std::errc::io_error), "cannot read " + path);
  try {
    return Loaded::from_memory(bytes.data(), bytes.size());
  } catch (const ModelError& error) {
    throw ModelError(path + ": " + error.what());
  }
}

std::vector<Tensor> unpack(const void* bytes, std::size_t size) {
  return unpack_tensors(bytes ? std::string_view(static_cast<const char*>(bytes), size) : "");
}

}  // namespace

Model Model::builtin() {
  static const Model model = from_memory(builtin_model_file().data(), builtin_model_file().size());
  return model;
}

Model Model::load(const std::string& path) { return load_file<Model>(path); }

Model Model::from_memory(const void* bytes, std::size_t size) {
  const std::vector<Tensor> tensors = unpack(bytes, size);
  const Fields fields(tensors);
  const std::string_view kind = fields.text("kind");
  fields.check(kind == "network" || kind == "taught", "kind", "is not that of an expression model");
  Model model;
  if (kind == "network")
    model.reader_ = std::make_shared<NetworkReader>(fields);
  else
    model.reader_ = std::make_shared<TaughtReader>(fields);
  return model;
}

const std::vector<std::string>& Model::labels() const { return reader_->labels(); }

bool Model::uses_colour() const { return reader_->uses_colour(); }

int Model::embedding_size() const {
  return reader_->network() ? reader_->network()->embedding_size() : 0;
}

Detector Detector::builtin() {
  static const Detector detector =
      from_memory(builtin_detector_file().data(), builtin_detector_file().size());
  return detector;
}

Detector Detector::load(const std::string& path) { return load_file<Detector>(path); }

Detector Detector::from_memory(const void* bytes, std::size_t size) {
  const std::vector<Tensor> tensors = unpack(bytes, size);
  const Fields fields(tensors);
  fields.check(fields.text("kind") == "detector", "kind", "is not that of a face detector");
  Detector detector;
  detector.finder_ = std::make_shared<FaceFinder>(fields);
  return detector;
}

}  // namespace fercore
