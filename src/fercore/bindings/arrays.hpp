// NumPy arrays as the core's views.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include <optional>

#include "fercore/fercore.hpp"
#include "parallel.hpp"

namespace fercore::python {

namespace py = pybind11;
using namespace py::literals;
using Shape = std::vector<py::ssize_t>;

template <class T>
using Packed = py::array_t<T, py::array::c_style | py::array::forcecast>;

// Views of one image or several, with the arrays that keep them alive. An array is copied only if
// its pixels do not lie side by side in their rows.
class Images {
 public:
  // (h, w) or (h, w, channels). `order` is "bgr", "rgb", or the name of a pixel format.
  static Images one(py::handle image, std::string_view order = "bgr", int bit_depth = 0);

  // A sequence of images, or an array with one more axis.
  static Images many(py::handle images, std::string_view order = "bgr", int bit_depth = 0);

  // uint8 (h, w) or (n, h, w).
  static Images gray(py::handle images);

  const ImageView& operator[](std::size_t index) const { return views_[index]; }
  std::size_t size() const { return views_.size(); }
  bool is_batch() const { return is_batch_; }
  int channels() const { return channels_; }  // 1 if all are gray, else 3

  // `shape` after an axis for the batch, if this is one.
  Shape batched(Shape shape) const {
    if (is_batch_) shape.insert(shape.begin(), py::ssize_t(size()));
    return shape;
  }

  // Calls work(view, index) for each, without the GIL.
  template <class Work>
  void for_each(int threads, const Work& work) const {
    py::gil_scoped_release released;
    parallel_for(size(), threads, [&](std::size_t index, int) { work(views_[index], index); });
  }

  // An array with a result of `shape` for each image, which fill(view, result) writes.
  template <class T, class Fill>
  py::array_t<T> map(const Shape& shape, int threads, const Fill& fill) const {
    py::array_t<T> results(batched(shape));
    T* data = results.mutable_data();
    const std::size_t each = size() ? results.size() / size() : 0;
    for_each(threads,
             [&](const ImageView& view, std::size_t index) { fill(view, data + index * each); });
    return results;
  }

 private:
  void add(py::array array, bool has_batch_axis, std::string_view order, int bit_depth);

  std::vector<py::array> arrays_;
  std::vector<ImageView> views_;
  bool is_batch_ = false;
  int channels_ = 1;
};

py::array as_array(py::handle object);

void bind_analysis(py::module_& module);
void bind_images(py::module_& module);
void bind_methods(py::module_& module);
void bind_mlp(py::module_& module);
void bind_training(py::module_& module);

}  // namespace fercore::python
