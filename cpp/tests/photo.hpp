// A BGR picture for tests and benchmarks.
#pragma once

#include <algorithm>
#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "fercore/image.hpp"

namespace fercore::testing {

struct Photo {
  int width, height;
  std::vector<std::uint8_t> bgr = std::vector<std::uint8_t>(std::size_t{3} * width * height, 110);

  static Photo read_ppm(const std::string& path) {
    std::ifstream file(path, std::ios::binary);
    std::string magic;
    int columns = 0, rows = 0, top = 0;
    file >> magic >> columns >> rows >> top;
    Photo photo{columns, rows};
    file.ignore().read(reinterpret_cast<char*>(photo.bgr.data()),
                       std::streamsize(photo.bgr.size()));
    if (!file || magic != "P6") throw std::runtime_error("cannot read a binary PPM from " + path);
    for (std::size_t i = 0; i < photo.bgr.size(); i += 3) std::swap(photo.bgr[i], photo.bgr[i + 2]);
    return photo;
  }

  ImageView view() const { return {bgr.data(), width, height, 3 * width, PixelFormat::bgr8}; }

  // `other` must fit.
  void paste(const Photo& other, int left, int top) {
    for (int y = 0; y < other.height; ++y)
      std::copy_n(&other.bgr[3 * y * other.width], 3 * other.width,
                  &bgr[3 * ((top + y) * width + left)]);
  }
};

}  // namespace fercore::testing
