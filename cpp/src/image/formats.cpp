#include "image/formats.hpp"

#include "image/bit_depth.hpp"

namespace fercore {
namespace {

constexpr std::size_t kLongestQuote = 40;

// In the order of PixelFormat.
constexpr Layout kLayouts[] = {
    {Layout::mono, 1, 1, {"mono8", "8UC1"}},
    {Layout::mono, 1, 2, {"mono16", "16UC1"}},
    {Layout::rgb, 3, 1, {"rgb8"}},
    {Layout::bgr, 3, 1, {"bgr8", "8UC3"}},
    {Layout::rgb, 4, 1, {"rgba8"}},
    {Layout::bgr, 4, 1, {"bgra8", "8UC4"}},
    {Layout::packed_yuv, 2, 1, {"yuyv", "yuv422_yuy2"}},
    {Layout::packed_yuv, 2, 1, {"uyvy", "yuv422"}},
    {Layout::planar_yuv, 1, 1, {"nv12"}},
    {Layout::planar_yuv, 1, 1, {"nv21"}},
    {Layout::rgb, 3, 2, {"rgb16"}},
    {Layout::bgr, 3, 2, {"bgr16", "16UC3"}},
    {Layout::rgb, 4, 2, {"rgba16"}},
    {Layout::bgr, 4, 2, {"bgra16", "16UC4"}},
    {Layout::planar_yuv, 1, 1, {"i420", "yuv420p"}},
    {Layout::planar_yuv, 1, 1, {"nv24"}},
    {Layout::bayer, 1, 1, {"bayer_rggb8"}, 0, 0},
    {Layout::bayer, 1, 1, {"bayer_bggr8"}, 1, 1},
    {Layout::bayer, 1, 1, {"bayer_gbrg8"}, 0, 1},
    {Layout::bayer, 1, 1, {"bayer_grbg8"}, 1, 0},
    {Layout::bayer, 1, 2, {"bayer_rggb16"}, 0, 0},
    {Layout::bayer, 1, 2, {"bayer_bggr16"}, 1, 1},
    {Layout::bayer, 1, 2, {"bayer_gbrg16"}, 0, 1},
    {Layout::bayer, 1, 2, {"bayer_grbg16"}, 1, 0},
};

void validate_chroma(const ImageView& image, const Layout& layout) {
  const bool planar = layout.family == Layout::planar_yuv;
  require(!planar || image.stride > 0, "a planar YUV image needs a positive stride");
  if (image.format == PixelFormat::nv24) return;
  require(image.width % 2 == 0, "this YUV format needs an even width");
  require(!planar || image.height % 2 == 0, "nv12, nv21 and i420 need an even height");
  require(image.format != PixelFormat::i420 || image.stride % 2 == 0, "i420 needs an even stride");
}

}  // namespace

const Layout& layout_of(PixelFormat format) {
  require(static_cast<std::size_t>(format) < std::size(kLayouts), "unknown pixel format");
  return kLayouts[static_cast<std::size_t>(format)];
}

PixelFormat pixel_format(std::string_view name) {
  for (const Layout& layout : kLayouts)
    if (!name.empty() && std::count(std::begin(layout.names), std::end(layout.names), name))
      return static_cast<PixelFormat>(&layout - kLayouts);
  std::string choices;
  for (const Layout& layout : kLayouts)
    choices += (choices.empty() ? "" : ", ") + std::string(layout.names[0]);
  const std::string quoted = name.size() <= kLongestQuote ? " '" + std::string(name) + "'" : "";
  throw std::invalid_argument("unknown pixel format" + quoted + "; use one of " + choices);
}

std::ptrdiff_t row_bytes(PixelFormat format, int width) {
  const Layout& layout = layout_of(format);
  return std::ptrdiff_t{width} * layout.channels * layout.sample_bytes;
}

int stored_rows(PixelFormat format, int height) {
  require(height <= kMaxImageSide, "the image is too tall");
  if (layout_of(format).family != Layout::planar_yuv || height <= 0) return height;
  return format == PixelFormat::nv24 ? 3 * height : height + height / 2;
}

void validate(const ImageView& image) {
  const Layout& layout = layout_of(image.format);
  require(image.width > 0 && image.height > 0, "the image is empty");
  require(image.data != nullptr, "the image's pixels are a null pointer");
  require(std::max(image.width, image.height) <= kMaxImageSide &&
              std::int64_t{image.width} * image.height <= kMaxImagePixels,
          "the image is past the limit of 250 megapixels and 65,535 pixels a side; shrink it");
  const std::ptrdiff_t needed = row_bytes(image.format, image.width);
  require(image.stride >= needed || image.stride <= -needed,
          "the image's stride is less than a row's length; give it in bytes");
  check_bit_depth(image.bit_depth);
  if (layout.is_yuv()) validate_chroma(image, layout);
  require(layout.family != Layout::bayer || std::min(image.width, image.height) >= 2,
          "a Bayer image needs at least 2x2 pixels");
}

Plane gray_plane(const ImageView& image) {
  validate(image);
  require(image.format == PixelFormat::mono8, "this needs an 8-bit gray image");
  return {row_of(image, 0), image.width, image.height, image.stride};
}

}  // namespace fercore
