#include <array>
#include <cstring>
#include <utility>

#include "fercore/filters.hpp"
#include "methods/resize.hpp"

namespace fercore {
namespace {

constexpr int kPickBytes = 16, kMostPieces = 8, kRowsTogether = 8;

// For each output byte, the input byte that it copies.
std::vector<std::int32_t> byte_sources(int from_width, int to_width, int pixel_bytes) {
  std::vector<std::int32_t> sources(std::size_t(to_width) * pixel_bytes);
  const NearestIndex column(from_width, to_width);
  for (int byte = 0; byte < pixel_bytes; ++byte)
    for (int x = 0; x < to_width; ++x)
      sources[x * pixel_bytes + byte] = column(x) * pixel_bytes + byte;
  return sources;
}

// Plans sixteen bytes from `sources` on, unless they are too far apart to be worth shuffling.
bool plan_pick(const std::int32_t* sources, int row_length, BytePick& pick) {
  const auto [first, last] = std::minmax_element(sources, sources + kPickBytes);
  pick.pieces = (*last - *first) / kPickBytes + 1;
  pick.source = std::min(*first, row_length - pick.pieces * kPickBytes);
  for (int i = 0; i < kPickBytes; ++i) pick.index[i] = u8(sources[i] - pick.source);
  return pick.pieces <= kMostPieces && pick.source >= 0;
}

// How each row is resized.
struct RowPlan {
  std::array<int, 3> sizes{};  // the width before and after, and a pixel's bytes
  std::vector<std::int32_t> sources;
  std::vector<BytePick> picks;  // empty where shuffling does not pay
};

// Planning takes longer than a small image does.
const RowPlan& plan_for(int from_width, int to_width, int pixel_bytes) {
  thread_local RowPlan kept;
  const std::array<int, 3> sizes{from_width, to_width, pixel_bytes};
  if (kept.sizes == sizes) return kept;
  RowPlan plan{sizes, byte_sources(from_width, to_width, pixel_bytes), {}};
  const int length = to_width * pixel_bytes;
  bool shuffled = length >= kPickBytes;
  for (int at = 0; shuffled && at < length; at += kPickBytes)
    shuffled = plan_pick(&plan.sources[std::min(at, length - kPickBytes)], from_width * pixel_bytes,
                         plan.picks.emplace_back());
  if (!shuffled) plan.picks.clear();
  return kept = std::move(plan);
}

}  // namespace

void resize_nearest(const ImageView& image, int width, int height, u8* out) {
  validate(image);
  require(!layout_of(image.format).shares_colour(),
          "a YUV or Bayer image cannot be resized by picking pixels");
  validate({out, width, height, row_bytes(image.format, width), image.format});
  const int pixel_bytes = int(row_bytes(image.format, 1)), length = width * pixel_bytes;
  const RowPlan& plan = plan_for(image.width, width, pixel_bytes);
  const auto pick_bytes = simd::kernels().pick_bytes;
  const NearestIndex row(image.height, height);
  // Several rows share the work of reading a pick, unless some are to be repeated.
  const int together = height > image.height ? 1 : kRowsTogether;
  const u8* rows[kRowsTogether] = {};
  for (int y = 0; y < height; y += together, out += std::ptrdiff_t{together} * length) {
    const int count = std::min(together, height - y);
    const u8* const last = rows[0];
    for (int i = 0; i < count; ++i) rows[i] = row_of(image, row(y + i));
    if (together == 1 && rows[0] == last)
      std::memcpy(out, out - length, length);
    else if (!plan.picks.empty())
      pick_bytes(rows, count, plan.picks.data(), length, out);
    else
      for (int i = 0; i < count; ++i)
        std::transform(plan.sources.begin(), plan.sources.end(), out + i * length,
                       [pixels = rows[i]](std::int32_t at) { return pixels[at]; });
  }
}

}  // namespace fercore
