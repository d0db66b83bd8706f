#include <cmath>
#include <numeric>

#include "face/finder.hpp"
#include "harness.hpp"

namespace fercore::testing {
namespace {

constexpr const char* kEncodings[] = {"mono8", "mono16", "rgb8",  "bgr8",        "rgba8",
                                      "bgra8", "yuyv",   "uyvy",  "yuv422_yuy2", "yuv422",
                                      "nv12",  "nv21",   "rgb16", "bgra16"};

// One pixel of a picture with the same luma as `bgr`.
std::vector<u8> encoded(const u8* bgr, PixelFormat format) {
  using F = PixelFormat;
  const u8 b = bgr[0], g = bgr[1], r = bgr[2],
           y = u8((b * 3735 + g * 19235 + r * 9798 + 16384) >> 15);
  switch (format) {
    case F::mono16:
      return {u8(y << 4), u8(y >> 4)};  // a 12-bit sensor
    case F::rgb8:
      return {r, g, b};
    case F::bgr8:
      return {b, g, r};
    case F::rgba8:
      return {r, g, b, 7};
    case F::bgra8:
      return {b, g, r, 7};
    case F::yuyv:
      return {y, 99};
    case F::uyvy:
      return {99, y};
    case F::rgb16:
      return {r, r, g, g, b, b};
    case F::bgra16:
      return {u8(b << 2), u8(b >> 6), u8(g << 2), u8(g >> 6), u8(r << 2), u8(r >> 6), 255, 255};
    default:
      return {y};
  }
}

}  // namespace

TEST(the_portrait_has_one_calm_face) {
  const Analyzer analyzer;
  const std::vector<Face> faces = analyzer.analyze(portrait().view());
  CHECK(faces.size() == 1);
  const Face& face = faces[0];
  CHECK(std::abs(face.box.x0 - 86) < 10 && std::abs(face.box.y1 - 166) < 10);
  CHECK(analyzer.labels()[face.scores.best()] == "neutral");
  CHECK(face.expression == face.scores.best() && face.quality > 0.5f);
  CHECK(std::abs(analyzer.mesh(face)[1].x - face.landmarks[2].x) < 3);  // the nose's tip
  CHECK(std::abs(std::accumulate(face.scores.begin(), face.scores.end(), 0.0) - 1) < 1e-5);
  CHECK(face.eyes_visibility > 0.5f && face.mouth_visibility > 0.5f && face.track_id == -1);
  on_every_instruction_set([&] { CHECK(identical(analyzer.analyze(portrait().view()), faces)); });
}

TEST(every_camera_format_gives_the_same_face_within_its_buffer) {
  const Analyzer analyzer;
  const Photo& photo = portrait();
  const std::vector<Face> expected = analyzer.analyze(photo.view());
  for (const char* name : kEncodings) {
    const PixelFormat format = pixel_format(name);
    const auto length = row_bytes(format, photo.width), stride = length + random_between(0, 9);
    std::vector<u8> bytes((stored_rows(format, photo.height) - 1) * stride + length, 255);
    for (int i = 0; i < photo.width * photo.height; ++i) {
      const std::vector<u8> pixel = encoded(&photo.bgr[3 * i], format);
      std::copy(pixel.begin(), pixel.end(),
                &bytes[i / photo.width * stride + i % photo.width * pixel.size()]);
    }
    const Guarded buffer(bytes, true);
    CHECK(identical(analyzer.analyze({buffer.data(), photo.width, photo.height, stride, format}),
                    expected));
  }
}

TEST(no_size_or_format_reads_outside_the_buffer) {
  const Analyzer analyzer({kSmallestMinFace});
  for (const char* name : kEncodings)
    for (bool at_end : {false, true}) {
      const PixelFormat format = pixel_format(name);
      const int step = format >= PixelFormat::yuyv && format <= PixelFormat::nv21 ? 2 : 1;
      const int width = step * random_between(1, at_end ? 40 : 3),
                height = step * random_between(1, 12);
      const Guarded buffer(random_bytes(row_bytes(format, width) * stored_rows(format, height)),
                           at_end);
      const ImageView image{buffer.data(), width, height, row_bytes(format, width), format};
      CHECK(analyzer.analyze(image).empty());
      const std::vector<Face> forced =
          analyzer.analyze(image, {{-5, -5, float(width + 5), float(height + 5)}});
      CHECK(analyzer.align(image, {forced.at(0).landmarks}).size() ==
            3 * kAlignedSide * kAlignedSide);
    }
}

TEST(locating_a_face_gives_all_but_its_expression) {
  const Analyzer analyzer;
  const Face full = analyzer.analyze(portrait().view()).at(0);
  const Face located = analyzer.locate(portrait().view()).at(0);
  CHECK(located.landmarks[4].y == full.landmarks[4].y && located.pose.yaw == full.pose.yaw);
  CHECK(located.expression == -1 && std::isnan(located.scores[0]) && located.scores.best() == 0);
}

TEST(threads_do_not_change_the_result) {
  Photo group{2 * portrait().width, 2 * portrait().height};
  for (int corner : {0, 1})
    group.paste(portrait(), corner * portrait().width, corner * portrait().height);
  const std::vector<Face> alone = Analyzer().analyze(group.view());
  CHECK(alone.size() == 2 && identical(Analyzer({32, 3}).analyze(group.view()), alone));
}

TEST(the_doubled_level_is_searched_as_a_doubled_image_is) {
  Pyramid plain, doubled;
  plain.build(portrait().view());
  const int width = 2 * plain.width(), height = 2 * plain.height();
  std::vector<u8> pixels(width * height);
  simd::kernels().sample(plain.level(0), {-0.25f, -0.25f, 0.5f, 0, 0, 0.5f}, width, height,
                         pixels.data());
  doubled.build({pixels.data(), width, height, width, PixelFormat::mono8});
  const Detector detector = Detector::builtin();
  const FaceFinder& finder = detector.finder();
  const Range rows{random_between(0, 9), finder.cell_rows(plain, -1)},
      columns{random_between(0, 9), finder.cell_columns(plain, -1)};
  Scratch scratch;
  std::vector<Proposal> found, expected;
  finder.propose(plain, {-1, rows, columns}, scratch, found, 3);
  finder.propose(doubled, {0, rows, columns}, scratch, expected, 3);
  const auto same = [](const Proposal& a, const Proposal& b) {
    return a.logit == b.logit && 2 * a.place.centre.y == b.place.centre.y;
  };
  CHECK(!found.empty() &&
        std::equal(found.begin(), found.end(), expected.begin(), expected.end(), same));
}

TEST(bad_arguments_are_exceptions) {
  const Analyzer analyzer;
  const u8 pixels[64] = {};
  using Bad = std::invalid_argument;
  CHECK_THROWS(Bad, analyzer.analyze({nullptr, 4, 4, 4, PixelFormat::mono8}));
  CHECK_THROWS(Bad, analyzer.analyze({pixels, 0, 4, 4, PixelFormat::mono8}));
  CHECK_THROWS(Bad, analyzer.analyze({pixels, 4, 4, 4, PixelFormat::bgr8}));
  CHECK_THROWS(Bad, analyzer.analyze({pixels, 3, 4, 8, PixelFormat::yuyv}));
  CHECK_THROWS(Bad, analyzer.analyze({pixels, 60000, 60000, 60000, PixelFormat::mono8}));
  CHECK_THROWS(Bad, analyzer.analyze({pixels, 4, 4, 4, PixelFormat(99)}));
  CHECK_THROWS(Bad, analyzer.analyze({pixels, 4, 4, 4, PixelFormat::mono8}, {{0, 0, NAN, 2}}));
  CHECK_THROWS(Bad, Analyzer({0, 1}));
  CHECK_THROWS(Bad, pixel_format("32FC1"));
  CHECK_THROWS(Bad, use_instruction_set("mmx"));
}

}  // namespace fercore::testing
