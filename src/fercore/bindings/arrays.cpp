#include "arrays.hpp"

namespace fercore::python {
namespace {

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

void Images::add(py::array array, bool has_batch_axis, std::string_view order) {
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
  const bool is_16_bit = format == PixelFormat::mono16 || format >= PixelFormat::rgb16;
  const int rows = clamped(array.shape(y)),
            height = stored_rows(format, 2) == 3 ? rows / 3 * 2 : rows;
  const int width = clamped(array.shape(x));
  if (row_bytes(format, 1) != channels * item || is_16_bit != (item == 2) ||
      (height != rows && rows % 3 != 0))
    throw py::value_error("an array of shape " + shape_of(array) + " is not a " +
                          std::string(order) + " image");

  const py::ssize_t length = row_bytes(format, width);
  ImageView view{array.data(), width, height, length, format};
  validate(view);  // before a huge array is copied
  const bool side_by_side = (channels == 1 || reversed || array.strides(x + 1) == item) &&
                            array.strides(x) == channels * item;
  if (dtype.byteorder() == '>' || !side_by_side || std::abs(array.strides(y)) < length ||
      (height != rows && array.strides(y) < 0))
    if (dtype.byteorder() == '>' || !(array.flags() & py::array::c_style))
      return add(array.attr("astype")(item == 2 ? "uint16" : "uint8", "C"), has_batch_axis, order);

  if (rows > 1) view.stride = array.strides(y);
  const char* first = static_cast<const char*>(array.data()) - (reversed ? 2 * item : 0);
  for (py::ssize_t index = 0; index < (has_batch_axis ? array.shape(0) : 1); ++index) {
    view.data = first + index * array.strides(0);
    views_.push_back(view);
  }
  if (format != PixelFormat::mono8 && format != PixelFormat::mono16) channels_ = 3;
  arrays_.push_back(std::move(array));
}

Images Images::one(py::handle image, std::string_view order) {
  Images images;
  images.add(as_array(image), false, order);
  return images;
}

Images Images::many(py::handle batch, std::string_view order) {
  Images images;
  images.is_batch_ = true;
  if (py::isinstance<py::array>(batch) && as_array(batch).dtype().kind() != 'O') {
    const py::array array = as_array(batch);
    // Nobody has crops that are three pixels wide.
    if (array.ndim() == 3 && (array.shape(2) == 3 || array.shape(2) == 4) && array.shape(1) > 16)
      throw py::value_error("shape " + shape_of(array) +
                            " is one colour image, not a batch; pass [image]");
    images.add(array, true, order);
  } else {
    for (py::handle image : batch) images.add(as_array(image), false, order);
  }
  return images;
}

Images Images::gray(py::handle object) {
  const py::array array = as_array(object);
  Images images = array.ndim() == 3 && array.shape(2) != 3 ? many(array) : one(array);
  if (array.itemsize() != 1 || array.ndim() > 3 || images.channels() != 1)
    throw py::value_error(
        "this needs a uint8 gray image (height, width) or a batch (n, height, width), not " +
        std::string(py::str(array.dtype())) + " " + shape_of(array));
  return images;
}

}  // namespace fercore::python
