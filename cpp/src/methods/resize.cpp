#include <cstring>

#include "fercore/filters.hpp"
#include "methods/resize.hpp"

namespace fercore {
namespace {

constexpr int kPickBytes = 16, kMostPieces = 8;

// For each output byte, the input byte that it copies.
std::vector<std::int32_t> byte_sources(int from_width, int to_width, int pixel_bytes) {
  std::vector<std::int32_t> sources(std::size_t(to_width) * pixel_bytes);
  const NearestIndex column(from_width, to_width);
  for (int x = 0; x < to_width; ++x)
    for (int byte = 0; byte < pixel_bytes; ++byte)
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

}  // namespace

void resize_nearest(const ImageView& image, int width, int height, u8* out) {
  validate(image);
  require(!layout_of(image.format).shares_colour(),
          "a YUV or Bayer image cannot be resized by picking pixels");
  validate({out, width, height, row_bytes(image.format, width), image.format});
  const int pixel_bytes = int(row_bytes(image.format, 1)), length = width * pixel_bytes;
  const std::vector<std::int32_t> sources = byte_sources(image.width, width, pixel_bytes);

  // The last pick is moved back to end with the row.
  std::vector<BytePick> picks(round_up(length, kPickBytes) / kPickBytes);
  bool shuffled = length >= kPickBytes;
  for (int i = 0; shuffled && i < int(picks.size()); ++i)
    shuffled = plan_pick(&sources[std::min(i * kPickBytes, length - kPickBytes)],
                         image.width * pixel_bytes, picks[i]);

  const auto pick_bytes = simd::kernels().pick_bytes;
  const NearestIndex row(image.height, height);
  for (int y = 0; y < height; ++y, out += length) {
    const u8* pixels = row_of(image, row(y));
    if (y > 0 && row(y) == row(y - 1)) {
      std::memcpy(out, out - length, length);
    } else if (shuffled) {
      pick_bytes(pixels, picks.data(), int(picks.size()) - 1, out);
      pick_bytes(pixels, &picks.back(), 1, out + length - kPickBytes);
    } else {
      std::transform(sources.begin(), sources.end(), out,
                     [pixels](std::int32_t at) { return pixels[at]; });
    }
  }
}

}  // namespace fercore
