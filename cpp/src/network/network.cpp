#include "network/network.hpp"

#include <cstring>

namespace fercore {
namespace {

constexpr int kMaxChannels = 1024, kMaxKernel = 8, kMaxWindow = 16384, kMaxBias = 1 << 29;
constexpr std::int64_t kMaxMultiplyAddsPerPixel = 1 << 18, kMaxBytesPerPixel = 64;
constexpr int kChainBytes = kChainGroups * kGroupBytes;
constexpr int kMaxChainWeight = 32767 / kLevelMax;

// The rule that lets CPUs without a 32-bit dot product add a whole chain in 16 bits: weights 0
// and 1 of each group share a sum, as do 2 and 3, and neither sum can overflow in either direction.
bool chain_fits(const char* weights, int count) {
  std::int8_t chain[kChainBytes] = {};
  std::memcpy(chain, weights, count);
  std::int16_t net[kGroupBytes] = {}, gross[kGroupBytes] = {};
  for (int group = 0; group < kChainGroups; ++group)
    for (int i = 0; i < kGroupBytes; ++i) {
      const std::int16_t weight = chain[group * kGroupBytes + i];
      net[i] += weight;
      gross[i] += std::max<std::int16_t>(weight, -weight);
    }
  const auto fits = [&](int i) {
    return gross[i] + gross[i + 1] + std::abs(net[i] + net[i + 1]) <= 2 * kMaxChainWeight;
  };
  return fits(0) && fits(2);
}

}  // namespace

Network::Layer::Layer(const Fields& fields, int input_channels, bool last)
    : inputs(input_channels) {
  const Tensor& filters = fields.tensor("weights", TensorType::int8, 4);
  channels = int(filters.shape[0]);
  kernel = int(filters.shape[1]);
  fields.check(channels >= 1 && channels <= kMaxChannels &&
                   (last || channels % kBlockChannels == 0) && kernel >= 1 &&
                   kernel <= kMaxKernel && int(filters.shape[2]) == kernel &&
                   int(filters.shape[3]) == inputs && kernel * inputs % kGroupBytes == 0 &&
                   kernel * kernel * inputs <= kMaxWindow,
               "weights", "has a shape that the engine does not run");
  stride = fields.integer("stride", 1, std::min(kernel, 4));
  padding = fields.integer("padding", 0, (kernel - 1) / 2);
  bias = fields.integers("bias", channels, -kMaxBias, kMaxBias);
  scale = fields.floats("scale", channels, 0, 1);

  const int padded = round_up(channels, kBlockChannels), window = groups() * kGroupBytes;
  bias.resize(padded);
  scale.resize(padded);
  weights.resize(std::size_t(padded) * window);
  bool fits = true;
  for (int channel = 0; channel < channels; ++channel) {
    const char* filter = filters.bytes.data() + std::size_t(channel) * window;
    for (int at = 0; at < window; at += kChainBytes)
      fits &= chain_fits(filter + at, std::min(kChainBytes, window - at));
    const int lane = channel % kBlockChannels;
    std::int8_t* packed =
        weights.data() + std::size_t(channel - lane) * window + lane * kGroupBytes;
    for (int at = 0; at < window; at += kGroupBytes)
      std::memcpy(packed + at * kBlockChannels, filter + at, kGroupBytes);
  }
  fields.check(fits, "weights", "could overflow a 16-bit sum; export it with the training recipes");

  const int row_bytes = kernel * inputs;
  for (int columns_past = 0; columns_past <= padding; ++columns_past)
    for (int at = 0; at + kChainBytes <= window; at += kChainBytes) {
      const int first = at % row_bytes, end = first + kChainBytes;
      const bool left = end <= padding * inputs;
      const bool right = end <= row_bytes && first >= row_bytes - columns_past * inputs;
      blank_chains.push_back(left ? kLeftEdge : right ? kRightEdge : 0);
    }
}

int Network::Layer::overhang(int length) const {
  return std::max((output_length(length) - 1) * stride + kernel - padding - length, 0);
}

int Network::Layer::output_length(int length) const {
  return length > 0 && length + 2 * padding >= kernel ? (length + 2 * padding - kernel) / stride + 1
                                                      : 0;
}

Network::Network(const Fields& fields, int typical_side) {
  const int count = fields.integer("layers", 2, kMaxLayers);
  const std::int64_t pixels = typical_side * typical_side;
  for (int index = 0, side = typical_side; index < count; ++index) {
    const Layer& layer =
        layers_.emplace_back(fields.group(std::to_string(index)),
                             index ? layers_.back().channels : 1, index == count - 1);
    side = layer.output_length(side);
    fields.check(side > 0, "layers", "do not fit the input");
    fields.check(
        std::int64_t{side} * side * layer.channels <= kMaxBytesPerPixel * pixels &&
            multiply_adds(typical_side, typical_side) <= kMaxMultiplyAddsPerPixel * pixels &&
            stride() <= 256,
        "layers", "are past the limits on memory and work");
  }
}

int Network::output_length(int length) const {
  for (const Layer& layer : layers_) length = layer.output_length(length);
  return length;
}

int Network::stride() const {
  int product = 1;
  for (const Layer& layer : layers_) product *= layer.stride;
  return product;
}

int Network::hidden_size(int back, int side) const {
  const Layer& head = layers_.back();
  if (back == 0) return head.groups() * kGroupBytes;
  const Layer& reader = layers_[layers_.size() - 2];
  for (const Layer* layer = layers_.data(); layer != &reader; ++layer)
    side = layer->output_length(side);
  const int rows_read = std::min(head.kernel - head.padding, reader.output_length(side));
  return ((rows_read - 1) * reader.stride + reader.kernel) * (side + 2 * reader.padding) *
         reader.inputs;
}

std::int64_t Network::multiply_adds(int width, int height, bool with_padding) const {
  std::int64_t total = 0;
  for (const Layer& layer : layers_) {
    const auto taps = [&](int length) {
      const int blank = with_padding ? 0 : layer.padding + layer.overhang(length);
      return std::int64_t{layer.output_length(length)} * layer.kernel - blank;
    };
    total += taps(width) * taps(height) * layer.inputs * layer.channels;
    width = layer.output_length(width), height = layer.output_length(height);
  }
  return total;
}

void Network::Stage::clear_border() const {
  if (padding == 0) return;
  // A row's right border and the next row's left border are one stretch.
  u8* from = data;
  for (int y = real.first; y < real.end; ++y) {
    std::memset(from, 0, row(y) - from);
    from = row(y) + width * channels;
  }
  std::memset(from, 0, data + needed.size() * row_step() - from);
}

Network::Plan Network::make_plan(int width, int height, Range rows, Scratch& scratch) const {
  const int count = int(layers_.size());
  Plan plan;
  std::array<int, kMaxLayers> heights;
  for (int index = 0; index < count; ++index) {
    const Layer& layer = layers_[index];
    plan[index] = {nullptr, width, layer.inputs, layer.padding, {}, {}};
    heights[index] = height;
    width = layer.output_length(width);
    height = layer.output_length(height);
  }
  plan[count] = {nullptr, width, round_up(output_channels(), kBlockChannels), 0, rows, rows};

  // Memory is sized as if no edge cut the rows short, so that it depends only on their number.
  std::size_t sizes[2] = {};
  for (int index = count - 1, most_rows = rows.size(); index >= 0; --index) {
    const Layer& layer = layers_[index];
    const Range wanted = plan[index + 1].real;
    Stage& stage = plan[index];
    stage.needed = {wanted.first * layer.stride - layer.padding,
                    (wanted.end - 1) * layer.stride - layer.padding + layer.kernel};
    stage.real = {std::max(stage.needed.first, 0), std::min(stage.needed.end, heights[index])};
    most_rows =
        std::min((most_rows - 1) * layer.stride + layer.kernel, heights[index] + 2 * layer.padding);
    sizes[index % 2] = std::max(sizes[index % 2], std::size_t(most_rows * stage.row_step()));
  }
  for (int index = 0; index < count; ++index)
    plan[index].data = scratch.levels[index % 2].take(sizes[index % 2]);
  return plan;
}

Network::Outputs Network::execute(const Plan& plan, Scratch& scratch) const {
  const std::size_t count = layers_.size();
  float* values = scratch.values.take(plan[count].real.size() * plan[count].row_step());
  for (std::size_t index = 0; index < count; ++index) {
    const Layer& layer = layers_[index];
    const Stage &in = plan[index], &out = plan[index + 1];
    const bool last = index + 1 == count;
    std::int32_t* offsets = scratch.offsets.take(layer.groups());
    const int row_groups = layer.groups() / layer.kernel;
    for (int y = 0; y < layer.kernel; ++y)
      for (int x = 0; x < row_groups; ++x)
        offsets[y * row_groups + x] = std::int32_t(y * in.row_step()) + x * kGroupBytes;
    const int blank_above = (in.real.first - in.needed.first) * row_groups,
              blank_below = (in.needed.end - in.real.end) * row_groups;
    const u8* blank_chains =
        layer.blank_chains.data() + layer.overhang(in.width) * (layer.groups() / kChainGroups);
    out.clear_border();
    simd::kernels().convolve(
        {in.data, layer.stride * layer.inputs, layer.stride * in.row_step(), offsets,
         layer.groups(), blank_above / kChainGroups * kChainGroups,
         layer.groups() - blank_below / 4 * 4, blank_chains, layer.weights.data(),
         layer.bias.data(), layer.scale.data(), out.channels, out.width, out.real.size(),
         last ? nullptr : out.row(out.real.first), out.row_step(), last ? values : nullptr});
  }
  return {values,
          plan[count].width,
          plan[count].channels,
          {plan[count - 1].data, plan[count - 2].data}};
}

Network::Outputs Network::run(const u8* levels, int side, Scratch& scratch) const {
  return run(side, side, {0, 1}, scratch,
             [&](int y, u8* row) { std::memcpy(row, levels + y * side, side); });
}

}  // namespace fercore
