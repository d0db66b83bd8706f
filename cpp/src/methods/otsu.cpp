// Otsu's level, from a histogram or straight from the pixels.
#include <cfloat>
#include <cmath>

#include "fercore/filters.hpp"
#include "methods/neighbourhood.hpp"

namespace fercore {
namespace {

constexpr int kChunkBytes = 1 << 14;  // stay in the first-level cache while each level is tried
constexpr int kShortestStretch = 512;
constexpr std::int64_t kPixelsWorthAGuess = 1 << 16;

// The variance between the dark and the light pixels, times a constant.
double separation(double dark, double dark_total, const Darker& all) {
  const auto pixels = double(all.count);
  const double gap = double(all.total) * dark - dark_total * pixels;
  return gap * gap / (dark * (pixels - dark));
}

// The lowest of the best levels that it is shown.
struct Best {
  int level = 0;
  double score = 0;

  void consider(int other, const Darker& dark, const Darker& all) {
    // OpenCV passes over a side that is lost in a float's rounding.
    if (double(std::min(dark.count, all.count - dark.count)) < FLT_EPSILON * double(all.count))
      return;
    const double between = separation(double(dark.count), double(dark.total), all);
    if (between > score || (between == score && other < level)) score = between, level = other;
  }
};

// Counts the dark pixels at a dozen levels or so, in vectors, and proves that no other can win.
class LevelSearch {
 public:
  explicit LevelSearch(const Plane& plane) : plane_(plane) { ask(255); }

  // These few settle the search if the guess is right.
  void ask_around(int guess) {
    for (int step : {-36, -11, -3, -1, 0, 1, 3, 11, 36})
      if (guess + step >= 0 && guess + step < 255) ask(guess + step);
  }

  int run() {
    while (asked_ > 0) {
      count_asked();
      for (int i = 0; i < asked_; ++i) best_.consider(asking_[i], dark_[asking_[i]], dark_[255]);
      // Of the gaps that are still open, and of those that the new levels have cut from them.
      std::sort(asking_, asking_ + asked_);
      Gap gaps[256];
      int count = 0;
      const u8* level = asking_;
      for (int i = 0; i < open_; ++i)
        for (int low = gaps_[i].low; low < gaps_[i].high;) {
          const bool cuts = level < asking_ + asked_ && *level <= gaps_[i].high;
          const Gap gap{std::int16_t(low), cuts ? std::int16_t{*level++} : gaps_[i].high};
          low = gap.high;
          if (may_win(gap)) gaps[count++] = gap;
        }
      open_ = count, asked_ = 0;
      std::copy_n(gaps, count, gaps_);
      for (int i = 0; i < count; ++i) ask((gaps[i].low + gaps[i].high) / 2);
    }
    return best_.level;
  }

 private:
  struct Gap {
    std::int16_t low, high;  // counted levels, with none counted between them
  };

  void ask(int level) { asking_[asked_++] = u8(level), dark_[level] = {}; }

  void count_asked() {
    const auto add_darker = simd::kernels().add_darker;
    for_stretches(plane_, [&](const u8* pixels, std::size_t count, std::size_t) {
      for (std::size_t at = 0; at < count; at += kChunkBytes)
        for (int i = 0; i < asked_; ++i)
          add_darker(pixels + at, int(std::min<std::size_t>(kChunkBytes, count - at)), asking_[i],
                     dark_[asking_[i]]);
    });
  }

  // The gap's pixels would separate best if all lay at its two ends. Separation is convex in a
  // split's count and total, so no level within beats both that split and the gap's own bounds.
  bool may_win(Gap gap) const {
    const Darker low = gap.low < 0 ? Darker{} : dark_[gap.low], high = dark_[gap.high];
    const std::int64_t count = high.count - low.count;
    if (gap.high - gap.low < 2 || count == 0) return false;
    const double darkest =
        double(count * gap.high - (high.total - low.total)) / (gap.high - gap.low - 1);
    if (darkest == 0) return false;  // all lie at its upper end
    const double dark = double(low.count) + darkest;
    if (dark >= double(dark_[255].count)) return true;
    constexpr double kRounding = 1e-6;
    return separation(dark, double(low.total) + darkest * (gap.low + 1), dark_[255]) >=
               (1 - kRounding) * best_.score ||
           gap.high == best_.level;  // a lower level may split alike
  }

  const Plane plane_;
  Darker dark_[256];
  u8 asking_[256];
  Gap gaps_[256] = {{-1, 255}};
  int asked_ = 0, open_ = 1;
  Best best_;
};

// From a lattice of about 4,000 pixels.
int guessed_level(const Plane& plane) {
  const int step = int(std::sqrt(double(plane.width) * plane.height / 4096)) | 1;
  Histogram counts{};
  for (int y = 0; y < plane.height; y += step)
    for (int x = 0; x < plane.width; x += step) ++counts[row_of(plane, y)[x]];
  return otsu(counts);
}

}  // namespace

void add_to_histogram(const Plane& plane, Histogram& counts) {
  simd::kernels().count_bytes(plane, counts.data());
}

int otsu(const ImageView& gray) {
  const Plane plane = gray_plane(gray);
  const std::int64_t pixels = std::int64_t{plane.width} * plane.height;
  if ((plane.stride == plane.width ? pixels : plane.width) < kShortestStretch) {
    Histogram counts{};
    add_to_histogram(plane, counts);
    return otsu(counts);
  }
  LevelSearch search(plane);
  if (pixels >= kPixelsWorthAGuess) search.ask_around(guessed_level(plane));
  return search.run();
}

int otsu(const Histogram& counts) {
  Darker all{}, dark{};
  for (int v = 0; v < 256; ++v) all.count += counts[v], all.total += std::int64_t{v} * counts[v];
  Best best;
  for (int level = 0; level < 255; ++level) {
    if (counts[level] == 0) continue;  // it splits as the last level did
    dark.count += counts[level], dark.total += std::int64_t{level} * counts[level];
    best.consider(level, dark, all);
  }
  return best.level;
}

}  // namespace fercore
