// The steps between an image and a network, so that the recipes train on what the core will see.
#include "arrays.hpp"
#include "face/finder.hpp"
#include "face/framing.hpp"
#include "image/levels.hpp"

namespace fercore::python {
namespace {

template <class Row>
const Row* finite_rows(const Packed<float>& array, const char* expected) {
  require(array.ndim() >= 1 && std::size_t(array.nbytes()) == array.shape(0) * sizeof(Row) &&
              std::all_of(array.data(), array.data() + array.size(),
                          [](float value) { return std::abs(value) < 1e7f; }),
          expected);
  return reinterpret_cast<const Row*>(array.data());
}

const Landmarks* landmark_rows(const Packed<float>& array) {
  return finite_rows<Landmarks>(array, "landmarks must be finite, with shape (n, 5, 2)");
}

py::array_t<u8> crop_windows(py::handle sources, const Packed<float>& windows, int side) {
  const Images images = Images::many(sources);
  const Window* rows = finite_rows<Window>(windows, "windows must be finite, with shape (n, 3, 2)");
  require(std::size_t(windows.shape(0)) == images.size(), "each image needs one window");
  require(side >= 1 && side <= kMaxCropSide, "side must be between 1 and 256");
  Pyramid pyramid;
  return images.map<u8>({side, side}, 1, [&](const ImageView& image, u8* out) {
    pyramid.build(image);
    pyramid.crop(*rows++, side, out);
  });
}

py::array_t<u8> standardised(const Packed<u8>& crops, int margin, int first, int end) {
  require(crops.ndim() == 3 && crops.shape(1) == crops.shape(2) && crops.shape(1) <= kMaxCropSide,
          "crops must have shape (n, side, side), with a side of at most 256");
  const int side = int(crops.shape(1));
  end = std::min(end, side);
  require(margin >= 0 && first >= 0 && std::max(first, margin) < std::min(end, side - margin) &&
              margin < side - margin,
          "the margin and the rows leave no pixel");
  return Images::gray(crops).map<u8>({side, side}, 1, [&](const ImageView& crop, u8* out) {
    standardise(row_of(crop, 0), side, first, end, margin, out);
  });
}

py::array_t<u8> tone_curve(py::handle gray) {
  const Images images = Images::gray(gray);
  require(images.size() > 0, "there is no image");
  return images.map<u8>({images[0].height, images[0].width}, 1, [](const ImageView& in, u8* out) {
    for (int y = 0; y < in.height; ++y, out += in.width)
      simd::kernels().tone_curve(row_of(in, y), in.width, out);
  });
}

py::array_t<float> frame_windows(const Packed<float>& landmarks, const Packed<float>& expected) {
  const Landmarks* faces = landmark_rows(landmarks);
  const Landmarks& target = *landmark_rows(Packed<float>(py::array(expected).reshape({1, 5, 2})));
  py::array_t<float> windows(Shape{landmarks.shape(0), 3, 2});
  std::transform(faces, faces + landmarks.shape(0),
                 reinterpret_cast<Window*>(windows.mutable_data()),
                 [&](const Landmarks& face) { return frame(face, target); });
  return windows;
}

py::array_t<float> rolls(const Packed<float>& landmarks) {
  const Landmarks* faces = landmark_rows(landmarks);
  py::array_t<float> angles(Shape{landmarks.shape(0)});
  std::transform(faces, faces + landmarks.shape(0), angles.mutable_data(), roll_of);
  return angles;
}

py::array_t<float> proposals(const Detector& detector, py::handle image, int min_face) {
  require(min_face >= kSmallestMinFace && min_face <= kMaxImageSide, "min_face is out of range");
  const Images images = Images::one(image);
  std::vector<float> rows;
  images.for_each(1, [&](const ImageView& view, std::size_t) {
    const FaceFinder& finder = detector.finder();
    Pyramid pyramid;
    Scratch scratch;
    std::vector<Proposal> found;
    pyramid.build(view);
    const Range levels = finder.levels(pyramid, min_face);
    for (int level = levels.first; level < levels.end; ++level) {
      const Range down{0, finder.cell_rows(pyramid, level)};
      finder.propose(pyramid, {level, down, {0, finder.cell_columns(pyramid, level)}}, scratch,
                     found);
    }
    for (const Proposal& one : found)
      rows.insert(rows.end(), {one.place.centre.x, one.place.centre.y, one.place.size,
                               one.place.roll, one.logit});
  });
  return py::array_t<float>(Shape{py::ssize_t(rows.size() / 5), 5}, rows.data());
}

}  // namespace

void bind_training(py::module_& module) {
  module.def("crop_windows", crop_windows, "images"_a, "windows"_a, "side"_a);
  module.def("standardise", standardised, "crops"_a, "margin"_a = 0, "first_row"_a = 0,
             "end_row"_a = kMaxCropSide);
  module.def("tone_curve", tone_curve, "gray"_a);
  module.def("frame_windows", frame_windows, "landmarks"_a, "expected"_a);
  module.def("rolls", rolls, "landmarks"_a);
  module.def("proposals", proposals, "detector"_a, "image"_a, "min_face"_a);
}

}  // namespace fercore::python
