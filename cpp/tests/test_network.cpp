// The int8 engine against a slow, obvious reference.
#include "editable_model.hpp"
#include "network/network.hpp"

namespace fercore::testing {
namespace {

struct Map {
  int width, height, channels;
  std::vector<float> values;
};

Map reference_layer(const Fields& layer, const Map& in, bool last) {
  const Tensor& weights = layer.tensor("weights", TensorType::int8, 4);
  const int stored = weights.shape[0], kernel = weights.shape[1];
  const int channels = stored << layer.integer_or(0, "mirrored", 0, 1);
  const auto weight = [&](int channel, int tap, int input) {
    if (channel >= stored)
      tap += kernel - 1 - 2 * (tap % kernel), input = (input + in.channels / 2) % in.channels;
    return std::int8_t(
        weights.bytes[(channel % stored * kernel * kernel + tap) * in.channels + input]);
  };
  const int stride = layer.integer("stride", 1, 8), padding = layer.integer("padding", 0, 8);
  const std::vector<int> bias = layer.integers("bias", channels, -(1 << 30), 1 << 30);
  const std::vector<float> scale = layer.floats("scale", channels);
  Map out{(in.width + 2 * padding - kernel) / stride + 1,
          (in.height + 2 * padding - kernel) / stride + 1,
          channels,
          {}};
  for (int y = 0; y < out.height; ++y)
    for (int x = 0; x < out.width; ++x)
      for (int channel = 0; channel < channels; ++channel) {
        long sum = bias[channel];
        for (int tap = 0; tap < kernel * kernel; ++tap) {
          const int row = y * stride - padding + tap / kernel,
                    column = x * stride - padding + tap % kernel;
          if (row < 0 || row >= in.height || column < 0 || column >= in.width) continue;
          for (int i = 0; i < in.channels; ++i)
            sum += long(in.values[(row * in.width + column) * in.channels + i]) *
                   weight(channel, tap, i);
        }
        const float value = float(sum) * scale[channel];
        out.values.push_back(last ? value : float(std::clamp(int(value), 0, 127)));
      }
  return out;
}

void check_against_reference(const Fields& fields, int width, int height,
                             const std::vector<u8>& levels) {
  Map expected{width, height, 1, {levels.begin(), levels.end()}};
  const int count = fields.integer("layers", 1, 99);
  for (int i = 0; i < count; ++i)
    expected = reference_layer(fields.group(std::to_string(i)), expected, i == count - 1);

  const Network network(fields, std::max({width, height, 48}));
  const int first = random_between(0, expected.height - 1);
  on_every_instruction_set([&] {
    Network::Scratch scratch;
    for (Range rows :
         {Range{0, expected.height}, Range{first, random_between(first + 1, expected.height)}}) {
      const Network::Outputs outputs =
          network.run(width, height, rows, scratch,
                      [&](int y, u8* row) { std::copy_n(&levels[y * width], width, row); });
      for (int y = rows.first; y < rows.end; ++y)
        for (int x = 0; x < expected.width; ++x) {
          const float* found = outputs.at(x, y - rows.first);
          CHECK(std::equal(found, found + expected.channels,
                           &expected.values[(y * expected.width + x) * expected.channels]));
        }
      if (expected.height == 1) break;
    }
  });
}

void set_layer(EditableModel& model, int index, std::uint32_t inputs, std::uint32_t channels,
               std::uint32_t kernel, int stride, const std::function<int()>& weight) {
  const std::string name = std::to_string(index) + ".";
  std::vector<std::int8_t> weights(channels * kernel * kernel * inputs);
  for (std::int8_t& value : weights) value = std::int8_t(weight());
  std::vector<int> bias(channels);
  for (int& value : bias) value = random_between(-3000, 9000);
  model.set(name + "weights", weights, {channels, kernel, kernel, inputs}).set(name + "bias", bias);
  model.set(name + "scale", std::vector<float>(channels, 0.0071f))
      .set(name + "stride", std::vector{stride});
  model.set(name + "padding", std::vector{random_between(0, int(kernel - 1) / 2)});
}

// Makes the second half of a layer's filters the mirror images of the first.
void tie(EditableModel& model, int index) {
  const std::string name = std::to_string(index) + ".weights";
  const Tensor tensor = Fields(model.tensors).tensor(name, TensorType::int8, 4);
  const int pairs = tensor.shape[0] / 2, kernel = tensor.shape[1], inputs = tensor.shape[3];
  std::vector<std::int8_t> weights(tensor.bytes.begin(), tensor.bytes.end());
  for (int row = 0; row < pairs * kernel; ++row)
    for (int x = 0; x < kernel; ++x)
      for (int i = 0; i < inputs; ++i)
        weights[((pairs * kernel + row) * kernel + x) * inputs + i] =
            weights[(row * kernel + kernel - 1 - x) * inputs + (i + inputs / 2) % inputs];
  model.set(name, weights, tensor.shape);
}

bool is_folded(const EditableModel& model, int index, int inputs) {
  return Layer(Fields(model.tensors).group(std::to_string(index)), inputs, false).folded;
}

}  // namespace

TEST(folding_mirrored_layers_changes_no_result) {
  for (int round = 0; round < 24; ++round) {
    EditableModel model;
    const auto weight = [] { return random_between(-7, 7); };
    const int first = 32 * random_between(1, 4), second = 32 * random_between(1, 3),
              third = 32 * random_between(1, 9);
    set_layer(model, 0, 1, first, 4 * random_between(1, 2), 4, weight);
    set_layer(model, 1, first, second, random_between(1, 4), 1, weight);
    set_layer(model, 2, second, third, 2, 2, weight);
    set_layer(model, 3, third, random_between(1, 200), 1, 1, weight);
    for (int index : {0, 1, 2}) tie(model, index);
    model.set("layers", std::vector{4});
    CHECK(is_folded(model, 1, first) && is_folded(model, 2, second));
    int least = 1;  // odd rounds end in a single pixel
    for (const Network network(Fields(model.tensors), 48); !network.output_length(least);) ++least;
    const int width = least + (round % 2 ? 0 : random_between(0, 60)),
              height = least + (round % 2 ? 0 : random_between(0, 20));
    check_against_reference(Fields(model.tensors), width, height,
                            random_bytes(width * height, 127));
  }
}

TEST(a_mirrored_layer_may_be_stored_by_half) {
  for (int width : {16, 32}) {  // run plainly, and folded
    EditableModel model;
    const auto weight = [] { return random_between(-7, 7); };
    set_layer(model, 0, 1, width, 4, 4, weight);
    set_layer(model, 1, width, width, 3, 1, weight);
    set_layer(model, 2, width, 16, 1, 1, weight);
    tie(model, 1);
    model.set("layers", std::vector{3});
    Tensor all = Fields(model.tensors).tensor("1.weights", TensorType::int8, 4);
    all.shape[0] /= 2;
    const std::vector<std::int8_t> half(all.bytes.begin(),
                                        all.bytes.begin() + all.bytes.size() / 2);
    model.set("1.weights", half, all.shape).set("1.mirrored", std::vector{1});
    CHECK(is_folded(model, 1, width) == (width == 32));
    check_against_reference(Fields(model.tensors), 48, 48, random_bytes(48 * 48, 127));
  }
}

TEST(the_heaviest_weights_that_fold_do_not_overflow) {
  for (int sign : {1, -1})
    for (int extra : {0, 1}) {
      EditableModel model;
      int at = 0;  // each 16-bit sum gets 100 + 27, times levels of up to 254
      const auto weight = [&] {
        return at %= 32, ++at, sign * (at % 2) * (at <= 4 ? 100 : at <= 8 ? 27 + extra : 0);
      };
      set_layer(model, 0, 1, 32, 8, 4, [&] { return 16; });
      set_layer(model, 1, 32, 32, 3, 1, weight);
      set_layer(model, 2, 32, 16, 1, 1, [] { return 1; });
      tie(model, 1);
      model.set("1.scale", std::vector<float>(32, 2e-4f)).set("layers", std::vector{3});
      model.set("1.bias", std::vector<int>(32, sign < 0 ? 600'000 : 0));
      CHECK(is_folded(model, 1, 32) == !extra);
      check_against_reference(Fields(model.tensors), 24, 24, std::vector<u8>(24 * 24, 127));
    }
}

TEST(the_last_two_hidden_layers_can_be_read) {
  EditableModel model;
  const auto weight = [] { return random_between(-16, 16); };
  set_layer(model, 0, 1, 16, 8, 4, weight);
  set_layer(model, 1, 16, 32, 3, 1, weight);
  set_layer(model, 2, 32, 5, 1, 1, weight);
  model.set("0.padding", std::vector{0})
      .set("1.padding", std::vector{0})
      .set("layers", std::vector{3});
  const Fields fields(model.tensors);
  const std::vector<u8> levels = random_bytes(16 * 16, 127);
  const Network network(fields, 16);
  Network::Scratch scratch;
  const Network::Outputs outputs = network.run(levels.data(), 16, scratch);
  Map expected{16, 16, 1, {levels.begin(), levels.end()}};
  for (int back : {1, 0}) {
    expected = reference_layer(fields.group(std::to_string(1 - back)), expected, false);
    CHECK(network.hidden_size(back, 16) == int(expected.values.size()));
    CHECK(std::equal(expected.values.begin(), expected.values.end(), outputs.hidden[back]));
  }
}

TEST(random_networks_match_the_reference) {
  for (int round = 0; round < 40; ++round) {
    EditableModel model;
    const auto weight = [] { return random_between(-16, 16); };
    const int first = 16 * random_between(1, 7), second = 16 * random_between(1, 3);
    set_layer(model, 0, 1, first, 4 * random_between(1, 2), random_between(2, 4), weight);
    set_layer(model, 1, first, second, random_between(2, 5), random_between(1, 2), weight);
    set_layer(model, 2, second, random_between(1, 40), 1, 1, weight);
    model.set("layers", std::vector{3});
    const int width = random_between(24, 39), height = random_between(24, 29);
    check_against_reference(Fields(model.tensors), width, height,
                            random_bytes(width * height, 127));
  }
}

TEST(narrow_layers_match_the_reference_at_every_width) {
  for (int width = 16; width < 350; width += width < 50 ? 1 : 7) {
    EditableModel model;
    const auto weight = [] { return random_between(-16, 16); };
    const int stride = width % 2 ? 4 : 2;
    set_layer(model, 0, 1, 16, 2 * stride, stride, weight);
    set_layer(model, 1, 16, 16, 3, 2, weight);
    set_layer(model, 2, 16, 16, 3, 1, weight);
    set_layer(model, 3, 16, 32, 1, 1, weight);
    set_layer(model, 4, 32, 5, 1, 1, weight);
    model.set("2.padding", std::vector{1}).set("layers", std::vector{5});
    check_against_reference(Fields(model.tensors), width, 25, random_bytes(width * 25, 127));
  }
}

TEST(the_heaviest_weights_allowed_do_not_overflow) {
  for (int sign : {1, -1}) {
    EditableModel model;
    int at = 0;  // each 16-bit sum gets 127 + 127 + 4
    const auto weight = [&] { return at %= 32, sign * (++at <= 4 ? 127 : at <= 12 ? 1 : 0); };
    set_layer(model, 0, 1, 32, 8, 4, [] { return 16; });
    set_layer(model, 1, 32, 16, 3, 1, weight);
    model.set("layers", std::vector{2});
    check_against_reference(Fields(model.tensors), 24, 24, std::vector<u8>(24 * 24, 127));

    set_layer(model, 1, 32, 16, 3, 1, [&] { return weight() + sign * (at == 32); });
    CHECK_THROWS(ModelError, Network(Fields(model.tensors), 48));
  }
}

TEST(the_built_in_networks_match_the_reference) {
  const std::vector<Tensor> detector = unpack_tensors(builtin_detector_file()),
                            expression = unpack_tensors(builtin_model_file());
  const auto check = [](const Fields& fields, int width, int height) {
    check_against_reference(fields, width, height, random_bytes(width * height, 127));
  };
  const int side = Fields(expression).integer("crop.side", 1, 256);
  check(Fields(detector).group("proposer"), 61, 77);
  for (const char* name : {"screener", "refiner"}) {
    const Fields stage = Fields(detector).group(name);
    check(stage, stage.integer("side", 1, 256), stage.integer("side", 1, 256));
  }
  check(Fields(expression).group("network"), side, side);
  check(Fields(expression).group("whole"), side, side);
  for (const char* half : {"eyes", "mouth"}) check(Fields(expression).group(half), side, side / 2);
}

}  // namespace fercore::testing
