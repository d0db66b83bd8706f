// Every pixel format through the pyramid and the quarter turns, against guard pages.
#include "harness.hpp"
#include "image/bit_depth.hpp"
#include "image/pyramid.hpp"
#include "image/turn.hpp"

namespace fercore::testing {
namespace {

constexpr int kFormatCount = int(PixelFormat::bayer_grbg16) + 1;

// Random pixels of an even size, which every format takes, or of any size where it may be.
class RandomImage {
 public:
  RandomImage(PixelFormat format, int most_side)
      : view(nullptr, side(format, most_side), side(format, most_side), 0, format, 16),
        bytes_(random_bytes(row_bytes(format, view.width) * stored_rows(format, view.height)),
               random_between(0, 1)) {
    view.data = bytes_.data(), view.stride = row_bytes(format, view.width);
  }

  // The reference: a pixel at a time.
  std::vector<u8> pixels(int channels) const {
    const RowReader source(view);
    std::vector<u8> all(channels * view.width * view.height);
    for (int at = 0; at < view.width * view.height; ++at)
      channels == 1 ? source.luma(at % view.width, at / view.width, 1, &all[at])
                    : source.bgr(at % view.width, at / view.width, 1, &all[3 * at]);
    return all;
  }

  ImageView view;

 private:
  static int side(PixelFormat format, int most) {
    return layout_of(format).shares_colour() ? 2 * random_between(1, most / 2)
                                             : random_between(1, most);
  }

  Guarded bytes_;
};

bool holds(const Plane& plane, const std::vector<u8>& pixels) {
  bool equal = std::size_t(plane.width) * plane.height == pixels.size();
  for (int y = 0; equal && y < plane.height; ++y)
    equal = std::equal(row_of(plane, y), row_of(plane, y) + plane.width, &pixels[y * plane.width]);
  return equal;
}

std::vector<u8> halved(const std::vector<u8>& pixels, int width, int height) {
  std::vector<u8> means;
  for (int y = 0; y + 1 < height; y += 2)
    for (int x = 0; x + 1 < width; x += 2) {
      const u8* pixel = &pixels[y * width + x];
      means.push_back(u8((pixel[0] + pixel[1] + pixel[width] + pixel[width + 1] + 2) / 4));
    }
  return means;
}

}  // namespace

TEST(each_level_of_a_pyramid_halves_the_last) {
  for (int round = 0; round < 2 * kFormatCount; ++round) {
    const RandomImage image(PixelFormat(round / 2), 280);
    const std::vector<u8> luma = image.pixels(1);
    on_every_instruction_set([&] {
      Pyramid pyramid;
      const int first_level = round % 2;
      pyramid.build(image.view, 1, first_level);
      std::vector<u8> expected = luma;
      for (int index = 0; index < pyramid.level_count(); ++index) {
        const Plane& level = pyramid.level(index);
        CHECK(index < first_level || holds(level, expected));
        expected = halved(expected, level.width, level.height);
      }
      CHECK(expected.empty());
    });
  }
}

TEST(crops_are_the_same_without_the_first_level) {
  for (int round = 0; round < 200; ++round) {
    const RandomImage image(round % 2 ? PixelFormat::bgr8 : PixelFormat::bayer_gbrg8, 300);
    Pyramid whole, lean;
    whole.build(image.view), lean.build(image.view, 1, 1);
    const int side = random_between(1, 200);
    const auto near = [](int length) { return float(random_between(-200, 7 * length + 200)) / 7; };
    Window window = Window::square({near(image.view.width), near(image.view.height)},
                                   float(side * random_between(1, 150)) / 100, near(100));
    if (round % 5 == 0) window.down = {};  // all on one line
    std::vector<u8> expected(side * side), found(side * side, 1);
    whole.crop(window, side, expected.data()), lean.crop(window, side, found.data());
    CHECK(found == expected);
  }
}

TEST(a_mosaic_of_one_colour_has_one_luma) {
  const u8 mosaic[] = {200, 100, 200, 100, 40, 100, 200, 100, 200};
  u8 luma[9];
  RowReader({mosaic, 3, 3, 3, PixelFormat::bayer_rggb8}).luma(0, 0, 3, 3, luma);
  CHECK(std::count(luma, luma + 9, (200 + 2 * 100 + 40) / 4) == 9);
}

TEST(a_turned_pixel_comes_from_its_unturned_place) {
  for (int round = 0; round < 6 * kFormatCount; ++round) {
    const RandomImage image(PixelFormat(round / 6), round % 5 ? 90 : 20);
    const int turns = round % 3 + 1;
    const int channels = round % 2 && RowReader(image.view).has_colour() ? 3 : 1;
    const std::vector<u8> pixels = image.pixels(channels);
    on_every_instruction_set([&] {
      Turner turner;
      const ImageView turned = turner.turn(image.view, turns, round % 2);
      CHECK(std::size_t(turned.stride * turned.height) == pixels.size());
      for (int y = 0; y < turned.height; ++y)
        for (int x = 0; x < turned.width; ++x) {
          const Point from = unturned({float(x) + 0.5f, float(y) + 0.5f}, turns, image.view);
          const u8* expected = &pixels[channels * (int(from.y) * image.view.width + int(from.x))];
          CHECK(std::equal(expected, expected + channels, row_of(turned, y) + channels * x));
        }
      const long allocations = allocation_count();
      turner.turn(image.view, turns, round % 2);
      CHECK(allocation_count() == allocations);
    });
  }
  const u8 row[] = {1, 2};  // clockwise, the left end goes to the top
  Turner turner;
  CHECK(*row_of(turner.turn({row, 2, 1, 2, PixelFormat::mono8}, 1, false), 0) == 1);
}

TEST(a_videos_depth_does_not_follow_its_brightness) {
  int depth = 0;
  const auto next = [&](std::uint16_t brightest, int stated = 0) {
    const std::vector<std::uint16_t> samples(32 * 32, brightest);
    return depth =
               steady_bit_depth({samples.data(), 32, 32, 64, PixelFormat::mono16, stated}, depth);
  };
  CHECK(next(1000) == 10 && next(1030) == 12 && next(1000) == 12 && next(300) == 12);
  CHECK(next(65535) == 16 && next(4000) == 12);  // one blown frame does not blind it
  CHECK(next(4000, 11) == 11);
  CHECK_THROWS(std::invalid_argument, next(1, 17));
}

TEST(a_stated_depth_scales_and_saturates) {
  const std::uint16_t samples[] = {8, 1000, 2047, 2048};
  u8 luma[4];
  RowReader({samples, 4, 1, 8, PixelFormat::mono16, 11}).luma(0, 0, 4, luma);
  CHECK(luma[0] == 1 && luma[1] == 125 && luma[2] == 255 && luma[3] == 255);
}

}  // namespace fercore::testing
