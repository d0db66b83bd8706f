// One convolution of a network, checked, with its weights packed for the kernel.
//
// A layer whose second half of filters mirrors the first is run folded, at half the cost. Each tap
// x then has a partner x', in the opposite column and the other half of the channels, and for a
// filter y and its mirror image y':
//   y + y' = sum of (w + w') * (x + x'),   y - y' = sum of (w - w') * (x - x').
// This is exact, so folding never changes a result.
#pragma once

#include "model/fields.hpp"
#include "simd/kernels.hpp"
#include "support.hpp"

namespace fercore {

struct Layer {
  int channels, inputs, kernel, stride, padding;
  bool folded = false;
  AlignedVector<std::int8_t> weights;  // if folded, the sums' filters and then the differences'
  std::vector<std::int32_t> bias;      // if folded, all that folded_bias() may give
  std::vector<float> scale;
  std::vector<u8> blank_chains;  // a table for each overhang of the last column

  Layer(const Fields& fields, int input_channels, bool last);

  int window() const { return kernel * kernel * inputs; }
  int groups() const { return window() / (folded ? 2 : 1) / kGroupBytes; }
  int output_length(int length) const;
  int overhang(int length) const;  // how far the last window reaches into the padding

  // If folded: how many planes Fold writes of the sums, and how far apart.
  int folded_planes() const { return kernel * inputs / 2 / kRunBytes * stride; }
  std::ptrdiff_t folded_plane_step(int columns, int rows) const;

  // If folded: the bias of the output rows that pass over so many rows of the kernel.
  const std::int32_t* folded_bias(int rows_above, int rows_below) const;

 private:
  void pack(int channel, const std::int8_t* filter);
  int partner_of(int place) const;  // in a filter
  bool are_mirrored(const std::int8_t* filters) const;
  std::vector<std::int8_t> with_mirror_images(const std::int8_t* filters) const;
  bool pack_folded(const std::int8_t* filters);
  void fold_bias(const std::vector<std::int32_t>& row_totals);
  void find_blank_chains();
};

}  // namespace fercore
