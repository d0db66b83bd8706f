// Prints each face's scores: analyze PHOTO.ppm [MODEL.fer]
#include <fercore/fercore.hpp>
#include <fstream>
#include <iostream>

int main(int count, char** arguments) try {
  std::ifstream file(count > 1 ? arguments[1] : "", std::ios::binary);
  std::string magic;
  int width = 0, height = 0, top = 0;
  file >> magic >> width >> height >> top;
  std::vector<char> pixels(std::size_t{3} * width * height);
  if (!file.ignore().read(pixels.data(), pixels.size()))
    throw std::runtime_error("give a binary PPM");

  const fercore::Analyzer analyzer(count > 2 ? fercore::Model::load(arguments[2])
                                             : fercore::Model::builtin());
  const fercore::ImageView frame{pixels.data(), width, height, 3 * width,
                                 fercore::PixelFormat::rgb8};
  for (const fercore::Face& face : analyzer.analyze(frame))
    for (std::size_t label = 0; label < face.scores.size(); ++label)
      std::cout << analyzer.labels()[label] << ' ' << face.scores[label] << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
