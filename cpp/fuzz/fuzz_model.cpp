// Feeds the loaders arbitrary bytes, and runs whatever they accept.
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <numeric>

#include "fercore/fercore.hpp"
#include "model/checksum.hpp"

using namespace fercore;

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

namespace {

void expect(bool holds) {
  if (!holds) std::abort();
}

ImageView picture() {
  static std::uint8_t pixels[3 * 44 * 36];
  for (unsigned i = 0; i < sizeof pixels; ++i) pixels[i] = std::uint8_t(i * i / 97 + i / 132 * 9);
  return {pixels, 44, 36, 3 * 44, PixelFormat::bgr8};
}

void check(const Scores& scores) {
  const auto unknown = [](float score) { return std::isnan(score); };
  expect(std::all_of(scores.begin(), scores.end(), unknown) ||
         std::abs(std::accumulate(scores.begin(), scores.end(), 0.0) - 1) < 1e-3);
}

void run(const Model& model) {
  const Analyzer analyzer(model);
  check(analyzer.classify(picture()));
  const Face face = analyzer.analyze(picture(), {{4, 2, 40, 34}}).at(0);
  check(face.scores);
  analyzer.mesh(face);
  analyzer.align(picture(), {face.landmarks});
  if (model.embedding_size() == 0) return;
  check(analyzer.classify_regions(picture()).mouth);
  analyzer.embed(picture(), std::vector<float>(model.embedding_size()).data());
}

void run(const Detector& detector) {
  Tracker tracker(Analyzer(Model::builtin(), detector, {16, 1}), {0.2, 1, 1});
  for (double seconds : {0.0, 0.05})
    for (const Face& face : tracker.update(picture(), seconds)) {
      check(face.scores);
      expect(face.box.x0 >= 0 && face.box.x0 < face.box.x1 && face.box.y1 <= 36);
    }
}

void run(const Baseline& baseline) {
  Face face;
  face.scores = face.raw_scores = {{0.25f, 0.75f}, 2};
  try {
    baseline.apply(face);
  } catch (const std::invalid_argument&) {  // it is empty, or another model's
  }
  check(face.scores);
}

// Changes one tensor and keeps the file whole: blind changes rarely get past its structure.
std::size_t mutate_a_tensor(std::uint8_t* data, std::size_t size, std::size_t most, unsigned seed) {
  std::vector<Tensor> tensors = unpack_tensors({reinterpret_cast<char*>(data), size});
  if (tensors.empty()) return size;
  Tensor& tensor = tensors[seed % tensors.size()];
  std::string bytes(tensor.bytes);
  if (!tensor.shape.empty() && seed / 1024 % 4 == 0) {
    std::uint32_t& length = tensor.shape[seed / 4096 % tensor.shape.size()];
    const std::size_t slice = length ? bytes.size() / length : 0;
    length = seed / 16384 % 70;
    bytes.resize(slice * length, 1);
  } else if (!bytes.empty()) {
    LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(bytes.data()), bytes.size(), bytes.size());
  }
  tensor.bytes = bytes;
  const std::vector<char> file = pack_tensors(tensors);
  if (file.size() > most) return size;
  std::memcpy(data, file.data(), file.size());
  return file.size();
}

}  // namespace

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t most, unsigned seed) {
  try {
    if (seed % 4 != 0) return mutate_a_tensor(data, size, most, seed / 4);
  } catch (const ModelError&) {
  }
  size = LLVMFuzzerMutate(data, size, most);
  if (size < 4) return size;
  const std::uint32_t sum = checksum({reinterpret_cast<char*>(data), size - 4});
  std::memcpy(data + size - 4, &sum, 4);
  return size;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    run(Model::from_memory(data, size));
  } catch (const ModelError&) {
  }
  try {
    run(Detector::from_memory(data, size));
  } catch (const ModelError&) {
  }
  try {
    run(Baseline::from_memory(data, size));
  } catch (const ModelError&) {
  }
  return 0;
}
