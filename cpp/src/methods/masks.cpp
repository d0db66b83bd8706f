// ERED and EDEM.
#include "fercore/filters.hpp"
#include "fercore/segmentation.hpp"
#include "methods/neighbourhood.hpp"

namespace fercore {
namespace {

ImageView same_size(const u8* pixels, const ImageView& image) {
  return {pixels, image.width, image.height, image.width, PixelFormat::mono8};
}

}  // namespace

void ered(const ImageView& channel, const EredOptions& options, u8* out) {
  tanh_filter(channel, options.gain, options.centre, out);
  const std::size_t area = std::size_t(channel.width) * channel.height;
  Buffer<u8> memory;
  u8* lifted = memory.take(area);
  sine_filter(same_size(out, channel), options.above, lifted);
  closing(same_size(lifted, channel), out);
  threshold(same_size(lifted, channel), otsu(same_size(out, channel)), out);
  for (std::size_t i = 0; i < area; ++i) out[i] = ~out[i];
}

void edem(const ImageView& channel, const EdemOptions& options, u8* out) {
  gradient_sine(channel, options.radius, options.gain, out);
  const std::size_t area = std::size_t(channel.width) * channel.height;
  const Histogram counts = histogram(gray_plane(same_size(out, channel)));
  u8 table[256];
  for (int v = 0; v < 256; ++v)
    table[v] = v > 127 || (options.promote_rare && counts[v] * std::size_t{255} < area) ? 255 : 0;
  simd::kernels().look_up(out, area, table, out);
}

}  // namespace fercore
