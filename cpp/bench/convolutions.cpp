// Each built-in network's rate of multiply-adds, and the most that the CPU can do.
#include <cstdio>
#include <cstring>

#include "measure.hpp"
#include "network/network.hpp"

namespace fercore::peak {
double portable(long), avx2(long), avx512(long), neon(long), neon_dot(long);
}

namespace fercore::bench {
namespace {

double peak_multiply_adds(long rounds) {
  [[maybe_unused]] const std::string_view name = instruction_set();
#if defined(FERCORE_BUILT_X86)
  if (name != "portable") return (name == "avx2" ? peak::avx2 : peak::avx512)(rounds);
#elif defined(FERCORE_BUILT_ARM)
  if (name != "portable") return (name == "neon" ? peak::neon : peak::neon_dot)(rounds);
#endif
  return peak::portable(rounds);
}

// The best of many runs of `work`, which returns how many multiply-adds it did.
template <class Work>
double best_rate(const Work& work) {
  double best = 0, done = 0;
  for (int run = 0; run < 500; ++run) {
    const double seconds = seconds_of([&] { done = work(); });
    best = std::max(best, done / seconds);
  }
  return best;
}

void print_rate_and_count(const Fields& file, const char* name, int width, int height) {
  const Network network(file.group(name), height);
  const auto count = double(network.multiply_adds(width, height));
  Network::Scratch scratch;
  const double rate = best_rate([&] {
    network.run(width, height, {0, network.output_length(height)}, scratch,
                [&](int y, u8* row) { std::memset(row, y % 128, width); });
    return count;
  });
  std::printf(R"(, "%s": [%g, %g])", name, rate, count);
}

}  // namespace

void print_convolutions() {
  const std::vector<Tensor> model_tensors = unpack_tensors(builtin_model_file());
  const std::vector<Tensor> detector_tensors = unpack_tensors(builtin_detector_file());
  const Fields model(model_tensors), detector(detector_tensors);
  const int face_side = model.integer("crop.side", 1, kMaxImageSide);
  std::printf(R"({"peak": %g)", best_rate([] { return peak_multiply_adds(50000); }));
  print_rate_and_count(model, "network", face_side, face_side);
  print_rate_and_count(detector, "proposer", 320, 240);
  for (const char* stage : {"screener", "refiner"}) {
    const int side = detector.group(stage).integer("side", 1, kMaxImageSide);
    print_rate_and_count(detector, stage, side, side);
  }
  std::puts("}");
}

}  // namespace fercore::bench
