#include "tracking/change_map.hpp"

#include <cstring>
#include <utility>

namespace fercore {
namespace {

constexpr int kCoarser = 2;  // pyramid levels; averaging that many pixels also quiets noise
// The gray levels by which noise may change a pixel: this many times its mean change, within
// limits.
constexpr int kTimesMeanChange = 6, kLeastNoise = 2, kMostNoise = 8;
constexpr int kReach = 3;  // in cells, from a face's centre past its edge
constexpr Range kNothing{kMaxImageSide, 0};

Range joined(Range a, Range b) { return {std::min(a.first, b.first), std::max(a.end, b.end)}; }

u8 difference(u8 a, u8 b) { return u8(std::max(a, b) - std::min(a, b)); }

int noise_of(const Plane& now, const u8* seen) {
  constexpr int kRowStep = 8;
  constexpr u8 kMostCounted = 3;  // so that motion hardly counts as noise
  std::int64_t total = 0, pixels = 0;
  for (int y = 0; y < now.height; y += kRowStep, pixels += now.width) {
    const u8 *after = row_of(now, y), *before = seen + std::size_t(y) * now.width;
    int sum = 0;
    for (int x = 0; x < now.width; ++x)
      sum += std::min(difference(before[x], after[x]), kMostCounted);
    total += sum;
  }
  return std::clamp(int(kTimesMeanChange * total / pixels), kLeastNoise, kMostNoise);
}

// Pixels that stay within the noise keep their old value, so that a slow change adds up.
void take_changes(const u8* __restrict now, std::size_t count, u8 noise, u8* __restrict seen,
                  u8* __restrict changed) {
  for (std::size_t i = 0; i < count; ++i) {
    const u8 before = seen[i], after = now[i];
    const bool differs = difference(before, after) > noise;
    changed[i] = differs;
    seen[i] = differs ? after : before;
  }
}

Range marked_span(const u8* marks, int count) {
  const void* first = std::memchr(marks, true, count);
  if (!first) return kNothing;
  while (!marks[count - 1]) --count;
  return {int(static_cast<const u8*>(first) - marks), count};
}

}  // namespace

void ChangeMap::start(const Pyramid& frame, const FaceFinder& finder, int min_face) {
  const Range searched = finder.levels(frame, min_face);
  first_level_ = searched.first;
  levels_.clear();
  for (int level = searched.first; level < searched.end && level + kCoarser < frame.level_count();
       ++level) {
    const Plane& coarse = frame.level(level + kCoarser);
    levels_.push_back({finder.cell_columns(frame, level),
                       std::vector<u8>(std::size_t(coarse.width) * coarse.height),
                       std::vector<Range>(finder.cell_rows(frame, level))});
  }
  mark_everything();
}

void ChangeMap::mark_everything() {
  for (Level& level : levels_)
    std::fill(level.changed.begin(), level.changed.end(), Range{0, level.columns});
}

void ChangeMap::watch(const Pyramid& frame) {
  for (std::size_t index = 0; index < levels_.size(); ++index) {
    Level& level = levels_[index];
    const Plane& coarse = frame.level(first_level_ + int(index) + kCoarser);
    u8* marks = marks_.take(level.seen.size());
    const auto noise = u8(noise_of(coarse, level.seen.data()));
    // Halvings have no padding.
    take_changes(coarse.data, level.seen.size(), noise, level.seen.data(), marks);
    for (int y = 0; y < coarse.height; ++y, marks += coarse.width) {
      const Range pixels = marked_span(marks, coarse.width);
      if (pixels.size() <= 0) continue;
      const Range cells{std::max(pixels.first / 2 - kReach, 0),
                        std::min(pixels.end / 2 + kReach + 1, level.columns)};
      const int end_row = std::min(y / 2 + kReach, int(level.changed.size()));
      for (int row = std::max(y / 2 - kReach + 1, 0); row < end_row; ++row)
        level.changed[row] = joined(level.changed[row], cells);
    }
  }
}

void ChangeMap::narrow(Band& band) {
  if (band.level - first_level_ >= int(levels_.size())) return;
  band.columns = kNothing;
  for (int row = band.rows.first; row < band.rows.end; ++row)
    band.columns = joined(band.columns,
                          std::exchange(levels_[band.level - first_level_].changed[row], kNothing));
}

}  // namespace fercore
