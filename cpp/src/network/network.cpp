#include "network/network.hpp"

#include <cstring>

namespace fercore {
namespace {

constexpr std::int64_t kMaxMultiplyAddsPerPixel = 1 << 18, kMaxBytesPerPixel = 64;

}  // namespace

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
  if (back == 0) return head.window();
  const Layer& reader = layers_[layers_.size() - 2];
  for (const Layer* layer = layers_.data(); layer != &reader; ++layer)
    side = layer->output_length(side);
  const int rows_read = std::min(head.kernel - head.padding, reader.output_length(side));
  return ((rows_read - 1) * reader.stride + reader.kernel) * (side + 2 * reader.padding) *
         reader.inputs;
}

std::int64_t Network::multiply_adds(int width, int height) const {
  std::int64_t total = 0;
  for (const Layer& layer : layers_) {
    const auto taps = [&](int length) {
      return std::int64_t{layer.output_length(length)} * layer.kernel;
    };
    const auto real_taps = [&](int length) {
      return taps(length) - layer.padding - layer.overhang(length);
    };
    total += (layer.folded ? taps(width) : 2 * real_taps(width)) * real_taps(height) *
             layer.inputs * layer.channels / 2;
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
  std::size_t sizes[2] = {}, folded_size = 0;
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
    if (layer.folded)
      folded_size = std::max<std::size_t>(
          folded_size,
          2 * layer.folded_planes() * layer.folded_plane_step(plan[index + 1].width, most_rows));
  }
  scratch.folded.take(folded_size);
  for (int index = 0; index < count; ++index)
    plan[index].data = scratch.levels[index % 2].take(sizes[index % 2]);
  return plan;
}

void Network::convolve(const Layer& layer, const Stage& in, const Stage& out, float* values,
                       Scratch& scratch) {
  const simd::Kernels& kernels = simd::kernels();
  const int groups = layer.groups(), row_groups = groups / layer.kernel;
  const int rows_above = in.real.first - in.needed.first, rows_below = in.needed.end - in.real.end;
  Convolution job{};
  std::int32_t* offsets = scratch.offsets.take(groups);
  if (layer.folded) {
    const std::ptrdiff_t plane_step = layer.folded_plane_step(out.width, in.needed.size());
    job.differences = layer.folded_planes() * plane_step;
    u8* folded = scratch.folded.take(2 * job.differences);
    kernels.fold({in.data, in.row_step(), layer.kernel, layer.stride, layer.inputs, out.width,
                  in.needed.size(), folded, plane_step, job.differences});
    job.input = folded;
    for (int y = 0; y < layer.kernel; ++y) {
      auto offset = y % layer.stride * plane_step + y / layer.stride * out.width * kRunBytes;
      for (int x = 0; x < row_groups; x += kRunGroups, offset += layer.stride * plane_step)
        offsets[y * row_groups + x] = std::int32_t(offset);
    }
    job.top_row_first_group = rows_above * row_groups;
    for (int edges = 0; edges < 4; ++edges)
      job.bias[edges] = layer.folded_bias(edges & 1 ? rows_above : 0, edges & 2 ? rows_below : 0);
  } else {
    job.input = in.data, job.first_layer = layer.inputs == 1;
    job.input_column_step = layer.stride * layer.inputs;
    job.input_row_step = layer.stride * in.row_step();
    for (int y = 0; y < layer.kernel; ++y)
      for (int x = 0; x < row_groups; ++x)
        offsets[y * row_groups + x] = std::int32_t(y * in.row_step()) + x * kGroupBytes;
    job.top_row_first_group = rows_above * row_groups / kChainGroups * kChainGroups;
    job.blank_chains =
        layer.blank_chains.data() + layer.overhang(in.width) * (groups / kChainGroups);
    job.bias[0] = layer.bias.data();
  }
  job.bottom_row_end_group = groups - rows_below * row_groups / kRunGroups * kRunGroups;
  job.group_offsets = offsets, job.groups = groups, job.row_groups = row_groups;
  job.weights = layer.weights.data(), job.scale = layer.scale.data();
  job.channels = out.channels, job.width = out.width, job.height = out.real.size();
  job.levels = values ? nullptr : out.row(out.real.first), job.values = values;
  job.output_row_step = out.row_step();
  out.clear_border();
  kernels.convolve(job);
}

Network::Outputs Network::execute(const Plan& plan, Scratch& scratch) const {
  const std::size_t count = layers_.size();
  float* values = scratch.values.take(plan[count].real.size() * plan[count].row_step());
  for (std::size_t index = 0; index < count; ++index)
    convolve(layers_[index], plan[index], plan[index + 1], index + 1 == count ? values : nullptr,
             scratch);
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
