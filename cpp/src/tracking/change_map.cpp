#include "face/change_map.hpp"

#include <cstring>
#include <utility>

namespace fercore {
namespace {

constexpr int kCoarser = 2;  // pyramid levels; averaging that many pixels also quiets noise
constexpr int kNoiseLevels = 2;
constexpr int kReach = 3;  // in cells, from a face's centre past its edge
constexpr Range kNothing{kMaxImageSide, 0};

Range joined(Range a, Range b) { return {std::min(a.first, b.first), std::max(a.end, b.end)}; }

// Pixels that stay within the noise keep their old value, so that a slow change adds up.
void take_changes(const u8* __restrict now, std::size_t count, u8* __restrict seen,
                  u8* __restrict changed) {
  for (std::size_t i = 0; i < count; ++i) {
    const u8 before = seen[i], after = now[i];
    const bool differs = u8(std::max(before, after) - std::min(before, after)) > kNoiseLevels;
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
    take_changes(coarse.data, level.seen.size(), level.seen.data(), marks);  // halvings are packed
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
