// Pixel kernels at every short length, against guard pages, on every instruction set.
// The Python tests hold the filters equal to OpenCV; here all sets must agree.
#include <cmath>

#include "harness.hpp"
#include "methods/features.hpp"

namespace fercore::testing {
namespace {

using Filter = std::function<void(const ImageView&, u8*)>;

// Each length puts the data at another misalignment, since it ends at a page.
void check_rows(int bytes_per_item, const std::function<void(const u8*, int, u8*)>& kernel,
                const std::function<int(const u8*)>& expected) {
  for (int count = 1; count <= 140; ++count) {
    const std::vector<u8> bytes = random_bytes(count * bytes_per_item);
    const Guarded in(bytes, true), out(std::vector<u8>(count), true);
    on_every_instruction_set([&] {
      // Wrong to begin with, so that a byte left unwritten cannot pass.
      for (int i = 0; i < count; ++i) out.data()[i] = u8(~expected(&bytes[i * bytes_per_item]));
      kernel(in.data(), count, out.data());
      for (int i = 0; i < count; ++i) CHECK(out.data()[i] == expected(&bytes[i * bytes_per_item]));
    });
  }
}

// `filter` writes width * height bytes. They start out unlike each time, so all must be written.
void check_all_sets_agree(const Filter& filter) {
  for (int width = 1; width < 600; width += 1 + width / 9) {
    const int height = random_between(1, 9), stride = width + random_between(0, 3);
    const bool at_end = random_between(0, 1);
    const Guarded in(random_bytes(stride * (height - 1) + width), at_end),
        out(std::vector<u8>(width * height), at_end);
    std::vector<u8> first;
    u8 filling = 1;
    on_every_instruction_set([&] {
      std::fill_n(out.data(), width * height, ++filling);
      filter({in.data(), width, height, stride, PixelFormat::mono8}, out.data());
      if (first.empty()) first.assign(out.data(), out.data() + width * height);
      CHECK(std::equal(first.begin(), first.end(), out.data()));
    });
  }
}

}  // namespace

TEST(luma_has_opencvs_weights) {
  for (int channels : {3, 4})
    for (int red : {0, 2})
      check_rows(
          channels,
          [&](const u8* in, int n, u8* out) {
            simd::kernels().luma({in, n, 1, 0}, channels, red == 0, out);
          },
          [&](const u8* p) {
            return (p[red] * 9798 + p[1] * 19235 + p[2 - red] * 3735 + 16384) >> 15;
          });
}

TEST(row_kernels_match_their_definitions) {
  check_rows(
      2, [](const u8* in, int n, u8* out) { simd::kernels().every_other(in + 1, n, out); },
      [](const u8* p) { return p[1]; });
  check_rows(
      2, [](const u8* in, int n, u8* out) { simd::kernels().narrow(in, n, 8, out); },
      [](const u8* p) { return p[1]; });
  check_rows(
      2, [](const u8* in, int n, u8* out) { simd::kernels().halve({in, 2 * n, 2, 0}, out); },
      [](const u8* p) { return (p[0] + p[1] + 1) / 2; });
  check_rows(
      2, [](const u8* in, int n, u8* out) { simd::kernels().narrow(in, n, 7, out); },
      [](const u8* p) { return std::min((p[0] + 256 * p[1]) >> 7, 255); });
  check_rows(
      1, [](const u8* in, int n, u8* out) { simd::kernels().tone_curve(in, n, out); },
      [](const u8* p) { return std::min<int>(*p, 32 + *p * 3 / 8); });
  check_rows(
      1, [](const u8* in, int n, u8* out) { simd::kernels().threshold(in, n, 130, 0, out); },
      [](const u8* p) { return *p > 130 ? 255 : 0; });
  const std::vector<u8> table = random_bytes(256);
  check_rows(
      1, [&](const u8* in, int n, u8* out) { simd::kernels().look_up(in, n, table.data(), out); },
      [&](const u8* p) { return table[*p]; });
}

TEST(sampling_is_bilinear_with_extended_edges) {
  for (int round = 0; round < 600; ++round) {
    const int width = random_between(1, round % 3 ? 90 : 9), height = random_between(1, 39),
              columns = random_between(1, 150), rows = random_between(1, 14);
    const Guarded image(random_bytes(width * height), round % 2);
    const auto fraction = [] { return float(random_between(-64, 64)) / 128; };
    const SampleGrid grid{float(width) * (0.5f + 2 * fraction()),
                          4 + 8 * fraction(),
                          5 * fraction(),
                          float(round % 4) * fraction(),
                          float(round % 5) * fraction(),
                          5 * fraction()};
    const auto pixel = [&](float x, float y) {
      return image
          .data()[std::clamp(int(y), 0, height - 1) * width + std::clamp(int(x), 0, width - 1)];
    };
    on_every_instruction_set([&] {
      const Guarded guarded(random_bytes(rows * columns), true);
      u8* out = guarded.data();
      simd::kernels().sample({image.data(), width, height, width}, grid, columns, rows, out);
      for (int i = 0; i < rows * columns; ++i) {
        const float x = grid.x + float(i % columns) * grid.column_dx +
                        float(i / columns) * grid.row_dx,
                    left = std::floor(x);
        const float y = grid.y + float(i % columns) * grid.column_dy +
                        float(i / columns) * grid.row_dy,
                    top = std::floor(y);
        const auto row = [&](float at) {
          return std::floor(pixel(left, at) * (left + 1 - x) + pixel(left + 1, at) * (x - left) +
                            0.5f);
        };
        CHECK(out[i] == std::floor(row(top) * (top + 1 - y) + row(top + 1) * (y - top) + 0.5f));
      }
    });
  }
}

TEST(filters_agree_on_every_instruction_set) {
  check_all_sets_agree([](const ImageView& in, u8* out) { adaptive_threshold(in, 15, 3, out); });
  check_all_sets_agree([](const ImageView& in, u8* out) { adaptive_threshold(in, 31, -3, out); });
  check_all_sets_agree([](const ImageView& in, u8* out) { gradient_sine(in, 7, 4, out); });
  check_all_sets_agree(closing);
  check_all_sets_agree([](const ImageView& in, u8* out) { ered(in, {}, out); });
  check_all_sets_agree([](const ImageView& in, u8* out) { edem(in, {}, out); });
  check_all_sets_agree([](const ImageView& in, u8* out) {
    const auto* gray = static_cast<const u8*>(in.data);
    simd::kernels().standardise({gray, in.width, in.height, in.stride}, gray, in.width * in.height,
                                out);
  });
  check_all_sets_agree([](const ImageView& in, u8* out) {
    const int width = in.width / 3 + 1;
    std::fill(out + width * in.height, out + in.width * in.height, 0);
    resize_nearest(in, width, in.height, out);
  });
  check_all_sets_agree([](const ImageView& in, u8* out) {
    threshold(in, 150, out);
    const std::vector<Region> regions =
        derbi({out, in.width, in.height, in.width, PixelFormat::mono8});
    for (std::size_t i = 0; i < regions.size(); ++i)
      out[i] = u8(regions[i].area + 7 * regions[i].x1);
  });
}

TEST(rows_are_summed_to_their_ends) {
  for (int count = 1; count <= 140; ++count) {
    const std::vector<u8> bytes = random_bytes(count);
    const Guarded in(bytes, true);
    on_every_instruction_set([&] {
      std::vector<std::uint32_t> sums(count, 1000);
      simd::kernels().add_row(in.data(), count, sums.data());
      for (int i = 0; i < count; ++i) CHECK(sums[i] == 1000u + bytes[i]);
    });
  }
}

// A perceptron still learns with a weight left out of every step, so learning cannot show this.
TEST(the_optimisers_and_the_logistic_reach_every_value) {
  const auto near = [](float found, double expected) { return std::abs(found - expected) < 1e-5; };
  for (int count = 1; count <= 70; ++count) {
    std::vector<float> slopes(count);
    for (float& slope : slopes) slope = float(2 * random_between(-200, 200) + 1) / 50;
    on_every_instruction_set([&] {
      const simd::Kernels& kernels = simd::kernels();
      std::vector<float> squashed = slopes, by_adam(count), by_momentum(count), state(3 * count);
      kernels.logistic(squashed.data(), count);
      kernels.adam({0.1f, 0, 0.5f, 0.75f, 0}, slopes.data(), count, &state[0], &state[count],
                   by_adam.data());
      kernels.momentum(0.1f, 0, 0.5f, true, slopes.data(), count, &state[2 * count],
                       by_momentum.data());
      for (int i = 0; i < count; ++i) {
        CHECK(near(squashed[i], 1 / (1 + std::exp(-slopes[i]))));
        CHECK(near(by_adam[i], slopes[i] > 0 ? -0.1 : 0.1));
        CHECK(near(by_momentum[i], -0.15 * slopes[i]));
      }
    });
  }
}

TEST(bytes_are_counted_exactly) {
  for (int width : {1, 47, 1300, 40'000})
    for (int most : {0, 1, 40, 254}) {
      const int height = random_between(1, 9), stride = width + most % 2;
      std::vector<u8> bytes = random_bytes(stride * (height - 1) + width, most);
      bytes[0] = 255;
      const Guarded in(bytes, true);
      std::vector<std::uint32_t> expected(256, 5);
      for (int i = 0; i < width * height; ++i) ++expected[bytes[i / width * stride + i % width]];
      on_every_instruction_set([&] {
        std::vector<std::uint32_t> counts(256, 5);
        simd::kernels().count_bytes({in.data(), width, height, stride}, counts.data());
        CHECK(counts == expected);
      });
    }
}

TEST(darker_bytes_are_counted_and_summed_exactly) {
  for (int count : {1, 31, 64, 97, 4099, 1 << 14})
    for (int level : {0, 1, 128, 254, 255}) {
      const std::vector<u8> bytes = random_bytes(count);
      const Guarded in(bytes, true);
      Darker expected{5, 7};
      for (u8 byte : bytes)
        if (byte <= level) ++expected.count, expected.total += byte;
      on_every_instruction_set([&] {
        Darker found{5, 7};
        simd::kernels().add_darker(in.data(), count, u8(level), found);
        CHECK(found.count == expected.count && found.total == expected.total);
      });
    }
}

TEST(weighted_rows_are_added_in_order) {
  for (int length : {1, 15, 77, 1434}) {
    const int rows = random_between(1, 30);
    const Guarded bytes(random_bytes(rows * length), true);
    const auto* basis = reinterpret_cast<const std::int8_t*>(bytes.data());
    std::vector<float> weights(rows), expected(length, 0.3f);
    for (float& weight : weights) weight = float(random_between(-999, 999)) / 77;
    for (int i = 0; i < rows * length; ++i) expected[i % length] += weights[i / length] * basis[i];
    on_every_instruction_set([&] {
      std::vector<float> sums(length, 0.3f);
      simd::kernels().add_weighted_rows(basis, rows, length, weights.data(), sums.data());
      CHECK(sums == expected);
    });
  }
}

TEST(the_methods_features_allocate_only_for_their_first_crop) {
  for (int side : {kContourSide, 96}) {
    std::vector<u8> pixels(3 * side * side);
    const ImageView crop{pixels.data(), side, side, 3 * side, PixelFormat::bgr8};
    FeatureScratch scratch;
    float out[40 * 30];
    const auto extract = [&] {
      for (Segmentation how : {Segmentation::adaptive, Segmentation::paper})
        contour_polynomials(crop, {CurveFeatures::points, how}, scratch, out);
      for (Lighting lighting : {Lighting::adaptive, Lighting::otsu})
        merged_image(crop, {FacePart::merged, lighting, 128, 40, 30}, scratch, out);
    };
    extract();  // on a blank crop, which needs least
    for (int most : {1, 30, 255}) {
      const std::vector<u8> noise = random_bytes(pixels.size(), most);
      std::copy(noise.begin(), noise.end(), pixels.begin());
      const long allocations = allocation_count();
      extract();
      CHECK(allocation_count() == allocations);
    }
  }
}

TEST(the_perceptron_learns_on_every_instruction_set) {
  std::vector<float> features;
  std::vector<int> labels;
  for (int row = 0; row < 101; ++row) {
    for (int i = 0; i < 7; ++i) features.push_back(float(random_between(-100, 100)) / 100);
    labels.push_back(features[7 * row] * features[7 * row + 1] > 0);
  }
  on_every_instruction_set([&] {
    Mlp mlp({7, 83, 2}, Activation::tanh, Loss::log_loss, 0);
    TrainingOptions options;
    options.learning_rate = 0.03f, options.batch_size = 23, options.max_iter = 30;
    const TrainingHistory history =
        mlp.fit({features.data(), labels.data(), labels.size()}, {}, options);
    CHECK(history.losses.back() < 0.4 * history.losses.front());
    std::vector<float> batch(2 * labels.size()), single(2);
    mlp.predict(features.data(), labels.size(), batch.data(), 2);
    mlp.predict(features.data(), 1, single.data());
    CHECK(batch[0] == single[0] && batch[1] == single[1]);
  });
}

}  // namespace fercore::testing
