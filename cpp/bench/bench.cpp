// Measures the core without Python, for the scripts in bench/.
#include <cmath>
#include <cstdio>

#include "measure.hpp"

namespace fercore::bench {
namespace {

constexpr const char* kUsage = R"(usage: fercore_bench MODE ...
  analyze PHOTO.ppm N              analyze it N times, for measuring the whole process
  pan PHOTO.ppm N                  track N frames of 640x480 that slide over a larger photo
  features CROP.ppm FRAME.ppm...   time each "INTERFACE FEATURE SECONDS" that is typed
  convolutions                     the networks against the CPU's int8 peak)";

long memory_bytes(const std::string& field) {
  std::ifstream status("/proc/self/status");
  long kibibytes = 0;
  for (std::string word; status >> word;)
    if (word == field) status >> kibibytes;
  return kibibytes * 1024;
}

// Counts by the microsecond, so that a long run needs no more memory than a short one.
class Times {
 public:
  void add(double seconds) {
    ++counts_[std::min(std::size_t(seconds * 1e6), counts_.size() - 1)], ++total_;
  }
  double percentile(double share) const {
    int time = 0;
    for (long seen = 0; total_ && double(seen += counts_[time]) < share * double(total_);) ++time;
    return (time + 0.5) / 1e6;
  }

 private:
  std::vector<int> counts_ = std::vector<int>(20000);
  long total_ = 0;
};

void analyze(const Photo& photo, long count) {
  const Analyzer analyzer;
  std::size_t faces = 0;
  for (long index = 0; index < count; ++index) faces += analyzer.analyze(photo.view()).size();
  std::printf("{\"faces\": %zu}\n", faces);
}

void pan(const Photo& photo, long count) {
  constexpr int kWidth = 640, kHeight = 480;
  if (photo.width < kWidth || photo.height < kHeight) throw std::runtime_error("too small to pan");
  Tracker tracker;
  Times times;
  long faces = 0, early_bytes = 0;
  for (long index = 0; index < count; ++index) {
    const double seconds = double(index) / kFrameRate;
    const int x = int((photo.width - kWidth) * (1 + std::sin(seconds * 1.3)) / 2);
    const int y = int((photo.height - kHeight) * (1 + std::sin(seconds * 0.9)) / 2);
    const ImageView frame{&photo.bgr[3 * (y * photo.width + x)], kWidth, kHeight, 3 * photo.width,
                          PixelFormat::bgr8};
    times.add(seconds_of([&] { faces += long(tracker.update(frame, seconds).size()); }));
    if (index == count / 100) early_bytes = memory_bytes("VmRSS:");
  }
  std::printf(R"({"faces": %ld, "median": %g, "p99": %g, )", faces, times.percentile(0.5),
              times.percentile(0.99));
  std::printf("\"early_bytes\": %ld, \"late_bytes\": %ld, \"peak_bytes\": %ld}\n", early_bytes,
              memory_bytes("VmRSS:"), memory_bytes("VmHWM:"));
}

}  // namespace
}  // namespace fercore::bench

int main(int count, char** arguments) {
  using namespace fercore::bench;
  const std::string mode = count > 1 ? arguments[1] : "";
  if ((mode == "analyze" || mode == "pan") && count == 4) {
    (mode == "pan" ? pan : analyze)(Photo::read_ppm(arguments[2]), std::stol(arguments[3]));
  } else if (mode == "features" && count >= 4) {
    std::vector<Photo> frames;
    for (int i = 3; i < count; ++i) frames.push_back(Photo::read_ppm(arguments[i]));
    serve_features(Photo::read_ppm(arguments[2]), frames);
  } else if (mode == "convolutions") {
    print_convolutions();
  } else {
    return std::puts(kUsage), 2;
  }
}
