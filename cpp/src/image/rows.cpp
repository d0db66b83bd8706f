#include "image/rows.hpp"

#include <cstdlib>
#include <cstring>

namespace fercore {
namespace {

enum class Family { mono, rgb, bgr, packed_yuv, planar_yuv };

struct Layout {
  Family family;
  int channels, sample_bytes;
  std::string_view names[3];
};

// In the order of PixelFormat.
constexpr Layout kLayouts[] = {
    {Family::mono, 1, 1, {"mono8", "8UC1"}},
    {Family::mono, 1, 2, {"mono16", "16UC1"}},
    {Family::rgb, 3, 1, {"rgb8"}},
    {Family::bgr, 3, 1, {"bgr8", "8UC3"}},
    {Family::rgb, 4, 1, {"rgba8"}},
    {Family::bgr, 4, 1, {"bgra8", "8UC4"}},
    {Family::packed_yuv, 2, 1, {"yuyv", "yuv422_yuy2"}},
    {Family::packed_yuv, 2, 1, {"uyvy", "yuv422"}},
    {Family::planar_yuv, 1, 1, {"nv12"}},
    {Family::planar_yuv, 1, 1, {"nv21"}},
    {Family::rgb, 3, 2, {"rgb16"}},
    {Family::bgr, 3, 2, {"bgr16", "16UC3"}},
    {Family::rgb, 4, 2, {"rgba16"}},
    {Family::bgr, 4, 2, {"bgra16", "16UC4"}},
};

const Layout& layout_of(PixelFormat format) {
  require(static_cast<std::size_t>(format) < std::size(kLayouts), "unknown pixel format");
  return kLayouts[static_cast<std::size_t>(format)];
}

unsigned colour_bits_used(const u8* row, int width, int channels) {
  if (channels < 4) return simd::kernels().bits_used(row, width * channels);
  std::uint64_t bits = 0;  // alpha is full whatever the sensor's depth
  for (int x = 0; x < width; ++x) {
    std::uint64_t pixel;
    std::memcpy(&pixel, row + 8 * x, 8);
    bits |= pixel;
  }
  return (bits | bits >> 16 | bits >> 32) & 0xFFFF;
}

}  // namespace

PixelFormat pixel_format(std::string_view name) {
  for (const Layout& layout : kLayouts)
    if (!name.empty() && std::count(std::begin(layout.names), std::end(layout.names), name))
      return static_cast<PixelFormat>(&layout - kLayouts);
  std::string choices;
  for (const Layout& layout : kLayouts)
    choices += (choices.empty() ? "" : ", ") + std::string(layout.names[0]);
  throw std::invalid_argument("unknown pixel format '" + std::string(name) + "'; use one of " +
                              choices);
}

std::ptrdiff_t row_bytes(PixelFormat format, int width) {
  const Layout& layout = layout_of(format);
  return std::ptrdiff_t{width} * layout.channels * layout.sample_bytes;
}

int stored_rows(PixelFormat format, int height) {
  require(height <= kMaxImageSide, "the image is too tall");
  return layout_of(format).family == Family::planar_yuv && height > 0 ? height + height / 2
                                                                      : height;
}

void validate(const ImageView& image) {
  const Family family = layout_of(image.format).family;
  require(image.width > 0 && image.height > 0, "the image is empty");
  require(image.data != nullptr, "the image's pixels are a null pointer");
  require(std::max(image.width, image.height) <= kMaxImageSide &&
              std::int64_t{image.width} * image.height <= kMaxImagePixels,
          "the image is past the limit of 250 megapixels and 65,535 pixels a side; shrink it");
  const std::ptrdiff_t needed = row_bytes(image.format, image.width);
  require(image.stride >= needed || image.stride <= -needed,
          "the image's stride is less than a row's length; give it in bytes");
  if (family == Family::packed_yuv || family == Family::planar_yuv)
    require(image.width % 2 == 0, "a YUV image needs an even width");
  if (family == Family::planar_yuv)
    require(image.height % 2 == 0 && image.stride > 0,
            "nv12 and nv21 need an even height and a positive stride");
}

void to_bgr(const ImageView& image, u8* out) {
  const RowReader source(image);
  for (int y = 0; y < image.height; ++y, out += 3 * image.width) source.bgr(0, y, image.width, out);
}

Plane gray_plane(const ImageView& image) {
  validate(image);
  require(image.format == PixelFormat::mono8, "this needs an 8-bit gray image");
  return {row_of(image, 0), image.width, image.height, image.stride};
}

RowReader::RowReader(const ImageView& image) : image_(image) {
  validate(image);
  const Layout& layout = layout_of(image.format);
  if (layout.sample_bytes == 1) return;
  unsigned bits = 0;
  for (int y = 0; y < image.height && bits < 1 << 14; ++y)
    bits |= colour_bits_used(row_of(image, y), image.width, layout.channels);
  while (bits >> shift_ > 255) shift_ += 2;
}

bool RowReader::has_colour() const { return layout_of(image_.format).family != Family::mono; }

bool RowReader::stores_luma_plane() const { return row_bytes(image_.format, 1) == 1; }

// Calls use(pixels, first, count) over the range, with 16-bit samples narrowed on the way.
template <class Use>
void RowReader::for_8_bit_pieces(int x, int y, int count, const Use& use) const {
  const Layout& layout = layout_of(image_.format);
  const u8* pixels = row_of(image_, y) + row_bytes(image_.format, x);
  if (layout.sample_bytes == 1) return use(pixels, 0, count);
  constexpr int kPiece = 514;
  u8 narrowed[kPiece * 4];
  for (int first = 0; first < count; first += kPiece) {
    const int size = std::min(kPiece, count - first);
    simd::kernels().narrow(pixels + 2 * first * layout.channels, size * layout.channels, shift_,
                           narrowed);
    use(narrowed, first, size);
  }
}

void RowReader::luma(int x, int y, int count, u8* out) const {
  const Layout& layout = layout_of(image_.format);
  for_8_bit_pieces(x, y, count, [&](const u8* pixels, int first, int size) {
    if (layout.channels == 1)
      std::memcpy(out + first, pixels, size);
    else if (layout.channels == 2)
      simd::kernels().every_other(pixels + (image_.format == PixelFormat::uyvy), size, out + first);
    else
      simd::kernels().luma(pixels, size, layout.channels, layout.family == Family::rgb,
                           out + first);
  });
}

void RowReader::bgr(int x, int y, int count, u8* out) const {
  const Layout& layout = layout_of(image_.format);
  if (layout.family == Family::packed_yuv || layout.family == Family::planar_yuv)
    return bgr_from_yuv(x, y, count, out);
  const int step = layout.channels, green = step > 1;
  const int blue = layout.family == Family::rgb ? 2 : 0, red = 2 * green - blue;
  for_8_bit_pieces(x, y, count, [&](const u8* pixels, int first, int size) {
    u8* to = out + 3 * first;
    if (step == 3 && blue == 0) return void(std::memcpy(to, pixels, 3 * size));
    for (int i = 0; i < size; ++i, pixels += step, to += 3)
      to[0] = pixels[blue], to[1] = pixels[green], to[2] = pixels[red];
  });
}

// BT.601 in video range, as cameras deliver it.
void RowReader::bgr_from_yuv(int x, int y, int count, u8* out) const {
  const bool packed = layout_of(image_.format).family == Family::packed_yuv;
  const u8* lumas = row_of(image_, y) + (image_.format == PixelFormat::uyvy);
  const u8* chromas = packed ? row_of(image_, y) + (image_.format == PixelFormat::yuyv)
                             : row_of(image_, image_.height + y / 2);
  const int step = packed ? 2 : 1, v_first = image_.format == PixelFormat::nv21;
  const auto level = [](int value) { return u8(std::clamp((value + 128) >> 8, 0, 255)); };
  for (int at = x; at < x + count; ++at, out += 3) {
    const int light = 298 * (lumas[at * step] - 16), pair = at & ~1;
    const int u = chromas[(pair + v_first) * step] - 128,
              v = chromas[(pair + 1 - v_first) * step] - 128;
    out[0] = level(light + 516 * u);
    out[1] = level(light - 100 * u - 208 * v);
    out[2] = level(light + 409 * v);
  }
}

}  // namespace fercore
