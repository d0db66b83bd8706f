#include "arrays.hpp"

#include "image/bit_depth.hpp"
#include "image/formats.hpp"

namespace fercore::python {
namespace {

constexpr int kMostChannels = 4;

std::string shape_of(const py::array& array) { return py::str(array.attr("shape")); }

PixelFormat format_of(py::ssize_t channels, bool wide, bool red_first) {
  using F = PixelFormat;
  if (channels == 1) return wide ? F::mono16 : F::mono8;
  if (channels == 3)
    return wide ? (red_first ? F::rgb16 : F::bgr16) : (red_first ? F::rgb8 : F::bgr8);
  return wide ? (red_first ? F::rgba16 : F::bgra16) : (red_first ? F::rgba8 : F::bgra8);
}

int clamped(py::ssize_t length) { return int(std::min<py::ssize_t>(length, 1 << 20)); }

}  // namespace

py::array as_array(py::handle object) {
  if (!py::isinstance<py::array>(object))
    throw py::type_error(std::string("an image must be a NumPy array, not ") +
                         Py_TYPE(object.ptr())->tp_name);
  return py::reinterpret_borrow<py::array>(object);
}

void Images::add(py::array array, bool has_batch_axis, std::string_view order, int bit_depth) {
  const py::dtype dtype = array.dtype();
  const py::ssize_t item = dtype.itemsize();
  if (dtype.kind() != 'u' || item > 2)
    throw py::type_error("an image must be uint8 or uint16, not " + std::string(py::str(dtype)) +
                         "; scale it to 0..255 and use .astype('uint8')");
  const int y = has_batch_axis, x = y + 1, axes = int(array.ndim()) - y;
  const py::ssize_t channels = axes == 3 ? array.shape(x + 1) : 1;
  const bool named = order != "bgr" && order != "rgb";
  if ((axes != 2 && axes != 3) || (!named && channels != 1 && channels != 3 && channels != 4))
    throw py::value_error(
        std::string(has_batch_axis ? "a batch must be (n, " : "an image must be (") +
        "height, width), with a last axis of 1, 3 or 4 channels or none, not " + shape_of(array));
  // As from image[..., ::-1]: the same bytes in the other order.
  const bool reversed = !named && channels == 3 && array.strides(x + 1) == -item;
  const PixelFormat format =
      named ? pixel_format(order) : format_of(channels, item == 2, (order == "rgb") != reversed);
  const Layout& layout = layout_of(format);
  const int rows = clamped(array.shape(y)), width = clamped(array.shape(x));
  const int height = 2 * rows / stored_rows(format, 2);
  if (layout.channels != channels || layout.sample_bytes != item ||
      2 * rows % stored_rows(format, 2) != 0)
    throw py::value_error("a " + std::string(py::str(dtype)) + " array of shape " +
                          shape_of(array) + " is not a " + std::string(order) + " image");

  const py::ssize_t length = row_bytes(format, width);
  ImageView view{array.data(), width, height, length, format, bit_depth};
  validate(view);  // before a huge array is copied
  const bool side_by_side = (channels == 1 || reversed || array.strides(x + 1) == item) &&
                            array.strides(x) == channels * item;
  // The chroma rows of these two are not the array's rows, so a gap would fall inside them.
  const bool gapless = format == PixelFormat::i420 || format == PixelFormat::nv24;
  const py::ssize_t stride = height == rows ? std::abs(array.strides(y)) : array.strides(y);
  const bool usable = (side_by_side && (gapless ? stride == length : stride >= length)) ||
                      array.flags() & py::array::c_style;
  if (dtype.byteorder() == '>' || !usable)
    return add(array.attr("astype")(item == 2 ? "uint16" : "uint8", "C"), has_batch_axis, order,
               bit_depth);

  if (rows > 1) view.stride = array.strides(y);
  const char* first = static_cast<const char*>(array.data()) - (reversed ? 2 * item : 0);
  for (py::ssize_t index = 0; index < (has_batch_axis ? array.shape(0) : 1); ++index) {
    view.data = first + index * array.strides(0);
    views_.push_back(view);
  }
  if (layout.family != Layout::mono) channels_ = 3;
  arrays_.push_back(std::move(array));
}

Images Images::one(py::handle image, std::string_view order, int bit_depth) {
  Images images;
  images.add(as_array(image), false, order, bit_depth);
  return images;
}

Images Images::many(py::handle batch, std::string_view order, int bit_depth) {
  Images images;
  images.is_batch_ = true;
  if (py::isinstance<py::array>(batch) && as_array(batch).dtype().kind() != 'O') {
    const py::array array = as_array(batch);
    if (array.ndim() == 3 && array.shape(2) >= 1 && array.shape(2) <= kMostChannels)
      throw py::value_error("shape " + shape_of(array) +
                            " is ambiguous: one image with channels, or a batch of very narrow "
                            "ones; pass [image] or list(batch)");
    images.add(array, true, order, bit_depth);
  } else {
    for (py::handle image : batch) images.add(as_array(image), false, order, bit_depth);
  }
  return images;
}

Images Images::gray(py::handle object) {
  const py::array array = as_array(object);
  const bool batch = array.ndim() == 3 && array.shape(2) > kMostChannels;
  if (array.ndim() == 3 && !batch)
    throw py::value_error("shape " + shape_of(array) +
                          " is ambiguous: one image with channels, or a batch of very narrow ones; "
                          "pass one gray image (height, width), such as image[..., 0]");
  Images images = batch ? many(array) : one(array);
  if (array.itemsize() != 1)
    throw py::value_error(
        "this needs a uint8 gray image (height, width) or a batch (n, height, width), not " +
        std::string(py::str(array.dtype())) + " " + shape_of(array));
  return images;
}

void bind_images(py::module_& module) {
  module.def(
      "to_bgr",
      [](py::handle image, std::string_view order, int bit_depth) {
        const Images images = Images::one(image, order, bit_depth);
        return images.map<std::uint8_t>({images[0].height, images[0].width, 3}, 1, to_bgr);
      },
      "image"_a, "order"_a = "bgr", "bit_depth"_a = 0);
  module.def(
      "estimate_bit_depth",
      [](py::handle image, std::string_view order, int previous) {
        check_bit_depth(previous);
        const Images images = Images::one(image, order);
        py::gil_scoped_release released;
        return std::max(steady_bit_depth(images[0], previous), 8);
      },
      "image"_a, "order"_a = "bgr", "previous"_a = 0);
}

}  // namespace fercore::python
