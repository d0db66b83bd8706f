#include "methods/parts.hpp"

namespace fercore {
namespace {

template <class Pick>
Patch column_extreme(const Patch& patch, int reach, const Pick& pick) {
  Patch result = patch;
  const int size = int(patch.pixels.size());
  const u8* from = patch.pixels.data();
  u8* to = result.pixels.data();
  for (int shift = patch.width(); shift <= reach * patch.width() && shift < size;
       shift += patch.width()) {
    std::transform(from + shift, from + size, to, to, pick);
    std::transform(from, from + size - shift, to + shift, to + shift, pick);
  }
  return result;
}

}  // namespace

Patch smoothed(const Patch& channel, const Patch& area) {
  return area.map([&](int x, int y) {
    const auto across = [&](int row) {
      row = std::clamp(row, 0, kContourSide - 1);
      return channel.at(x - 1, row) + 2 * channel.at(x, row) + channel.at(x + 1, row);
    };
    return u8((across(y - 1) + 2 * across(y) + across(y + 1) + 8) / 16);
  });
}

Patch darkness(const Patch& channel, const Patch& area, int reach) {
  const Patch tall = smoothed(channel, {area.x0, area.y0 - reach, area.x1, area.y1 + reach});
  const Patch dilated = column_extreme(tall, reach, [](u8 a, u8 b) { return std::max(a, b); });
  const Patch skin = column_extreme(dilated, reach, [](u8 a, u8 b) { return std::min(a, b); });
  return area.map([&](int x, int y) {
    return u8(255 * float(skin.at(x, y) - tall.at(x, y)) / float(skin.at(x, y) + 8));
  });
}

ArenaVector<int> best_path(PatchOf<float> gain, float cost) {
  const auto best_before = [&](int x, int y) {
    std::pair best{gain.at(x - 1, y), y};
    for (int other : {y - 1, y + 1})
      if (gain.nearest(x - 1, other) - cost > best.first)
        best = {gain.nearest(x - 1, other) - cost, other};
    return best;
  };
  for (int x = gain.x0 + 1; x < gain.x1; ++x)
    for (int y = gain.y0; y < gain.y1; ++y) gain.at(x, y) += best_before(x, y).first;
  ArenaVector<int> rows(gain.width(), gain.y0);
  for (int y = gain.y0; y < gain.y1; ++y)
    if (gain.at(gain.x1 - 1, y) > gain.at(gain.x1 - 1, rows.back())) rows.back() = y;
  for (int i = gain.width() - 1; i > 0; --i) rows[i - 1] = best_before(gain.x0 + i, rows[i]).second;
  return rows;
}

Patch stretched(const Patch& channel, const Patch& area) {
  const Patch smooth = smoothed(channel, area);
  const auto extremes = std::minmax_element(smooth.pixels.begin(), smooth.pixels.end());
  const int least = *extremes.first, range = std::max(*extremes.second - least, 16);
  return area.map(
      [&](int x, int y) { return u8(255 - 255 * (*extremes.second - smooth.at(x, y)) / range); });
}

}  // namespace fercore
