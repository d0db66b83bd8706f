#include "image/rows.hpp"

#include <cstring>

#include "image/bit_depth.hpp"

namespace fercore {
namespace {

constexpr int kPiece = 1024;  // pixels that are converted on the stack at a time

// Where a row's chroma lies. Pixel x has u[(x >> halvings) * step], and likewise v.
struct Chroma {
  const u8 *u, *v;
  int step, halvings;
};

Chroma chroma_of(const ImageView& image, int y) {
  const u8* row = row_of(image, y);
  if (image.format == PixelFormat::yuyv) return {row + 1, row + 3, 4, 1};
  if (image.format == PixelFormat::uyvy) return {row, row + 2, 4, 1};
  if (image.format == PixelFormat::i420) {
    const u8* u = row_of(image, image.height) + y / 2 * (image.stride / 2);
    return {u, u + image.height / 2 * (image.stride / 2), 1, 1};
  }
  const bool full = image.format == PixelFormat::nv24, v_first = image.format == PixelFormat::nv21;
  const u8* pairs = row_of(image, image.height + (full ? 2 * y : y / 2));
  return {pairs + v_first, pairs + !v_first, 2, !full};
}

// Mirrored about the first and last pixel, which keeps a mosaic's pattern.
int reflected(int index, int length) {
  return index < 0 ? -index : index >= length ? 2 * (length - 1) - index : index;
}

}  // namespace

void to_bgr(const ImageView& image, u8* out) {
  const RowReader source(image);
  for (int y = 0; y < image.height; ++y, out += 3 * image.width) source.bgr(0, y, image.width, out);
}

RowReader::RowReader(const ImageView& image) : image_(image), layout_(&layout_of(image.format)) {
  validate(image);
  if (layout_->sample_bytes == 2) shift_ = bit_depth_of(image) - 8;
}

bool RowReader::stores_luma_plane() const {
  return layout_->channels * layout_->sample_bytes == 1 && layout_->family != Layout::bayer;
}

// Calls use(pixels, first, count) over the range, with 16-bit samples narrowed on the way.
template <class Use>
void RowReader::for_8_bit_pieces(int x, int y, int count, const Use& use) const {
  const int channels = layout_->channels;
  const u8* pixels = row_of(image_, y) + x * channels * layout_->sample_bytes;
  if (layout_->sample_bytes == 1) return use(pixels, 0, count);
  u8 narrowed[kPiece * 4];
  for (int first = 0; first < count; first += kPiece) {
    const int size = std::min(kPiece, count - first);
    simd::kernels().narrow(pixels + 2 * first * channels, size * channels, shift_, narrowed);
    use(narrowed, first, size);
  }
}

// Calls use(upper, middle, lower, first, count) with 8-bit rows that reach one beyond both ends.
template <class Use>
void RowReader::for_mosaic_pieces(int x, int y, int count, const Use& use) const {
  u8 rows[3][kPiece + 2];
  for (int first = 0; first < count; first += kPiece) {
    const int size = std::min(kPiece, count - first), before = x + first - 1;
    const int start = std::max(before, 0), end = std::min(before + size + 2, image_.width);
    for (int i = 0; i < 3; ++i) {
      u8* row = rows[i];
      for_8_bit_pieces(start, reflected(y - 1 + i, image_.height), end - start,
                       [&](const u8* pixels, int at, int length) {
                         std::memcpy(row + start - before + at, pixels, length);
                       });
      for (int at : {0, size + 1}) row[at] = row[reflected(before + at, image_.width) - before];
    }
    use(rows[0] + 1, rows[1] + 1, rows[2] + 1, first, size);
  }
}

void RowReader::luma(int x, int y, int count, u8* out) const {
  const simd::Kernels& kernels = simd::kernels();
  // Wherever it stands on a mosaic, this filter gives a quarter red, a quarter blue and half green.
  if (layout_->family == Layout::bayer)
    return for_mosaic_pieces(
        x, y, count, [&](const u8* upper, const u8* middle, const u8* lower, int first, int size) {
          kernels.binomial(upper, middle, lower, size, out + first);
        });
  for_8_bit_pieces(x, y, count, [&](const u8* pixels, int first, int size) {
    if (layout_->channels == 1)
      std::memcpy(out + first, pixels, size);
    else if (layout_->channels == 2)
      kernels.every_other(pixels + (image_.format == PixelFormat::uyvy), size, out + first);
    else
      kernels.luma({pixels, size, 1, 0}, layout_->channels, layout_->family == Layout::rgb,
                   out + first);
  });
}

Plane RowReader::luma(int x, int y, int width, int height, u8* out) const {
  const int channels = layout_->channels;
  if (channels >= 3 && layout_->sample_bytes == 1)
    simd::kernels().luma({row_of(image_, y) + x * channels, width, height, image_.stride}, channels,
                         layout_->family == Layout::rgb, out);
  else
    for (int row = 0; row < height; ++row) luma(x, y + row, width, out + row * width);
  return {out, width, height, width};
}

void RowReader::bgr(int x, int y, int count, u8* out) const {
  if (layout_->is_yuv()) return bgr_from_yuv(x, y, count, out);
  if (layout_->family == Layout::bayer) return bgr_from_mosaic(x, y, count, out);
  const int step = layout_->channels, green = step > 1;
  const int blue = layout_->family == Layout::rgb ? 2 : 0, red = 2 * green - blue;
  for_8_bit_pieces(x, y, count, [&](const u8* pixels, int first, int size) {
    u8* to = out + 3 * first;
    if (step == 3 && blue == 0) return void(std::memcpy(to, pixels, 3 * size));
    for (int i = 0; i < size; ++i, pixels += step, to += 3)
      to[0] = pixels[blue], to[1] = pixels[green], to[2] = pixels[red];
  });
}

// BT.601 in video range, as cameras deliver it.
void RowReader::bgr_from_yuv(int x, int y, int count, u8* out) const {
  const u8* lumas = row_of(image_, y) + (image_.format == PixelFormat::uyvy);
  const Chroma chroma = chroma_of(image_, y);
  const int step = layout_->channels;
  const auto level = [](int value) { return u8(std::clamp((value + 128) >> 8, 0, 255)); };
  for (int at = x; at < x + count; ++at, out += 3) {
    const int light = 298 * (lumas[at * step] - 16), place = (at >> chroma.halvings) * chroma.step;
    const int u = chroma.u[place] - 128, v = chroma.v[place] - 128;
    out[0] = level(light + 516 * u);
    out[1] = level(light - 100 * u - 208 * v);
    out[2] = level(light + 409 * v);
  }
}

// Bilinear: a missing colour is the mean of its nearest samples.
void RowReader::bgr_from_mosaic(int x, int y, int count, u8* out) const {
  const bool red_row = y % 2 == layout_->red_y;
  const int own = red_row ? 2 : 0, other = 2 - own;  // the row's colour beside green, and the third
  for_mosaic_pieces(
      x, y, count, [&](const u8* upper, const u8* middle, const u8* lower, int first, int size) {
        u8* to = out + 3 * first;
        for (int i = 0; i < size; ++i, to += 3) {
          const int across = middle[i - 1] + middle[i + 1], down = upper[i] + lower[i];
          const int corners = upper[i - 1] + upper[i + 1] + lower[i - 1] + lower[i + 1];
          const bool green = ((x + first + i) % 2 == layout_->red_x) != red_row;
          to[own] = u8(green ? (across + 1) / 2 : middle[i]);
          to[1] = u8(green ? middle[i] : (across + down + 2) / 4);
          to[other] = u8(green ? (down + 1) / 2 : (corners + 2) / 4);
        }
      });
}

}  // namespace fercore
