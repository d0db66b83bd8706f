#include "network/layer.hpp"

#include <cstring>
#include <numeric>
#include <utility>

namespace fercore {
namespace {

constexpr int kMaxChannels = 1024, kMaxKernel = 8, kMaxWindow = 16384, kMaxBias = 1 << 29;
constexpr int kChainBytes = kChainGroups * kGroupBytes;
constexpr int kMaxChainWeight = 32767 / kLevelMax;
constexpr int kMaxFoldedChainWeight = 127;  // times levels of eight bits; each also fits int8

// The rule that lets CPUs without a 32-bit dot product add a whole chain in 16 bits: weights 0
// and 1 of each group share a sum, as do 2 and 3, and neither sum can overflow in either direction.
// That is, along each chain of `Bytes`, those of one sign add up to at most `most`.
template <int Bytes, class Weight>
bool chains_fit(const Weight* weights, int count, int most) {
  using Words = std::int16_t __attribute__((vector_size(16)));
  typedef Weight Eight __attribute__((vector_size(8 * sizeof(Weight))));
  using Lanes = std::uint32_t __attribute__((vector_size(16)));
  Words heaviest{};
  for (int first = 0; first < count; first += Bytes) {
    Words positive{}, negative{};
    for (int at = first; at < std::min(first + Bytes, count); at += 8) {
      Eight eight;
      std::memcpy(&eight, weights + at, sizeof eight);
      const Words words = __builtin_convertvector(eight, Words), above = words > 0 ? words : 0;
      positive += above, negative += above - words;
    }
    // Each lane becomes a pair's two sums, and then meets the same pair of the other group.
    const Lanes p = (Lanes)positive, n = (Lanes)negative;
    const Lanes pairs = (p + (p << 16)) >> 16 | (n + (n >> 16)) << 16;
    const Words sums = (Words)(pairs + Lanes{pairs[2], pairs[3], pairs[0], pairs[1]});
    heaviest = sums > heaviest ? sums : heaviest;
  }
  return std::max({heaviest[0], heaviest[1], heaviest[2], heaviest[3]}) <= most;
}

}  // namespace

Layer::Layer(const Fields& fields, int input_channels, bool last) : inputs(input_channels) {
  const Tensor& tensor = fields.tensor("weights", TensorType::int8, 4);
  const int halved = fields.integer_or(0, "mirrored", 0, 1);
  channels = int(std::min<std::uint32_t>(tensor.shape[0], kMaxChannels + 1)) << halved;
  kernel = int(tensor.shape[1]);
  fields.check(channels >= 1 && channels <= kMaxChannels &&
                   (last || channels % kBlockChannels == 0) && kernel >= 1 &&
                   kernel <= kMaxKernel && int(tensor.shape[2]) == kernel &&
                   int(tensor.shape[3]) == inputs && kernel * inputs % kGroupBytes == 0 &&
                   (!halved || inputs % 2 == 0) && window() <= kMaxWindow,
               "weights", "has a shape that the engine does not run");
  stride = fields.integer("stride", 1, std::min(kernel, 4));
  padding = fields.integer("padding", 0, (kernel - 1) / 2);
  bias = fields.integers("bias", channels, -kMaxBias, kMaxBias);
  scale = fields.floats("scale", channels, 0, 1);

  const auto* filters = reinterpret_cast<const std::int8_t*>(tensor.bytes.data());
  folded = !last && channels % (2 * kBlockChannels) == 0 && inputs % (2 * kRunBytes) == 0;
  if (folded && (halved || are_mirrored(filters)) && pack_folded(filters)) return;
  folded = false;
  std::vector<std::int8_t> all;
  if (halved) filters = (all = with_mirror_images(filters)).data();

  const int padded = round_up(channels, kBlockChannels);
  bias.resize(padded);
  scale.resize(padded);
  weights.resize(std::size_t(padded) * window());
  for (int channel = 0; channel < channels; ++channel, filters += window()) {
    fields.check(chains_fit<kChainBytes>(filters, window(), kMaxChainWeight), "weights",
                 "could overflow a 16-bit sum; export it with the training recipes");
    pack(channel, filters);
  }
  find_blank_chains();
}

void Layer::pack(int channel, const std::int8_t* filter) {
  const int lane = channel % kBlockChannels, length = groups() * kGroupBytes;
  std::int8_t* packed = weights.data() + std::size_t(channel - lane) * length + lane * kGroupBytes;
  for (int at = 0; at < length; at += kGroupBytes)
    std::memcpy(packed + at * kBlockChannels, filter + at, kGroupBytes);
}

int Layer::partner_of(int place) const {
  const int tap = place / inputs;
  return (tap + kernel - 1 - 2 * (tap % kernel)) * inputs + (place + inputs / 2) % inputs;
}

bool Layer::are_mirrored(const std::int8_t* filters) const {
  const std::int8_t* const second_half = filters + std::ptrdiff_t{channels / 2} * window();
  for (std::ptrdiff_t first = 0; first < second_half - filters; first += window())
    for (int at = 0; at < window(); at += inputs / 2)
      if (std::memcmp(filters + first + at, second_half + first + partner_of(at), inputs / 2) != 0)
        return false;
  return true;
}

std::vector<std::int8_t> Layer::with_mirror_images(const std::int8_t* filters) const {
  const std::ptrdiff_t given = std::ptrdiff_t{channels / 2} * window();
  std::vector<std::int8_t> all(filters, filters + given);
  all.resize(2 * given);
  for (std::ptrdiff_t first = 0; first < given; first += window())
    for (int at = 0; at < window(); at += inputs / 2)
      std::memcpy(&all[given + first + partner_of(at)], filters + first + at, inputs / 2);
  return all;
}

// From the first half of the filters. False unless their sums and differences keep to the chains.
bool Layer::pack_folded(const std::int8_t* filters) {
  const int pairs = channels / 2, half = inputs / 2, length = window() / 2, taps = kernel * kernel;
  std::vector<std::int16_t> wide(window());  // one filter's sums, then its differences
  std::vector<std::int8_t> narrow(window());
  std::vector<std::int32_t> row_totals(std::size_t(kernel) * channels);
  for (int channel = 0; channel < pairs; ++channel, filters += window()) {
    for (int tap = 0; tap < taps; ++tap) {
      const int own = tap * inputs, partner = partner_of(own);
      std::transform(filters + own, filters + own + half, filters + partner, &wide[tap * half],
                     std::plus<std::int16_t>());
      std::transform(filters + own, filters + own + half, filters + partner,
                     &wide[length + tap * half], std::minus<std::int16_t>());
    }
    if (!chains_fit<kRunBytes>(wide.data(), window(), kMaxFoldedChainWeight)) return false;
    std::copy(wide.begin(), wide.end(), narrow.begin());
    weights.resize(std::size_t(channels) * length);
    for (int part = 0; part < 2; ++part) {
      pack(channel + part * pairs, &narrow[part * length]);
      const std::int16_t* row = &wide[part * length];
      for (int y = 0; y < kernel; ++y, row += kernel * half)
        row_totals[y * channels + channel + part * pairs] =
            std::accumulate(row, row + kernel * half, 0);
    }
  }
  fold_bias(row_totals);
  for (float& factor : scale) factor /= 2;  // the kernel's sums are 2y and 2y'
  return true;
}

void Layer::find_blank_chains() {
  const int row_bytes = kernel * inputs;
  for (int columns_past = 0; columns_past <= padding; ++columns_past)
    for (int at = 0; at + kChainBytes <= window(); at += kChainBytes) {
      const int first = at % row_bytes, end = first + kChainBytes;
      const bool left = end <= padding * inputs;
      const bool right = end <= row_bytes && first >= row_bytes - columns_past * inputs;
      blank_chains.push_back(left ? kLeftEdge : right ? kRightEdge : 0);
    }
}

// Each row of the kernel that is read adds the folded levels' offset, which the bias takes back.
void Layer::fold_bias(const std::vector<std::int32_t>& row_totals) {
  const int pairs = channels / 2;
  const std::vector<std::int32_t> plain = std::exchange(bias, {});
  for (const bool signed_levels : {false, true})
    for (int above = 0; above <= padding; ++above)
      for (int below = 0; below <= padding; ++below)
        for (int channel = 0; channel < channels; ++channel) {
          const bool sum = channel < pairs;
          int start = sum ? plain[channel] + plain[channel + pairs]
                          : plain[channel - pairs] - plain[channel];
          for (int y = above; y < kernel - below; ++y)
            start -= fold_offset(signed_levels, sum) * row_totals[y * channels + channel];
          bias.push_back(start);
        }
}

const std::int32_t* Layer::folded_bias(int rows_above, int rows_below) const {
  const int kinds = padding + 1, signed_levels = simd::kernels().signed_levels;
  return &bias[((signed_levels * kinds + rows_above) * kinds + rows_below) * channels];
}

// An odd number of cache lines, so that the planes do not compete for the same sets of the cache.
std::ptrdiff_t Layer::folded_plane_step(int columns, int rows) const {
  const std::ptrdiff_t bytes = std::ptrdiff_t{(rows + stride - 1) / stride} * columns * kRunBytes;
  return ((bytes + kCacheLine - 1) / kCacheLine | 1) * kCacheLine;
}

int Layer::overhang(int length) const {
  return std::max((output_length(length) - 1) * stride + kernel - padding - length, 0);
}

int Layer::output_length(int length) const {
  return length > 0 && length + 2 * padding >= kernel ? (length + 2 * padding - kernel) / stride + 1
                                                      : 0;
}

}  // namespace fercore
