// The published methods' kernels.
#include <cstring>
#include <limits>
#include <utility>

#include "arrays.hpp"

namespace fercore::python {
namespace {

using Byte = std::uint8_t;
using GridSize = std::pair<int, int>;

// A function of (gray, settings..., threads) that filters an image or each of a batch.
template <class... Settings, class Filter>
auto filtering(Filter filter) {
  return [filter](py::handle gray, Settings... settings, int threads) {
    const Images images = Images::gray(gray);
    const py::array array = as_array(gray);
    return images.map<Byte>(
        {array.shape(array.ndim() - 2), array.shape(array.ndim() - 1)}, threads,
        [&](const ImageView& image, Byte* out) { filter(image, settings..., out); });
  };
}

// Curves as rows of four coefficients, x0 and x1.
template <class Curves>
void write(const Curves& curves, float* out) {
  static_assert(sizeof(Curve) == 6 * sizeof(float));
  std::memcpy(out, &curves, sizeof curves);
}

template <class Options>
py::array_t<float> features(const Images& crops, const Options& options, int threads,
                            void (*extract)(const ImageView&, const Options&, float*)) {
  return crops.map<float>({feature_count(options)}, threads,
                          [&](const ImageView& crop, float* out) { extract(crop, options, out); });
}

py::array resize(py::handle image, int width, int height, int threads) {
  const py::array array = as_array(image);
  const bool has_channels = array.ndim() == 4 || (array.ndim() == 3 && array.shape(2) <= 4);
  // Reversed channels would be read in their stored order.
  const py::object source = has_channels && array.strides(array.ndim() - 1) < 0
                                ? array.attr("copy")()
                                : py::object(array);
  const Images images =
      array.ndim() - has_channels == 3 ? Images::many(source) : Images::one(source);
  validate({"", width, height, std::max(width, 1), PixelFormat::mono8});  // before it is allocated
  Shape shape{height, width};
  if (has_channels) shape.push_back(array.shape(array.ndim() - 1));
  const auto fill = [&](const ImageView& view, void* out) {
    resize_nearest(view, width, height, static_cast<Byte*>(out));
  };
  if (array.itemsize() == 2) return images.map<std::uint16_t>(shape, threads, fill);
  return images.map<Byte>(shape, threads, fill);
}

void bind_filters(py::module_& module) {
  const auto threads = "threads"_a = 1;
  module.def("threshold", filtering<int>(threshold), "gray"_a, "level"_a, threads);
  module.def("adaptive_threshold", filtering<int, int>(adaptive_threshold), "gray"_a,
             "block"_a = 11, "offset"_a = 2, threads);
  module.def(
      "otsu",
      [](py::handle gray, int count) -> py::object {
        const Images images = Images::gray(gray);
        std::vector<int> levels(images.size());
        images.for_each(
            count, [&](const ImageView& image, std::size_t index) { levels[index] = otsu(image); });
        return images.is_batch() ? py::array(py::ssize_t(levels.size()), levels.data())
                                 : py::cast(levels[0]);
      },
      "gray"_a, threads);
  module.def("resize_nearest", resize, "image"_a, "width"_a, "height"_a, threads);
  const EredOptions brows;
  module.def("tanh_filter", filtering<double, double>(tanh_filter), "gray"_a, "gain"_a = brows.gain,
             "centre"_a = brows.centre, threads);
  module.def("sine_filter", filtering<int>(sine_filter), "gray"_a, "above"_a = 0, threads);
  module.def("gradient", filtering<int, double>(gradient), "gray"_a, "radius"_a = 2, "gain"_a = 1.0,
             threads);
  module.def("gradient_sine", filtering<int, double>(gradient_sine), "gray"_a, "radius"_a = 2,
             "gain"_a = 1.0, threads);
  module.def("closing", filtering<>(closing), "gray"_a, threads);
  module.def("ered",
             filtering<double, double, int>(
                 [](const ImageView& image, double gain, double centre, int above, Byte* out) {
                   ered(image, {gain, centre, above}, out);
                 }),
             "channel"_a, "gain"_a = brows.gain, "centre"_a = brows.centre, "above"_a = brows.above,
             threads);
  module.def("edem",
             filtering<int, double, bool>(
                 [](const ImageView& image, int radius, double gain, bool promote_rare, Byte* out) {
                   edem(image, {radius, gain, promote_rare}, out);
                 }),
             "channel"_a, "radius"_a = 2, "gain"_a = 1.0, "promote_rare"_a = true, threads);
}

void bind_contours(py::module_& module) {
  const auto threads = "threads"_a = 1, step = "step"_a = 1, fit = "fit_by"_a = "least_squares",
             segmentation = "segmentation"_a = "adaptive";
  module.def(
      "derbi",
      [](py::handle mask, int count) -> py::object {
        // Registered here, so that importing the module does not pay for it.
        static bool registered = false;
        if (!std::exchange(registered, true))
          PYBIND11_NUMPY_DTYPE(Region, area, x0, y0, x1, y1, density);
        const Images masks = Images::gray(as_array(mask).dtype().kind() == 'b'
                                              ? py::object(mask.attr("view")("uint8"))
                                              : as_array(mask));
        std::vector<std::vector<Region>> found(masks.size());
        masks.for_each(
            count, [&](const ImageView& image, std::size_t index) { found[index] = derbi(image); });
        py::list tables;
        for (const std::vector<Region>& regions : found)
          tables.append(py::array_t<Region>(py::ssize_t(regions.size()), regions.data()));
        return masks.is_batch() ? py::object(tables) : tables[0];
      },
      "mask"_a, threads);
  module.def(
      "epe",
      [](py::handle mask, int every, std::string_view name, int count) {
        return Images::gray(mask).map<float>({6}, count, [&](const ImageView& image, float* out) {
          write(epe(image, every, curve_fit_named(name)), out);
        });
      },
      "mask"_a, step, fit, threads);
  module.def(
      "mpe",
      [](py::handle mask, int every, std::string_view name, int count) {
        return Images::gray(mask).map<float>({2, 6}, count,
                                             [&](const ImageView& image, float* out) {
                                               write(mpe(image, every, curve_fit_named(name)), out);
                                             });
      },
      "mask"_a, step, fit, threads);
  module.def(
      "find_contours",
      [](py::handle crop, std::string_view method, std::string_view name, int every) {
        const Contours found = find_contours(
            Images::one(crop)[0], {{}, segmentation_named(method), curve_fit_named(name), every});
        py::array_t<float> curves(Shape{4, 6});
        write(found.curves, curves.mutable_data());
        const Shape square{kContourSide, kContourSide};
        return py::make_tuple(curves, py::array_t<Byte>(square, found.marked.data()),
                              py::array_t<Byte>(square, found.kept.data()));
      },
      "crop"_a, segmentation, fit, step);
  module.def(
      "contour_polynomials",
      [](py::handle crops, std::string_view output, std::string_view method, std::string_view name,
         int every, int count) {
        const ContourOptions options{curve_features_named(output), segmentation_named(method),
                                     curve_fit_named(name), every};
        return features(Images::many(crops), options, count, contour_polynomials);
      },
      "crops"_a, "output"_a = "points", segmentation, fit, step, threads);
}

void bind_features(py::module_& module) {
  const auto threads = "threads"_a = 1, grid = "grid"_a = GridSize(10, 10),
             channels = "channels"_a = py::none();
  const MergedImageOptions merged;
  module.def(
      "merged_image",
      [](py::handle crops, std::string_view part, std::string_view lighting, int level, int width,
         int height, int count) {
        const MergedImageOptions options{face_part_named(part), lighting_named(lighting), level,
                                         width, height};
        return features(Images::many(crops), options, count, merged_image);
      },
      "crops"_a, "part"_a = "merged", "lighting"_a = "standardise", "level"_a = merged.level,
      "width"_a = merged.width, "height"_a = merged.height, threads);
  module.def(
      "block_means",
      [](py::handle batch, GridSize size, std::optional<int> wanted, int count) {
        const Images images = Images::many(batch);
        const int planes = wanted.value_or(images.channels());
        const Grid cells{size.first, size.second};
        validate(cells, planes);
        return images.map<float>(
            {planes, cells.rows, cells.columns}, count,
            [&](const ImageView& image, float* out) { block_means(image, cells, planes, out); });
      },
      "images"_a, grid, channels, threads);
  module.def(
      "rsb",
      [](py::handle batch, GridSize size, std::string_view pairs, bool standardise,
         std::optional<int> wanted, float margin, int count) {
        const Images images = Images::many(batch);
        const RsbOptions options{{size.first, size.second},
                                 cell_pairs_named(pairs),
                                 standardise,
                                 wanted.value_or(images.channels()),
                                 margin};
        return features(images, options, count, rsb);
      },
      "images"_a, grid, "pairs"_a = "all", "standardise"_a = false, channels, "margin"_a = 0.f,
      threads);
}

py::array_t<int> vote_rows(const Packed<int>& votes,
                           const std::optional<Packed<float>>& probabilities, int whole) {
  require(votes.ndim() == 2, "votes must have shape (n, regions)");
  const py::ssize_t rows = votes.shape(0), regions = votes.shape(1);
  require(!probabilities || (probabilities->ndim() == 3 && probabilities->shape(0) == rows &&
                             probabilities->shape(1) == regions),
          "probabilities must have shape (n, regions, labels)");
  const py::ssize_t labels =
      probabilities ? probabilities->shape(2) : std::numeric_limits<int>::max();
  py::array_t<int> winners(rows);
  for (py::ssize_t row = 0; row < rows; ++row)
    winners.mutable_at(row) =
        vote(votes.data() + row * regions, int(regions),
             probabilities ? probabilities->data() + row * regions * labels : nullptr, int(labels),
             whole);
  return winners;
}

}  // namespace

void bind_methods(py::module_& module) {
  bind_filters(module);
  bind_contours(module);
  bind_features(module);
  module.def("vote", vote_rows, "votes"_a, "probabilities"_a = py::none(), "whole"_a = -1);
}

}  // namespace fercore::python
