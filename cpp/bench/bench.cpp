// Measures the core without Python. Prints one JSON object.
//   fercore_bench PHOTO.ppm first          one result, for timing the whole process
//   fercore_bench PHOTO.ppm analyze N      N frames
//   fercore_bench PHOTO.ppm track N        N frames at 30 a second, of a face that keeps moving
//   fercore_bench PHOTO.ppm convolutions   the networks against the CPU's int8 peak
#include <chrono>
#include <cmath>
#include <cstdio>

#include "fercore/fercore.hpp"
#include "network/network.hpp"
#include "photo.hpp"

namespace fercore::peak {
double portable(long), avx2(long), avx512(long), neon(long), neon_dot(long);
}

namespace {

using namespace fercore;
using testing::Photo;

template <class Work>
double microseconds(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
      .count();
}

long memory_kb(const std::string& field) {
  std::ifstream status("/proc/self/status");
  long size = 0;
  for (std::string word; status >> word;)
    if (word == field) status >> size;
  return size;
}

// Counts by the microsecond, so that a long run needs no more memory than a short one.
class Times {
 public:
  void add(double time) { ++counts_[std::min(std::size_t(time), counts_.size() - 1)], ++total_; }
  int percentile(double share) const {
    int time = 0;
    for (long seen = 0; total_ && double(seen += counts_[time]) < share * double(total_);) ++time;
    return time;
  }

 private:
  std::vector<int> counts_ = std::vector<int>(20000);
  long total_ = 0;
};

// Frames are 640x480 windows that slide over the photo, which must be at least as large.
template <class Process>
void time_frames(const Photo& photo, long count, const Process& process) {
  Times times;
  long faces = 0, early_kb = 0;
  for (long index = 0; index < count; ++index) {
    const double seconds = double(index) / 30;
    const int x = int((photo.width - 640) * (1 + std::sin(seconds * 1.3)) / 2);
    const int y = int((photo.height - 480) * (1 + std::sin(seconds * 0.9)) / 2);
    const ImageView frame{&photo.bgr[3 * (y * photo.width + x)], 640, 480, 3 * photo.width,
                          PixelFormat::bgr8};
    times.add(microseconds([&] { faces += long(process(frame, seconds)); }));
    if (index == count / 100) early_kb = memory_kb("VmRSS:");
  }
  std::printf(
      R"({"faces": %ld, "median_us": %d, "p99_us": %d, "early_kb": %ld, "late_kb": %ld, "peak_kb": %ld})"
      "\n",
      faces, times.percentile(0.5), times.percentile(0.99), early_kb, memory_kb("VmRSS:"),
      memory_kb("VmHWM:"));
}

double peak_multiply_adds(long rounds) {
  [[maybe_unused]] const std::string_view name = instruction_set();
#if defined(FERCORE_BUILT_X86)
  if (name != "portable") return (name == "avx2" ? peak::avx2 : peak::avx512)(rounds);
#elif defined(FERCORE_BUILT_ARM)
  if (name != "portable") return (name == "neon" ? peak::neon : peak::neon_dot)(rounds);
#endif
  return peak::portable(rounds);
}

// The best of many runs, in billions of multiply-adds a second.
template <class Work>
double best_rate(const Work& work) {
  double best = 0, done = 0;
  for (int run = 0; run < 500; ++run) {
    const double time = microseconds([&] { done = work(); });
    best = std::max(best, done / time / 1000);
  }
  return best;
}

// Prints the rate of products with real inputs, then by the usual count, which includes padding.
void print_rates(std::string_view file, const char* name, int width, int height) {
  const std::vector<Tensor> tensors = unpack_tensors(file);
  const Network network(Fields(tensors).group(name), 48);
  const auto real = double(network.multiply_adds(width, height));
  Network::Scratch scratch;
  const double rate = best_rate([&] {
    network.run(width, height, {0, network.output_length(height)}, scratch,
                [&](int y, u8* row) { std::fill_n(row, width, u8(y % 128)); });
    return real;
  });
  std::printf(R"(, "%s": [%.1f, %.0f])", name, rate, real);
}

}  // namespace

int main(int count, char** arguments) {
  if (count < 3)
    return std::puts("usage: fercore_bench PHOTO.ppm first|analyze|track|convolutions [FRAMES]"), 2;
  const std::string mode = arguments[2];
  const long frames = count > 3 ? std::stol(arguments[3]) : 1000;
  const Photo photo = Photo::read_ppm(arguments[1]);
  const Analyzer analyzer;
  if (mode == "first")
    std::printf(R"({"faces": %zu})"
                "\n",
                analyzer.analyze(photo.view()).size());
  if (mode == "analyze")
    time_frames(photo, frames,
                [&](const ImageView& frame, double) { return analyzer.analyze(frame).size(); });
  if (mode == "track") {
    Tracker tracker(analyzer);
    time_frames(photo, frames, [&](const ImageView& frame, double time) {
      return tracker.update(frame, time).size();
    });
  }
  if (mode == "convolutions") {
    std::printf(R"({"peak": %.1f)", best_rate([] { return peak_multiply_adds(50000); }));
    print_rates(builtin_model_file(), "network", 48, 48);
    print_rates(builtin_detector_file(), "proposer", 320, 240);
    print_rates(builtin_detector_file(), "refiner", 48, 48);
    std::puts("}");
  }
}
